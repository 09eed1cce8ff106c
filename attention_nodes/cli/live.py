"""task, find, follow, pause, resume and play: driving a running system."""

from __future__ import annotations

import sys
from argparse import Namespace
from dataclasses import replace

import cv2

from attention_nodes.cli.connecting import connected, require_ros
from attention_nodes.cli.keywords import given_keywords
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.results import Detection, Track
from attention_nodes.nodes.bringup.plan import checked_ros_name

_SUBSCRIBER_WAIT_S = 5.0


def task(arguments: Namespace) -> None:
    keywords = given_keywords(arguments)
    with connected(arguments.namespace) as client:
        task_id = client.set_task(keywords, arguments.region)
    print(f"task {task_id}: {', '.join(keyword.name for keyword in keywords) or 'free viewing'}")


def find(arguments: Namespace) -> None:
    keywords = given_keywords(arguments)
    with connected(arguments.namespace) as client:
        for found in client.find(keywords, arguments.region, arguments.all, arguments.timeout):
            print(_described(found))


def follow(arguments: Namespace) -> None:
    def show(track: Track) -> None:
        print(f"{track.state}\t{_described(track)}\tid {track.id}", flush=True)

    with connected(arguments.namespace) as client:
        print(client.follow(arguments.id or arguments.box, arguments.duration, show), file=sys.stderr)


def where_is(arguments: Namespace) -> None:
    with connected(arguments.namespace) as client:
        if arguments.clear:
            print(f"forgot {client.clear_remembered(arguments.name)} places")
            return
        instances = client.where_is(arguments.name)
    for found in instances:
        if arguments.thumbnails and found.thumbnail is not None:
            arguments.thumbnails.mkdir(parents=True, exist_ok=True)
            (arguments.thumbnails / f"{found.id}.png").write_bytes(cv2.imencode(".png", found.thumbnail)[1].tobytes())
        print(f"{_described(found)}\tid {found.id}\tlast seen {found.last_seen_ns / 1e9:.3f}")
    if not instances:
        print("nothing is remembered; set a task, and look around")


def _described(found: Detection) -> str:
    text = f"{found.label}\tbox {' '.join(f'{value:.0f}' for value in found.box)}\tscore {found.score:.2f}"
    return text + ("\tat {:.3f} {:.3f} {:.3f} in {}".format(*found.position) if found.position else "")


def pause(arguments: Namespace) -> None:
    with connected(arguments.namespace) as client:
        client.pause(True)
    print("paused")


def resume(arguments: Namespace) -> None:
    with connected(arguments.namespace) as client:
        client.pause(False)
    print("running")


def play(arguments: Namespace) -> None:
    require_ros()
    from attention_nodes.io.recordings.bag_topics import BagTopics
    from attention_nodes.io.recordings.bags import is_bag
    from attention_nodes.io.recordings.sources import open_recording
    from attention_nodes.nodes.client.spinning import spinning_node
    from attention_nodes.nodes.player import Player

    def tell(text: str) -> None:
        print(f"attention: {text}", file=sys.stderr)

    with spinning_node("attention_play") as node:
        player, sent = Player(node, checked_ros_name(arguments.to, "topic"), arguments.clock), 0
        topics = BagTopics(
            arguments.topic, arguments.camera_info, arguments.depth, arguments.pose, arguments.fixed_frame
        )
        if is_bag(arguments.input) and not (topics.pose or topics.fixed_frame):
            with open_recording(arguments.input, topics) as recording:  # no harm, as it keeps its name
                topics = replace(topics, pose=recording.pose_topics[0]) if len(recording.pose_topics) == 1 else topics
        while not sent or arguments.loop:
            with open_recording(arguments.input, topics, arguments.fps) as recording:
                if not sent:
                    if companions := player.announce(recording.topics):
                        tell(f"also playing {' '.join(f'{role}:={name}' for role, name in companions.items())}")
                    for warning in recording.warnings:
                        tell(warning)
                    heard = player.wait_for_subscriber(_SUBSCRIBER_WAIT_S)
                    tell(f"playing on {arguments.to}{'' if heard else ', to which nothing subscribes yet'}")
                if not (sent := player.play(recording, arguments.rate, tell)):
                    raise AttentionError(f"{arguments.input} has no frame that can be read")
        player.flush()
    print(f"played {sent} frames")
