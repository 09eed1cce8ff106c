"""The errand "fetch the cup" as a py_trees tree, run against the real nodes on a simulated robot.

The robot slides along a wall, and has a bad day: the cup is not in view at first, someone steps in front of it, and
working memory is killed. `fetch_the_cup` is the part to copy.
"""

from __future__ import annotations

import argparse
import itertools
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from fetch import camera_messages, keep_apart, view
from py_trees.behaviour import Behaviour
from py_trees.behaviours import Failure
from py_trees.common import ParallelPolicy, Status
from py_trees.composites import Parallel, Selector, Sequence
from py_trees.decorators import Retry
from py_trees.timers import Timer

from attention_nodes import AttentionError, Client, Code, TrackState
from attention_nodes.cli.up import running, start_again
from attention_nodes.core.process import set_up_process
from attention_nodes.nodes.client.spinning import spinning_node
from attention_nodes.trees import Asking, EndedWith, Find, Follow, WhereIs

TICK_S, STEP_M, MOST_ATTEMPTS = 0.1, 0.02, 12
VIEWPOINTS = -0.8, -0.3  # metres to the left; the cup can be seen from the second


def fetch_the_cup(client: Client, robot: Robot) -> Behaviour:
    find = Find(client, "cup", positioned=True, still_for=0.3, timeout_s=4.0)
    follow, where_is = Follow(client, target_key=find.key), WhereIs(client, "cup")
    viewpoints = itertools.cycle(VIEWPOINTS[1:] + VIEWPOINTS[:1])

    def branch(failed: Asking, code: Code, *remedy: Behaviour) -> Behaviour:
        """It fails after the remedy, so that the whole attempt starts again."""
        return Sequence(code.name, True, [EndedWith(failed, code), *remedy, Failure("Start again")])

    look_elsewhere = Drive("Drive to the next viewpoint", robot, lambda: next(viewpoints))
    go_back = Drive("Drive towards where it was", robot, lambda: where_is.result[0].position.y - 0.3)
    approach = Approach(robot, follow)
    following = Parallel("Approach while following", ParallelPolicy.SuccessOnSelected([approach]), [follow, approach])
    steps = [
        Selector(
            "Get it in view",
            True,
            [
                find,
                branch(find, Code.NOT_FOUND, look_elsewhere),
                branch(find, Code.UNAVAILABLE, Timer("Wait for the system", 1.0)),
            ],
        ),
        Selector(
            "Get in front of it",
            True,
            [
                following,
                branch(follow, Code.NOT_FOUND, where_is, go_back),
                branch(follow, Code.UNAVAILABLE, Timer("Wait for the system", 1.0)),
            ],
        ),
    ]
    return Retry("Fetch the cup", Sequence("One attempt", True, steps), MOST_ATTEMPTS)


class Drive(Behaviour):
    """On a real robot, this is a Nav2 goal."""

    def __init__(self, name: str, robot: Robot, choose: Callable[[], float]) -> None:
        super().__init__(name)
        self._robot, self._choose = robot, choose

    def initialise(self) -> None:
        self._goal = self._choose()

    def update(self) -> Status:
        return Status.SUCCESS if self._robot.step_towards(self._goal) else Status.RUNNING


class Approach(Behaviour):
    """It moves only on a new sighting, so the robot stands while the cup is hidden or a node is down."""

    def __init__(self, robot: Robot, follow: Follow) -> None:
        super().__init__("Approach")
        self._robot, self._follow, self._seen_ns = robot, follow, 0

    def update(self) -> Status:
        track = self._follow.result
        if (
            not track
            or track.state is not TrackState.TRACKING
            or not track.position
            or track.last_seen_ns == self._seen_ns
        ):
            return Status.RUNNING
        self._seen_ns = track.last_seen_ns
        return Status.SUCCESS if self._robot.step_towards(track.position.y) else Status.RUNNING


class Robot:
    """It publishes its camera's pictures, depth and pose."""

    def __init__(self, node: Any) -> None:
        self.left, self.is_blocked = VIEWPOINTS[0], False
        self._node, self._publishers = node, dict[str, Any]()
        node.create_timer(TICK_S, self._publish)

    def step_towards(self, left: float) -> bool:
        """Returns whether it has arrived."""
        self.left += float(np.clip(left - self.left, -STEP_M, STEP_M))
        return abs(left - self.left) < STEP_M / 2

    def _publish(self) -> None:
        image, depth, (x, *_) = view(left := self.left)
        if self.is_blocked:
            image[:, max(x - 40, 0) : x + 110], depth[:, max(x - 40, 0) // 4 : (x + 110) // 4] = 90, 0.6
        for name, message in camera_messages(image, depth, left, self._node.get_clock().now().to_msg()).items():
            if name not in self._publishers:
                self._publishers[name] = self._node.create_publisher(type(message), f"/camera/{name}", 5)
            self._publishers[name].publish(message)


def run(tree: Behaviour, robot: Robot, nodes: dict[str, Any]) -> None:
    """Ticks the tree, and prints how each step ends. The first two approaches each meet a mishap."""

    def block() -> None:
        print("(Someone steps in front of the cup.)")
        robot.is_blocked = True

    def kill() -> None:
        print("(Working memory is killed, and started again.)")
        nodes["working_memory"].kill()
        nodes["working_memory"].wait()
        start_again(nodes, "working_memory")

    mishaps, is_due = [block, kill], True
    while tree.status not in (Status.SUCCESS, Status.FAILURE):
        for step in tree.tick():
            has_ended = step.status in (Status.SUCCESS, Status.FAILURE)
            if has_ended and isinstance(step, (Asking, Drive, Approach, Timer)):
                code = step.code if isinstance(step, Asking) else None
                outcome = f"{code.name}: {step.feedback_message}" if code is not None else "done"
                print(f"{step.name}: {outcome}", flush=True)
            if isinstance(step, Follow) and has_ended:
                robot.is_blocked, is_due = False, True
            elif isinstance(step, Follow) and step.result and is_due and mishaps:
                is_due = False
                mishaps.pop(0)()
        time.sleep(TICK_S)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="deep", help="default: %(default)s")
    arguments = {"profile": parser.parse_args().profile, "depth": "/camera/depth", "pose": "/camera/pose"}
    keep_apart()
    with tempfile.TemporaryDirectory() as folder:
        (parameters := Path(folder, "parameters.yaml")).write_text("/**: {ros__parameters: {lost_after: 2.0}}")
        with (
            running({**arguments, "memory": f"{folder}/memory", "params_file": str(parameters)}) as nodes,
            Client(patience_s=60) as client,
            spinning_node("robot") as node,
        ):
            (image, _, box), robot = view(0), Robot(node)
            client.teach("cup", image, [box])
            next(client.detections(timeout_s=60))  # the camera is being watched
            run(tree := fetch_the_cup(client, robot), robot, nodes)
    if tree.status is not Status.SUCCESS:
        raise AttentionError(f"the cup was not reached in {MOST_ATTEMPTS} attempts")
    print(f"The robot stands in front of the cup, at y = {robot.left:.2f} m.")


if __name__ == "__main__":
    set_up_process()
    try:
        main()
    except AttentionError as error:
        sys.exit(f"fetch_tree: {error}")
