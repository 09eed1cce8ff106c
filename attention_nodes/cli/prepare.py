"""prepare: the one command that needs the internet."""

from __future__ import annotations

from argparse import Namespace

from attention_nodes.core.settings import Settings
from attention_nodes.models.backbones import weights
from attention_nodes.models.profiles import load_detector


def prepare(arguments: Namespace) -> None:
    folder = weights.prepare(arguments.weights and arguments.weights.expanduser(), arguments.profile)
    if arguments.profile == "open":
        load_detector(Settings("open", str(folder)))  # which fills its own cache
    print(f"The networks of {arguments.profile} are in {folder}. Copy that folder to a robot and pass it as `weights`.")
