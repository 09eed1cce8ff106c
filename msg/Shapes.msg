# The shapes of one frame's detections. Frames are left out if there is no time for all.
std_msgs/Header header  # the image's
Shape[] shapes
