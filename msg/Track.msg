# One object that is held, whether or not this frame shows it.
uint8 STATE_TRACKING=0  # it is seen in this frame
uint8 STATE_COASTING=1  # it is hidden, and its box moves on by its own motion
uint8 STATE_SEARCHING=2  # it has gone, and keeps its id if it comes back
uint8 STATE_LOST=3  # it has been given up; this is final
uint8 STATE_UNSURE=4  # something that looks the same is where it should be, so it is not reported

uint64 id  # the same as its Detection's
string label  # a taught name, or "unknown" for a box that is followed without teaching
string instance  # which taught instance it is; empty if that is unclear, or none is taught
uint8 state
float32 score  # from 0 to 1
float32 relevance  # 0 if the task does not ask for it
Box box  # where it is, or is expected; while it is hidden this may be outside the image
float32[2] velocity  # of the box's centre in the image: x and y, in pixels a second
float32 age  # seconds since it was first held
builtin_interfaces/Time last_seen  # stamp of the last frame that showed it
bool has_bearing  # true if the camera is calibrated
geometry_msgs/Vector3 bearing  # unit vector in the image's frame
bool has_position  # true if there is, or was, valid depth too
geometry_msgs/PointStamped position  # metres: in the fixed frame if the camera's pose is known, or else in the image's
geometry_msgs/Vector3 linear_velocity  # metres a second in the position's frame; zeros without a position
string camera  # the frame id of the image that the box is in
string source  # that vouches for it: search, grounding or detector
