# Unstable: for use between the nodes only.
InternalFrame frame
uint64 task_id
InternalHeld[] tracks
bool searched
InternalPicture[<=1] overview
bool unheard
uint8[] frame_jpeg
