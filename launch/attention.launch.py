"""The four nodes on a live camera. `ros2 launch task_attention attention.launch.py --show-args` lists the arguments."""

from launch import LaunchDescription

from attention_nodes.nodes.launching import attention_actions


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(attention_actions())
