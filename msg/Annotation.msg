# One frame, labelled with the words that were learned from captions. The grid covers the image.
std_msgs/Header header  # the image's
uint32 image_width
uint32 image_height
string[] words
uint32 rows
uint32 columns
uint16[] labels  # for each cell, by rows: the index of its likeliest word
float32[] probabilities  # for each cell, by rows: every word's
