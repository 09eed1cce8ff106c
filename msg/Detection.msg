uint64 id  # of the thing: it stays the same while that is tracked, or is remembered in the fixed frame
string label
float32 score  # from 0 to 1
float32 relevance
Box box
builtin_interfaces/Time last_seen  # stamp of the last frame in which it was recognised
bool has_bearing  # true if the camera is calibrated
geometry_msgs/Vector3 bearing  # unit vector in the image's frame
bool has_position  # true if there is valid depth too
geometry_msgs/PointStamped position  # metres: in the fixed frame if the camera's pose is known, or else in the image's
string camera  # the frame id of the image that the box is in
