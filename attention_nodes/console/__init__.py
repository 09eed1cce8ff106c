"""The web console: its server and its page. `nodes/console.py` connects them to ROS."""
