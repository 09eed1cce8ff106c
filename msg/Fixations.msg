# Where attention went in one frame, the most promising place first.
std_msgs/Header header  # the image's
uint32 image_width
uint32 image_height
uint64 task_id  # the task under which the frame was searched
Fixation[] fixations
