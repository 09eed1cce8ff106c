# Unstable: for use between the nodes only.
InternalFrame frame
uint64 task_id
InternalArray marks
