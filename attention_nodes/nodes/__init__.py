"""The ROS 2 nodes and their client: the only code that imports rclpy."""
