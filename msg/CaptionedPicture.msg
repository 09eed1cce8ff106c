string id
string[] words
sensor_msgs/CompressedImage thumbnail  # JPEG; its data is empty if the picture is damaged
