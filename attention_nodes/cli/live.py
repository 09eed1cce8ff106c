"""task, find, follow, pause, resume and play: driving a running system."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from attention_nodes.cli.connecting import connected, require_ros
from attention_nodes.cli.keywords import given_keywords, given_topics
from attention_nodes.cli.outputs import check_outputs, tell, write_picture
from attention_nodes.core.cuboids import Cuboid
from attention_nodes.core.english import counted
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.optics import Position, Vector
from attention_nodes.core.results import Detection, Recollection
from attention_nodes.nodes.bringup.plan import checked_ros_name

if TYPE_CHECKING:
    from attention_nodes.nodes.client.client import Client

_SUBSCRIBER_WAIT_S, _LISTING_WAIT_S = 5.0, 2.0
_THUMBNAILS = "where-is --thumbnails"


def task(arguments: Namespace) -> None:
    keywords = given_keywords(arguments)
    with connected(arguments.namespace) as client:
        task_id = (request := client.start.set_task(keywords, arguments.region)).result()
    if any(not keyword.name.isalnum() for keyword in keywords):
        tell(request.message)  # it says how the phrases were read
    print(f"task {task_id}: {', '.join(keyword.name for keyword in keywords) or 'free viewing'}")


def find(arguments: Namespace) -> None:
    keywords, near, volume = given_keywords(arguments), arguments.near, arguments.volume
    names = "count", "exclude", "positioned", "within", "still_for", "max_age", "alongside", "hold_for"
    options = {name: getattr(arguments, name) for name in names}
    if near:
        options["near"] = Position(*Vector(*_metres("--near", near[1:])), near[0])
    if volume:
        corners = np.reshape(_metres("--volume", volume[1:]), (2, 3))
        options["volume"] = Cuboid.of([*corners.mean(axis=0), 0, 0, 0, 1, *np.ptp(corners, axis=0)], volume[0])
    with connected(arguments.namespace) as client:
        finds = client.find(keywords, arguments.region, arguments.all, arguments.timeout, **options)
        with_instances = _with_instances(client)
    for found in finds:
        print(_described(found), f"id {found.id}", *_which(found, with_instances), sep="\t")


def _metres(option: str, texts: list[str]) -> list[float]:
    try:
        return list(map(float, texts))
    except ValueError:
        raise AttentionError(
            f"{option} has {' '.join(texts)} after its frame; give the frame, and then metres"
        ) from None


def follow(arguments: Namespace) -> None:
    with connected(arguments.namespace) as client:
        goal = client.start.follow(arguments.id or arguments.box, arguments.duration)
        for track in goal.updates():
            print(f"{track.state}\t{_described(track)}\tid {track.id}", flush=True)
        goal.result()
    print(goal.message, file=sys.stderr)


def where_is(arguments: Namespace) -> None:
    with connected(arguments.namespace) as client:
        if arguments.clear:
            print(f"forgot {counted(client.clear_remembered(arguments.name), 'place')}")
            return
        objects, with_instances = client.start.where_is(arguments.name).result(), _with_instances(client)
    if folder := arguments.thumbnails:
        pictures = {folder / f"{one.id}.jpg": one.thumbnail_jpeg for one in objects if one.thumbnail_jpeg}
        folder.mkdir(parents=True, exist_ok=True)
        check_outputs({_THUMBNAILS: [*pictures]})
        for path, jpeg in pictures.items():
            write_picture(_THUMBNAILS, path, jpeg)
    for found in objects:
        notes = [f"id {found.id}", f"last seen {found.last_seen_ns / 1e9:.3f}", *_which(found, with_instances)]
        notes += ["unconfirmed"] * found.unconfirmed + ["not yet seen again"] * found.restored
        print(_described(found), *notes, *_evidence(found), sep="\t")
    if not objects:
        print("nothing is remembered; set a task, and look around")


def _with_instances(client: Client) -> set[str]:
    """Biasing's absence must not hold up the answer."""
    try:
        return {one.name for one in client.start.list_objects().result(_LISTING_WAIT_S) if one.instances}
    except AttentionError:
        return set()


def _which(found: Detection, with_instances: Collection[str]) -> list[str]:
    return [f"instance {found.instance}"] if found.instance else ["unclear which"] * (found.label in with_instances)


def _evidence(found: Recollection) -> list[str]:
    notes = [
        f"first seen {found.first_seen_ns / 1e9:.3f}",
        f"sightings {found.sightings}",
        f"best {found.best_score:.2f}",
    ]
    notes += [f"spread {found.spread:.3f}"] if found.position else []
    return notes + (["size {:.3f} {:.3f} {:.3f}".format(*found.size)] if found.size else [])


def _described(found: Detection) -> str:
    text = f"{found.label}\tbox {' '.join(f'{value:.0f}' for value in found.box)}\tscore {found.score:.2f}"
    return text + ("\tat {:.3f} {:.3f} {:.3f} in {}".format(*found.position) if found.position else "")


def pause(arguments: Namespace) -> None:
    with connected(arguments.namespace) as client:
        client.pause(arguments.paused)
    print("paused" if arguments.paused else "running")


def play(arguments: Namespace) -> None:
    require_ros()
    from attention_nodes.io.recordings.bags import is_bag
    from attention_nodes.io.recordings.sources import open_recording
    from attention_nodes.nodes.bringup.dds_profile import dds_profile
    from attention_nodes.nodes.client.spinning import spinning_node
    from attention_nodes.nodes.player import Player

    with dds_profile(), spinning_node("attention_play") as node:
        player, sent = Player(node, checked_ros_name(arguments.to, "topic"), arguments.clock), 0
        topics = given_topics(arguments)
        if is_bag(arguments.input) and not (topics.pose or topics.fixed_frame):
            with open_recording(arguments.input, topics) as recording:  # no harm, as it keeps its name
                topics = replace(topics, pose=recording.pose_topics[0]) if len(recording.pose_topics) == 1 else topics
        while not sent or arguments.loop:
            with open_recording(arguments.input, topics, arguments.fps) as recording:
                if not sent:
                    if companions := player.announce(recording.topics):
                        tell(f"also playing {' '.join(f'{role}:={name}' for role, name in companions.items())}")
                    tell(*recording.warnings)
                    heard = player.wait_for_subscriber(_SUBSCRIBER_WAIT_S)
                    tell(f"playing on {arguments.to}{'' if heard else ', to which nothing subscribes yet'}")
                if not (sent := player.play(recording, arguments.rate, tell)):
                    raise AttentionError(f"{arguments.input} has no frame that can be read")
        player.flush()
    print(f"played {sent} frames")
