"""The four nodes on simulated time, fed by `ros2 bag play`. They stay up when the bag ends."""

from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, TimerAction
from launch.substitutions import LaunchConfiguration

from attention_nodes.nodes.bringup.launching import attention_actions
from launch import LaunchDescription


def _player(context: Any) -> list[Any]:
    given = context.launch_configurations
    bag = Path(given["bag"]).expanduser().absolute()
    if not bag.exists():
        raise FileNotFoundError(f"the bag {bag} does not exist; check bag:=")
    command = [
        "ros2",
        "bag",
        "play",
        str(bag),
        "--clock",
        "100",
        "--rate",
        given["rate"],
        "--disable-keyboard-controls",
    ]
    player = ExecuteProcess(cmd=command + ["--loop"] * (given["loop"] == "true"), output="screen")
    return [TimerAction(period=LaunchConfiguration("delay"), actions=[player])]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The rosbag2 to play."),
            DeclareLaunchArgument("rate", default_value="1.0", description="Playback speed."),
            DeclareLaunchArgument("loop", default_value="false", choices=["true", "false"], description="Play again."),
            DeclareLaunchArgument("delay", default_value="5.0", description="Seconds for the nodes to start."),
            OpaqueFunction(function=_player),
            *attention_actions(use_sim_time="true"),
        ]
    )
