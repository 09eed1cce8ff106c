"""Which files make up a bag."""

from __future__ import annotations

import re
from pathlib import Path, PurePath
from typing import NamedTuple

import yaml

from attention_nodes.io.pictures import visible_in

PACKED, METADATA = ".zstd", "metadata.yaml"
_NAME = re.compile(
    r"(?P<bag>.+?)(_\d+)?([-_.](orig|recovered|repaired|fixed|reindexed))?(?P<format>\.(mcap|db3|bag))(\.zstd|\.active)?"
)


class Listing(NamedTuple):
    """What a bag's metadata.yaml says that it holds. The files themselves are what counts."""

    files: list[str]
    counts: dict[str, int]


def format_of(file: Path) -> str:
    """.mcap, .db3 or .bag; empty for any other file. A ROS 1 recorder that did not end leaves NAME.bag.active."""
    return match["format"] if (match := _NAME.fullmatch(file.name)) and not file.is_dir() else ""


def bag_name(file_name: str) -> str:
    """A recorder names the parts of a bag NAME_0, NAME_1 and so on, and a repair adds a word."""
    return match["bag"] if (match := _NAME.fullmatch(file_name)) else file_name


def bag_files(path: Path) -> list[Path]:
    return list(filter(format_of, visible_in(path) if path.is_dir() else [path]))


def listing_of(folder: Path) -> Listing | None:
    """None if it is missing, or is empty or cut off, as after a power cut."""
    try:
        about = yaml.safe_load((folder / METADATA).read_bytes())["rosbag2_bagfile_information"]
        counts = {
            one["topic_metadata"]["name"]: int(one["message_count"]) for one in about["topics_with_message_count"]
        }
        return Listing([PurePath(name).name.removesuffix(PACKED) for name in about["relative_file_paths"]], counts)
    except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
        return None
