"""The public ROS types. Changing a field changes a hash, which breaks built clients and recorded bags."""

import json
import re
from pathlib import Path

from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from attention_nodes import Code, Outcome, Role, TrackState

ROOT = Path(__file__).parents[1]
PUBLIC = [path for kind in ("msg", "srv", "action") for path in (ROOT / kind).iterdir() if "Internal" not in path.name]


def type_hashes():
    """Each request, reply and feedback is hashed as a message."""
    store, names = get_typestore(Stores.ROS2_JAZZY), []
    for path in sorted(PUBLIC):
        for n, part in enumerate(path.read_text().split("---\n")):
            names.append(f"task_attention/msg/{path.stem}" + ("" if path.suffix == ".msg" else f"Part{n}"))
            store.register(get_types_from_msg(part, names[-1]))
    return {name: store.hash_rihs01(name) for name in names}


def test_the_public_types_keep_their_hashes():
    assert type_hashes() == json.loads((ROOT / "test/fixtures/type_hashes.json").read_text())


def test_constants_match_the_library():
    for path in PUBLIC:
        if path.suffix != ".msg":
            reply = path.read_text().split("---\n")[1]
            assert "bool success\nuint8 code\nstring message\n" in reply
            assert "UNAVAILABLE=" in reply  # the answer of any node that is not active
            assert all(Code[name] == int(value) for name, value in re.findall(r"uint8 (\w+)=(\d+)", reply))
    for kind, file in ((Outcome, "Fixation"), (Role, "Keyword"), (TrackState, "Track"), (TrackState, "Gaze")):
        constants = re.findall(
            rf"{kind.__name__.upper().removeprefix('TRACK')}_(\w+)=(\d+)", (ROOT / f"msg/{file}.msg").read_text()
        )
        assert [(kind[name], int(value)) for name, value in constants] == [(one, n) for n, one in enumerate(kind)]
