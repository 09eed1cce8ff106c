"""prepare: the one command that needs the internet."""

from __future__ import annotations

from argparse import Namespace

from attention_nodes.cli.outputs import check_outputs, tell
from attention_nodes.core.settings import Settings
from attention_nodes.models.backbones import weights
from attention_nodes.models.profiles import load_detector


def prepare(arguments: Namespace) -> None:
    if given := arguments.weights and arguments.weights.expanduser():
        files = [one.prepared(given) for one in weights.SOURCES if one.profile in ("deep", arguments.profile)]
        check_outputs({"prepare --weights": [one for one in files if one.exists()]})
    if arguments.profile == "open":
        tell("`open` needs OWL-ViT (a download of 615 MB) and SigLIP 2 (1.5 GB), both under Apache-2.0")
    folder = weights.prepare(given, arguments.profile)
    if arguments.profile == "open":
        load_detector(Settings("open", str(folder)))  # which fills its own cache
    print(f"The networks of {arguments.profile} are in {folder}. Copy that folder to a robot and pass it as `weights`.")
