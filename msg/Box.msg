# Pixels of the input image. x and y are the box's top-left corner, measured from the image's.
float32 x
float32 y
float32 width
float32 height
