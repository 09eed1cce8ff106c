# The outline of one detection, and its extent in space.
Detection detection
string instance  # which taught instance it is; empty if that is unclear, or none is taught
sensor_msgs/Image mask  # mono8, over the detection's box; 255 on the object
bool has_cuboid  # true if there is valid depth on it
Cuboid cuboid
