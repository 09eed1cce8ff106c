"""ROS messages, from rclpy or from a bag, as the values of the library and back."""
