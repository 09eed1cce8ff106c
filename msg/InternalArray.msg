# Unstable: for use between the nodes only.
string dtype
uint32[] shape
uint8[] data
