# An upright 3-D box around the part of an object that the camera has seen.
std_msgs/Header header  # the fixed frame if the camera's pose is known, or else the image's
geometry_msgs/Pose centre  # its z is the fixed frame's, or else up in the image
geometry_msgs/Vector3 size  # metres along its own axes: the longer level side, the shorter, and the height
