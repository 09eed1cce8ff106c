Fixation fixation
Box box  # what the image shows: the fixation's box with a margin, in whole pixels
sensor_msgs/Image image  # bgr8, at the camera's resolution
