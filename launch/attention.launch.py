"""The four nodes on a live camera. `ros2 launch task_attention attention.launch.py --show-args` lists the arguments."""

from attention_nodes.nodes.bringup.launching import attention_actions
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(attention_actions())
