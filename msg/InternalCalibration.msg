# Unstable: for use between the nodes only.
float64 fx
float64 fy
float64 cx
float64 cy
float64[] distortion
bool fisheye
