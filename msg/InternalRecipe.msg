# Unstable: for use between the nodes only.
bool context
bool segments
uint32 seed
