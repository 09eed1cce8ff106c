"""Salience on a "robot" and the other nodes on a "workstation", in two network namespaces: the traffic between them."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
from skimage import data

_HOLD = ["--net", "--mount", "sh", "-c", "mount -t tmpfs tmpfs /dev/shm && echo && exec cat"]


@dataclass(frozen=True)
class Host:
    """It has its own network, shared memory and folder."""

    pid: int
    folder: Path
    peer: str
    stack: ExitStack

    def command(self, *words: object) -> list[str]:
        variables = {
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "ROS_STATIC_PEERS": self.peer,
            "ROS_HOME": self.folder,
        }
        enter = ["nsenter", f"--target={self.pid}", "--user", "--net", "--mount", "--preserve-credentials", "env"]
        return [*enter, *(f"{name}={value}" for name, value in variables.items()), *map(str, words)]

    def attention(self, *words: object) -> str:
        command = self.command(sys.executable, "-m", "attention_nodes", *words)
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=120).stdout

    def start(self, *words: object) -> None:
        command = self.command(sys.executable, "-m", "attention_nodes", *words)
        self.stack.callback(self.stack.enter_context(subprocess.Popen(command)).terminate)

    def bytes_passed(self) -> tuple[int, int]:
        """Sent and received."""
        lines = Path(f"/proc/{self.pid}/net/dev").read_text().splitlines()
        counts = next(line for line in lines if "link0:" in line).partition(":")[2].split()
        return int(counts[8]), int(counts[0])


@contextmanager
def two_hosts(folder: Path) -> Iterator[tuple[Host, Host]]:
    """Joined by one virtual cable, and to nothing else. It needs no root."""
    with ExitStack() as stack:

        def held(name: str, peer: str, *command: str) -> Host:
            holder = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            if not holder.stdout or not holder.stdout.readline():
                raise PermissionError("this system does not allow user namespaces")
            (folder / name).mkdir()
            return Host(holder.pid, folder / name, peer, stack)

        robot = held("robot", "10.7.0.2", "unshare", "--user", "--map-root-user", *_HOLD)
        workstation = held("workstation", "10.7.0.1", *robot.command("unshare", *_HOLD))
        cable = f"ip link add link0 type veth peer name link0 netns {workstation.pid}"
        subprocess.run(robot.command(*cable.split()), check=True)
        for host, address in ((robot, workstation.peer), (workstation, robot.peer)):
            for line in (f"ip address add {address}/24 dev link0", "ip link set link0 up", "ip link set lo up"):
                subprocess.run(host.command(*line.split()), check=True)
        yield robot, workstation


def split_system(robot: Host, workstation: Host, scene: Path, profile: str, fps: int) -> None:
    robot.start("up", "nodes:=salience", f"profile:={profile}")
    workstation.start("up", "nodes:=biasing,recognition,working_memory", f"profile:={profile}")
    robot.start("play", scene, "--loop", "--fps", fps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="deep")
    os.environ["PATH"] += ":/usr/sbin"
    with tempfile.TemporaryDirectory() as folder, two_hosts(Path(folder)) as (robot, workstation):
        (frames := robot.folder / "frames").mkdir()
        for n in range(60):
            cv2.imwrite(str(frames / f"{n}.bmp"), data.stereo_motorcycle()[0][:480, :640, ::-1])
        split_system(robot, workstation, frames, parser.parse_args().profile, 30)
        time.sleep(8)
        workstation.attention("teach", "can", "--box", 400, 56, 19, 34)
        workstation.attention("task", "can")
        print(workstation.attention("find", "can"), end="")
        before = robot.bytes_passed()
        time.sleep(seconds := 10)
        for way, start, end in zip(("from", "to"), before, robot.bytes_passed(), strict=True):
            print(f"{way} the robot: {8 * (end - start) / seconds / 1e6:.1f} Mbit/s")
        print(f"the raw camera would be {8 * 640 * 480 * 3 * 30 / 1e6:.0f} Mbit/s")


if __name__ == "__main__":
    main()
