"""How a start, one more picture and the memory in use grow with what is taught. The objects are generated."""

from __future__ import annotations

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import psutil
from intervals import print_table
from live_system import CAN, LEFT, RIGHT, camera, isolate, view

from attention_nodes import Attention
from attention_nodes.cli.up import running
from attention_nodes.core.images import Array
from attention_nodes.models.backbones.dead_leaves import dead_leaves
from attention_nodes.nodes.client.client import Client
from attention_nodes.nodes.client.spinning import spinning_node

_PICTURES, _BOX, _ROUNDS = 5, (80, 80, 64, 64), 3


def picture(thing: int, number: int) -> Array:
    """One patch of generated clutter before another."""
    image = dead_leaves(1000 * number + thing, 224)
    image[80:144, 80:144] = dead_leaves(10**6 + thing, 72)[number : number + 64, number : number + 64]
    return image


def prepare(memory: Path, profile: str, objects: int) -> None:
    """Teaches offline, which fills the cache. What a folder already holds is not taught again."""
    attention = Attention(profile, memory)
    for left in range(0, 20 * _PICTURES, 20):
        attention.teach("can", view(LEFT, left), [(CAN[0] - left, *CAN[1:])])
    for thing in range(len(attention.list_objects()), objects):
        for number in range(_PICTURES):
            attention.teach(f"thing{thing}", picture(thing, number), [_BOX])
    attention.set_task({"can": 2.0})


def measure(memory: Path, profile: str, more: bool) -> tuple[float, float, float, float]:
    """Seconds to the first answer and to the first find, seconds for one more picture, and megabytes."""
    with spinning_node("benchmark") as node, camera(node, RIGHT, best_effort=False):
        client, start, seconds = Client(node, patience_s=120), time.monotonic(), list[float]()
        with running({"memory": str(memory), "profile": profile}) as nodes:
            client.list_objects()
            answered = time.monotonic() - start
            client.find({"can": 2.0}, None, False, 120.0)
            found = time.monotonic() - start
            client.pause(True)
            time.sleep(10 * more)  # biasing finishes starting
            megabytes = sum(psutil.Process(one.pid).memory_info().rss for one in nodes.values()) / 1e6
            # Of several objects, since the cost grows with how many others have that one as a rival.
            for thing in range(1, min(len(client.list_objects()), 10)) if more else ():
                image, start = picture(thing, _PICTURES), time.monotonic()
                example = client.teach(f"thing{thing}", image, [_BOX])
                seconds.append(time.monotonic() - start)
                client.forget(f"thing{thing}", example)
    return answered, found, statistics.mean(seconds or [0]), megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="deep")
    parser.add_argument("--objects", type=int, nargs="+", default=[3, 10, 300])
    parser.add_argument("--keep", type=Path, help="a folder for the memories and their cache, to use them again")
    arguments, rows = parser.parse_args(), []
    isolate()
    with tempfile.TemporaryDirectory() as scratch:
        for objects in arguments.objects:
            memory = (arguments.keep or Path(scratch)) / f"{objects}_objects"
            prepare(memory, arguments.profile, objects)
            warm = [measure(memory, arguments.profile, more=not n) for n in range(_ROUNDS)]
            # The cache goes by the folder's path, so a copy has none.
            cold = measure(shutil.copytree(memory, Path(scratch) / f"cold_{objects}"), arguments.profile, more=False)
            figures = statistics.median(one[1] for one in warm), *cold[:2], *warm[0][2:]
            rows.append([objects * _PICTURES, *(f"{value:.2f}" for value in figures)])
    head = ["Pictures", "First find, s", "No cache: first answer", "First find", "One more picture, s", "Memory, MB"]
    print_table(f"Starting in {arguments.profile}", head, rows)


if __name__ == "__main__":
    main()
