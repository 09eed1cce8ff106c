# Unstable: for use between the nodes only.
InternalFrame frame
uint64 task_id
Fixation[] fixations
InternalSighting[] sightings
int64[] examined
float32 threshold
