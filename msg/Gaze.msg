# What the gaze is doing. Sent for every processed frame.
uint8 STATE_TRACKING=0  # it is on an object that is seen
uint8 STATE_COASTING=1  # its object is hidden: it moves on with it, and then holds
uint8 STATE_SEARCHING=2  # it looks around
uint8 STATE_LOST=3  # it has no object, and may not search
uint8 STATE_UNSURE=4  # as coasting, with something that looks the same where its object should be

std_msgs/Header header  # the image's
uint8 state
uint64 track_id  # the object that it is on; 0 while it is searching or lost
bool has_target  # true if the camera is calibrated
geometry_msgs/PointStamped target  # as on gaze_target
