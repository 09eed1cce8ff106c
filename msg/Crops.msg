# The regions attended in one frame, the most promising first, for a detector that is too slow for whole frames.
std_msgs/Header header  # the image's
uint32 image_width
uint32 image_height
uint64 task_id  # the task under which the frame was searched
Crop[] crops
