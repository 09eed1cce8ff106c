"""Reading ROS bags as messages, whoever wrote them and however their recording ended."""
