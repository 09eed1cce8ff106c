"""Teach two objects from one photograph, then follow them in a moving view of another, through the nodes.

In the profile `open` nothing is taught, and the task is a phrase.
"""

from __future__ import annotations

import argparse
import itertools
import math
import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
from sensor_msgs.msg import Image
from skimage import data
from task_attention.msg import Track, Tracks

from attention_nodes import AttentionError, Client
from attention_nodes.cli.up import running
from attention_nodes.core.images import Array
from attention_nodes.core.process import set_up_process
from attention_nodes.core.settings import Settings
from attention_nodes.io.recordings.outputs import AnnotatedVideo
from attention_nodes.io.ros_messages.images import decode_image
from attention_nodes.models.backbones.weights import prepare
from attention_nodes.nodes.client.spinning import spinning_node
from attention_nodes.nodes.common.convert import image_message

OBJECTS = {"yellow can": (400, 56, 19, 34), "tail light": (92, 196, 34, 28)}  # boxes in the left photograph
PHRASE = "red motorcycle"
WIDTH, HEIGHT, FPS, SECONDS = 560, 420, 15, 8
CLOSE, WIDE = ((240, 150), 1.0), ((350, 250), 0.75)  # the middle of the view in the right photograph, and its zoom


def view(photograph: Array, seconds: float, middle: tuple[int, int], zoom: float) -> Array:
    """What a camera sees as it pans, zooms and rolls far from the taught view. A card passes before it, once."""
    roll, zoom = 30 * math.sin(seconds * 0.8), zoom * (1 + 0.15 * math.sin(seconds * 1.3))
    warp = cv2.getRotationMatrix2D(middle, roll, zoom)
    warp[:, 2] = warp[:, 2] + (WIDTH / 2 - middle[0] + 25 * math.sin(seconds * 1.2), HEIGHT / 2 - middle[1])
    image = cv2.warpAffine(photograph, warp, (WIDTH, HEIGHT))
    return cv2.rectangle(image, (round(220 * (seconds - 4)), 0, 90, HEIGHT), (70, 60, 50), -1)


def watch(node: Any, photograph: Array, names: list[str], endless: bool) -> tuple[list[Any], list[Any]]:
    """Streams the moving view, and returns the tracks and the overlays that came back."""
    results: list[Any] = []
    overlays: list[Any] = []
    camera = node.create_publisher(Image, "/camera/image_raw", 5)

    def show(seconds: float) -> None:
        header = {"stamp": node.get_clock().now().to_msg(), "frame_id": "camera"}
        camera.publish(image_message(view(photograph, seconds, *(WIDE if PHRASE in names else CLOSE)), header))
        time.sleep(1 / FPS)

    for n in itertools.count() if endless else ():
        show(n / FPS / 3)
    node.create_subscription(Tracks, "/attention/tracks", results.append, 10)
    node.create_subscription(Image, "/attention/overlay", overlays.append, 10)
    deadline = time.monotonic() + 30
    while not (overlays and results and len(seen(results[-1])) == len(names)) and time.monotonic() < deadline:
        show(0)
    del results[:], overlays[:]
    for n in range(SECONDS * FPS):
        show(n / FPS)
    return results, overlays


def seen(result: Any) -> dict[str, Any]:
    return {track.label: track for track in reversed(result.tracks) if track.state == Track.STATE_TRACKING}


def report(names: list[str], results: list[Any], overlays: list[Any], folder: Path) -> bool:
    for name in names:
        if finds := [seen(result)[name] for result in results if name in seen(result)]:
            ids = {track.id for track in finds}
            hidden = sum(name not in seen(one) and any(track.id in ids for track in one.tracks) for one in results)
            print(
                f"Found the {name}, and saw it in {len(finds)} of {len(results)} frames as id "
                f"{', '.join(map(str, sorted(ids)))}. It kept its track while hidden in {hidden}."
            )
        else:
            print(f"Did not find the {name}")
    if overlays:
        folder.mkdir(parents=True, exist_ok=True)
        labels = {str(result.header.stamp): len(seen(result)) for result in results}
        best = max(reversed(overlays), key=lambda overlay: labels.get(str(overlay.header.stamp), 0))
        cv2.imwrite(str(folder / "found.png"), decode_image(best))
        with closing(AnnotatedVideo(folder / "found.mp4", FPS)) as video:
            for overlay in overlays:
                video.add(decode_image(overlay))
        print(f"Wrote {folder / 'found.png'} and {folder / 'found.mp4'}")
    return any(map(seen, results))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="deep")
    parser.add_argument("--output", type=Path, default=Path("demo_output"))
    parser.add_argument("--console", action="store_true", help="serve the web console, and go on until Ctrl-C")
    arguments = parser.parse_args()
    # Keep clear of any robot on the network, and of any system running on this machine.
    os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(60 + os.getpid() % 40)}
    left, right = (cv2.cvtColor(photograph, cv2.COLOR_RGB2BGR) for photograph in data.stereo_motorcycle()[:2])
    taught = {} if arguments.profile == "open" else OBJECTS
    names = list(taught) or [PHRASE]
    if arguments.profile in ("deep", "open"):
        prepare(None, arguments.profile)
    with (
        tempfile.TemporaryDirectory() as memory,
        running({"memory": memory, "profile": arguments.profile, "console": str(arguments.console)}),
        spinning_node("demo") as node,
    ):
        client = Client(node, patience_s=60)
        client.pause(True)  # there is no camera yet
        for name, box in taught.items():
            client.teach(name, left, [box])
            print(f"Taught the {name} from the left photograph", flush=True)
        client.set_task(dict.fromkeys(names, 2.0))
        client.pause(False)
        print(f"Following the {' and the '.join(names)} in a turning view, while a card passes", flush=True)
        if arguments.console:
            print(f"Open http://127.0.0.1:{Settings.console_port}/ in a browser. Ctrl-C ends the demo.", flush=True)
        results, overlays = watch(node, right, names, endless=arguments.console)
    return 0 if report(names, results, overlays, arguments.output) else 1


if __name__ == "__main__":
    set_up_process()
    try:
        sys.exit(main())
    except AttentionError as error:
        sys.exit(f"demo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
