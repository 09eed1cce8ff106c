# A camera on a floor plan.
string camera  # the frame id of its image
float64 x
float64 y
float64 heading  # radians anticlockwise from the x axis
float64 field_of_view  # radians
