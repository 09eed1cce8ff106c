"""where-to-look and habits: asking a running system where a thing may be."""

from __future__ import annotations

from argparse import Namespace

from attention_nodes.cli.connecting import connected
from attention_nodes.cli.keywords import given_keywords
from attention_nodes.cli.outputs import check_outputs, tell, write_picture
from attention_nodes.core.english import counted
from attention_nodes.core.errors import AttentionError
from attention_nodes.io.plan_drawing import plan_picture

_PLAN = "where-to-look --plan"
_AT = "at {:.2f} {:.2f} {:.2f} in {}"


def where_to_look(arguments: Namespace) -> None:
    keywords, path = given_keywords(arguments), arguments.plan
    check_outputs({_PLAN: path})
    with connected(arguments.namespace) as client:
        places = client.where_to_look(keywords, with_plan=bool(path))
        things = client.where_is() if places.plan else []
    for one in places[: arguments.most]:
        print(f"{one.probability:.2f}", _AT.format(*one.position), f"within {one.within:.1f} m", one.reason, sep="\t")
    (tell if places else print)(places.summary)
    if path and not places.plan:
        raise AttentionError(
            "no plan is drawn, since that needs depth and the camera's pose; start the system with both"
        )
    if places.plan:
        write_picture(_PLAN, path, plan_picture(places.plan, places, things, places.summary))


def habits(arguments: Namespace) -> None:
    with connected(arguments.namespace) as client:
        if arguments.clear:
            print(f"forgot {counted(client.clear_habits(arguments.name), 'find')}")
            return
        found = client.list_habits(arguments.name)
    for one in found:
        print(one.label, f"{one.finds} of {one.total}", one.where, _AT.format(*one.position), sep="\t")
    if not found:
        print("nothing has been found in a known place yet; that needs depth and the camera's pose")
