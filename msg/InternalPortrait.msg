# Unstable: for use between the nodes only.
uint8[] thumbnail_jpeg
InternalArray surface
bool stands_out
float64[] cuboid
