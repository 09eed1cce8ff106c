"""The web console: its server and its page. `nodes/console/` connects them to ROS."""
