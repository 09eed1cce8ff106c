"""A robot that has never seen a flat searches it for a cup: ask where to look, drive there, look, and ask again.

It is then sent for the cup once more, after someone has taken that out of the flat.
"""

from __future__ import annotations

import argparse
import json
import math
import sys
from pathlib import Path

import cv2
from simulated_flat import Robot, cup, room, standing, wall

from attention_nodes import Attention
from attention_nodes.io.plan_drawing import plan_picture

MOST_STOPS = 40
FLAT = [
    *room(9.0, 5.0),
    wall((4.5, 0.0), (4.5, 3.2)),  # the kitchen is behind it
    standing("sofa", 1.4, 4.4, 1.8, 0.8, 0.45),
    standing("table", 2.8, 1.0, 1.2, 0.8, 0.75),
    standing("counter", 7.0, 0.4, 2.0, 0.6, 0.9),
    standing("chair", 8.2, 4.0, 0.5, 0.5, 0.45),
]


def nav2_goal(x: float, y: float, heading: float, frame_id: str) -> str:
    """For `ros2 action send_goal /navigate_to_pose nav2_msgs/action/NavigateToPose`."""
    turn = {"z": round(math.sin(heading / 2), 3), "w": round(math.cos(heading / 2), 3)}
    pose = {"position": {"x": round(x, 2), "y": round(y, 2)}, "orientation": turn}
    return json.dumps({"pose": {"header": {"frame_id": frame_id}, "pose": pose}})


def search(robot: Robot, name: str) -> bool | None:
    """Whether it is there; None if the search was given up."""
    robot.attention.set_task({name: 2.0})
    for _ in range(MOST_STOPS):
        if not (places := robot.attention.where_to_look()):
            print(places.summary)
            return False
        x, y, z, frame_id = (place := places[0]).position
        print(f"{place.probability:4.0%} at {x:.1f} {y:.1f} {z:.1f}, within {place.within:.1f} m: {place.reason}")
        robot.go_to(place)
        print("     Nav2 goal:", nav2_goal(robot.x, robot.y, math.atan2(y - robot.y, x - robot.x), frame_id))
        for found in robot.look_at(x, y, z).detections:
            print("Found the {} at {:.2f} {:.2f} {:.2f} in {}".format(name, *found.position or ()))
            return True
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plan", type=Path, help="Draw the plan as it is when the cup is found.")
    plan = parser.parse_args().plan
    attention = Attention("lite", external_labels=["cup", "sofa", "table", "counter", "chair"])
    robot = Robot(attention, [*FLAT, cup(7.5, 0.4, on=0.9)], x=1.2, y=2.2)
    robot.look_round()
    is_found = search(robot, "cup")
    if plan and (places := attention.where_to_look(with_plan=True)).plan:
        cv2.imwrite(str(plan), plan_picture(places.plan, places, attention.where_is(), places.summary))
    print("\nThe next day, the cup has left the flat.")
    robot.blocks, robot.stamp = FLAT, robot.stamp + 86400
    robot.look(0.0, tilt=1.0)
    return 0 if is_found and search(robot, "cup") is False else 1


if __name__ == "__main__":
    sys.exit(main())
