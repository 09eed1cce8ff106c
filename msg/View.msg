# One view of an object that is being taught by following.
builtin_interfaces/Time stamp  # of its frame
Box box
sensor_msgs/Image thumbnail  # bgr8: the box and a little around it
