# The part of the image to search. Left empty, it is all of it.
Box box
string name  # reserved: must be empty
