# What the cameras have seen, from above.
uint8 CELL_UNSEEN=0
uint8 CELL_OPEN=1  # a camera has seen across it
uint8 CELL_WALL=2
uint8 CELL_UNSEARCHED=3  # a surface on which the thing may still be
uint8 CELL_SEARCHED=4  # seen lately, and from near enough

string frame_id  # the fixed frame; empty if there is no plan
float64[2] origin  # x and y of the outer corner of the first cell
float64 cell_size  # metres
sensor_msgs/Image cells  # mono8. Columns go along x, and rows along y.
Viewpoint[] cameras
