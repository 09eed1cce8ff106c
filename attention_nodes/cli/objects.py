"""teach, list and forget, on a memory folder or a running system."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from tqdm import tqdm

from attention_nodes.attention import Attention
from attention_nodes.cli.connecting import connected, existing_memory
from attention_nodes.core.errors import AttentionError, about
from attention_nodes.io.datasets.coco import read_coco
from attention_nodes.io.pictures import read_mask, read_picture
from attention_nodes.long_term.examples import checked_teaching


def _learner(arguments: Namespace) -> AbstractContextManager[Any]:
    return connected(arguments.namespace) if arguments.memory is None else _offline_learner(arguments)


@contextmanager
def _offline_learner(arguments: Namespace) -> Iterator[Attention]:
    yield (attention := Attention(arguments.profile, arguments.memory, weights=arguments.weights))
    attention.set_task({})  # learns now, as a running system would, so that the next start finds it in the cache


def _keeper(arguments: Namespace) -> AbstractContextManager[Any]:
    """Listing and forgetting use no features, so they need no weights."""
    if arguments.memory is None:
        return connected(arguments.namespace)
    return nullcontext(Attention("lite", existing_memory(arguments.memory)))


def teach(arguments: Namespace) -> None:
    if arguments.coco:
        if (
            arguments.name
            or arguments.image
            or arguments.box
            or arguments.mask
            or arguments.instance
            or arguments.negative
        ):
            raise AttentionError("--coco has its own names, pictures and boxes; leave those options out")
        _teach_coco(arguments)
        return
    if arguments.name is None or not (arguments.box or arguments.mask) or arguments.shots:
        raise AttentionError("give NAME with --box or --mask; or --coco FILE, with --shots if you like")
    if arguments.memory and not arguments.image:
        raise AttentionError("a memory folder has no camera; give --image, or leave out --memory for a running system")
    image, mask = arguments.image and read_picture(arguments.image), arguments.mask and read_mask(arguments.mask)
    with _learner(arguments) as learner:
        labels = {"parent": arguments.parent, "instance": arguments.instance, "negative": arguments.negative}
        example_id = learner.teach(arguments.name, image, arguments.box, mask, **labels)
    print(f"{'corrected' if arguments.negative else 'taught'} {arguments.name!r} as example {example_id}")


def _teach_coco(arguments: Namespace) -> None:
    examples = read_coco(arguments.coco, arguments.shots)
    for example in examples:  # all are checked first, so that a fault leaves the memory as it was
        with about(f"{arguments.coco}, {example.name!r} in {example.picture.path.name}"):
            checked_teaching(example.name, *example.shown(), arguments.parent)
    shown = ((example.name, *example.shown()) for example in examples)
    with _learner(arguments) as learner:
        if arguments.memory is None:
            teaching = learner.teach_each(shown, arguments.parent)
        else:
            teaching = (learner.teach(*one, parent=arguments.parent) for one in shown)
        ids = list(tqdm(teaching, "teaching", len(examples), unit="example", disable=None))
    print(f"taught {len(ids)} examples of {', '.join(sorted({example.name for example in examples}))}")


def list_objects(arguments: Namespace) -> None:
    with _keeper(arguments) as keeper:
        objects = keeper.list_objects()
    for one in objects:
        notes = {
            "examples": " ".join(map(str, one.example_ids)),
            "corrections": " ".join(map(str, one.negative_example_ids)),
            "captions": one.caption_count,
            "parent": one.parent,
            "instances": ", ".join(one.instances),
        }
        print(one.name, *(f"{what} {text}" for what, text in notes.items() if text), sep="\t")
    if not objects:
        print("nothing has been taught")


def forget(arguments: Namespace) -> None:
    with _keeper(arguments) as keeper:
        reply = keeper.forget(arguments.name, arguments.example)
    print(reply or f"forgot {f'example {arguments.example} of ' if arguments.example else ''}{arguments.name!r}")
