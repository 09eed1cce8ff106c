# Where a kind of thing has been found.
string label
string where  # in plain words, such as "on the table"
geometry_msgs/PointStamped position  # in the fixed frame
uint32 finds  # there
uint32 total  # of all its finds
