# Unstable: for use between the nodes only.
string name
uint8[] thumbnail_jpeg
