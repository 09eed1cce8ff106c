# All that is remembered of one object.
Detection detection  # as it was last seen, but with its mean score and its fused position
string instance  # which taught instance it is; empty if that is unclear, or none is taught
bool in_view  # the camera sees it now
bool restored  # it is from an earlier run, and has not been seen again yet
uint64 sightings  # frames
float32 best_score
builtin_interfaces/Time first_seen
float32 spread  # metres: the root mean square distance of the sightings from the fused position
bool has_cuboid
Cuboid cuboid
bool has_seen_from
geometry_msgs/PointStamped seen_from  # where the camera was at the best sighting, in the fixed frame
sensor_msgs/CompressedImage thumbnail  # JPEG, of the best sighting; its data may be empty
bool unconfirmed  # it was not recognised when its place was last in view, but may still be there
geometry_msgs/PointStamped[] history  # where and when it was seen on each occasion, the latest last
