# Unstable: for use between the nodes only.
uint8 source
InternalFrame frame
uint64 task_id
float32 threshold
InternalObservation[] observations
Fixation[] fixations
int64[] examined
InternalInventory[<=1] inventory
Box zoom
string[] described
