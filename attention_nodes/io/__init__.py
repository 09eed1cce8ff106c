"""Reading and writing the files and messages of other programs. Nothing here imports ROS."""
