# Every held object. Sent for every processed frame, even if empty.
std_msgs/Header header  # the image's
uint32 image_width
uint32 image_height
uint64 task_id
Track[] tracks
