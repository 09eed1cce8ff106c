# Unstable: for use between the nodes only.
int64 stamp_ns
string frame_id
uint32 width
uint32 height
uint64 number
uint64 epoch
float64 age_s
float64 motion_x
float64 motion_y
bool still
InternalCalibration calibration
float64[] pose
string fixed_frame
float64 typical_depth
uint64 search_round
uint8 camera
uint32 cuts
