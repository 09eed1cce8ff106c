uint64 id  # stays the same while the object is tracked
string label
float32 score  # from 0 to 1
float32 relevance
Box box
builtin_interfaces/Time last_seen  # stamp of the last frame in which it was recognised
bool has_bearing  # reserved: always false
geometry_msgs/Vector3 bearing  # unit vector in the image's frame
bool has_position  # reserved: always false
geometry_msgs/PointStamped position  # metres, in the frame that it names
