# Somewhere to look for a thing.
geometry_msgs/PointStamped position  # what to aim at: in the fixed frame if the camera's pose is known, or else in the image's
float32 within  # metres over the floor from which the thing would be recognised there
float32 probability  # that it is there
string reason  # in plain words
string label  # of the thing that may be there
uint64 landmark  # id of the map's entry that the place is on or by, or of the thing itself; 0 if none
