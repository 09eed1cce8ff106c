# The part of the image to search. Left empty, it is all of it.
Box box
string name  # in place of a box: centre, left, right, top or bottom
