"""teach, list and forget, on a memory folder or a running system."""

from __future__ import annotations

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from fractions import Fraction
from itertools import chain, takewhile
from typing import Any

from tqdm import tqdm

from attention_nodes.attention import Attention
from attention_nodes.cli.connecting import connected, existing_memory
from attention_nodes.cli.outputs import tell
from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.images import Array
from attention_nodes.core.results import TaughtViews
from attention_nodes.core.settings import DEFAULT_RELEVANCE, Settings
from attention_nodes.core.task import checked_showing_time
from attention_nodes.following.recorded_showing import shown
from attention_nodes.io.datasets.labels import read_examples
from attention_nodes.io.pictures import read_mask, read_picture
from attention_nodes.io.recordings.excerpt import Excerpt
from attention_nodes.io.recordings.recording import BagTopics, Recording
from attention_nodes.io.recordings.sources import is_video_or_bag, open_recording
from attention_nodes.long_term.examples import checked_teaching
from attention_nodes.models.profiles import load_profile


def _learner(arguments: Namespace) -> AbstractContextManager[Any]:
    return connected(arguments.namespace) if arguments.memory is None else _offline_learner(arguments)


@contextmanager
def _offline_learner(arguments: Namespace) -> Iterator[Attention]:
    if not _any_given(arguments, "image", "labels"):
        raise AttentionError("a memory folder has no camera; give --image, or leave out --memory for a running system")
    yield (attention := Attention(arguments.profile, arguments.memory, weights=arguments.weights))
    attention.set_task({})  # learns now, as a running system would, so that the next start finds it in the cache


def _keeper(arguments: Namespace) -> AbstractContextManager[Any]:
    """Listing and forgetting use no features, so they need no weights."""
    if arguments.memory is None:
        return connected(arguments.namespace)
    return nullcontext(Attention("lite", existing_memory(arguments.memory)))


def teach(arguments: Namespace) -> None:
    in_a_recording = arguments.frame is not None or arguments.time is not None or arguments.topic
    if in_a_recording and not arguments.image:
        raise AttentionError("--frame, --time and --topic need a recording; give --image, or leave them out")
    if arguments.find:
        _teach_found(arguments)
    elif arguments.follow:
        _teach_by_following(arguments)
    elif arguments.labels:
        _teach_labelled(arguments)
    else:
        _teach_marked(arguments)


def _teach_marked(arguments: Namespace) -> None:
    if arguments.name is None or not (arguments.box or arguments.mask) or arguments.shots:
        raise AttentionError("give NAME with --box or --mask; or --labels FILE, with --shots if you like")
    image, mask = arguments.image and _picture(arguments), arguments.mask and read_mask(arguments.mask)
    with _learner(arguments) as learner:
        labels = {"parent": arguments.parent, "instance": arguments.instance, "negative": arguments.negative}
        example_id = learner.teach(arguments.name, image, arguments.box, mask, **labels)
        print(f"{'corrected' if arguments.negative else 'taught'} {arguments.name!r} as example {example_id}")
        tell(*learner.advice(example_id))


def _any_given(arguments: Namespace, *options: str) -> bool:
    return any(getattr(arguments, one) for one in options)


def _teach_found(arguments: Namespace) -> None:
    if _any_given(arguments, "box", "mask", "labels", "shots", "negative", "follow"):
        raise AttentionError("--find says where the object is; give it with NAME, and with --image if you like")
    name, task = arguments.name or arguments.find, {arguments.find: DEFAULT_RELEVANCE}
    labels = {"parent": arguments.parent, "instance": arguments.instance}
    if arguments.image:
        (finder := Attention("open", weights=arguments.weights)).set_task(task)
        if not (found := finder.look(image := _picture(arguments)).detections):
            raise AttentionError(f"{arguments.image} shows no {arguments.find!r}; try other words, or give --box")
    with _learner(arguments) as learner:
        if arguments.image:
            example_id = learner.teach(name, image, [found[0].box], **labels)
        else:
            found = sorted(learner.find(task, timeout_s=arguments.timeout, hold_for=0), key=lambda one: -one.score)
            example_id = learner.teach_found(found[0], name, **labels)
        tell(*learner.advice(example_id))
    print(f"taught {name!r} as example {example_id}, from the box {' '.join(f'{one:.0f}' for one in found[0].box)}")


def _teach_by_following(arguments: Namespace) -> None:
    others = arguments.mask or arguments.labels or arguments.shots or arguments.negative
    if arguments.name is None or len(arguments.box or ()) != 1 or others:
        raise AttentionError("--follow takes NAME and one --box; leave out --mask, --labels, --shots and --negative")
    name, (box,), seconds = arguments.name, arguments.box, checked_showing_time(arguments.follow)
    labels = {"parent": arguments.parent, "instance": arguments.instance}
    with _learner(arguments) as learner:
        if not arguments.image:
            from attention_nodes.nodes.client.client import with_bar

            goal = learner.start.teach_by_following(name, box, seconds, **labels)
            taught = with_bar(goal, "following", lambda progress: progress.share)
        else:
            with open_recording(arguments.image, BagTopics(arguments.topic)) as recording:
                frames = _excerpt(recording, arguments, seconds)
                if arguments.memory:
                    taught = learner.teach_by_following(name, frames, box, **labels)
                else:  # the following is done here, and the running system gets the views
                    settings = Settings(arguments.profile, arguments.weights)
                    showing = shown(load_profile(settings), settings, frames, box)
                    ids = [learner.teach(name, view.shot.pyramid[0], [view.box], **labels) for view in showing.views]
                    taught = TaughtViews(ids, showing.advice() + learner.advice(ids[0]))
    print(f"taught {name!r} as example{'s' * (len(taught.example_ids) > 1)} {' '.join(map(str, taught.example_ids))}")
    tell(*taught.advice)


def _picture(arguments: Namespace) -> Array:
    path, plain = arguments.image, arguments.frame is None and arguments.time is None
    if plain and not (path.is_dir() or is_video_or_bag(path)):
        return read_picture(path)
    with open_recording(path, BagTopics(arguments.topic)) as recording:
        return next(_excerpt(recording, arguments, 0))[0]


def _excerpt(recording: Recording, arguments: Namespace, seconds: float) -> Iterator[tuple[Array, Fraction]]:
    frames = Excerpt(arguments.time or 0, first_index=arguments.frame or 0).frames(recording, arguments.image)
    if (start := next(frames, None)) is None:
        wanted = f"at {arguments.time:g} s" if arguments.time else arguments.frame or 0
        raise AttentionError(f"{arguments.image} has no frame {wanted}; frames and times count from 0")
    for frame in takewhile(lambda one: 0 <= one.stamp_ns - start.stamp_ns <= seconds * 1e9, chain([start], frames)):
        try:
            yield frame.load(), Fraction(frame.stamp_ns, 10**9)
        except AttentionError as error:
            if frame is start:
                raise
            tell(f"skipped a frame: {error}")


def _teach_labelled(arguments: Namespace) -> None:
    if _any_given(arguments, "name", "image", "box", "mask", "instance", "negative"):
        raise AttentionError("--labels has its own names, pictures and boxes; leave those options out")
    examples = read_examples(arguments.labels, arguments.shots)
    for example in examples:  # all are checked first, so that a fault leaves the memory as it was
        with about(f"{arguments.labels}, {example.name!r} in {example.picture.path.name}"):
            checked_teaching(example.name, *example.shown(), arguments.parent)
    pictures = ((example.name, *example.shown()) for example in examples)
    with _learner(arguments) as learner:
        if arguments.memory is None:
            teaching = learner.teach_each(pictures, arguments.parent)
        else:
            teaching = (learner.teach(*one, parent=arguments.parent) for one in pictures)
        ids = list(tqdm(teaching, "teaching", len(examples), unit="example", disable=None))
        pictures_of = defaultdict(list)
        for example, example_id in zip(examples, ids, strict=True):
            for note in learner.advice(example_id):
                pictures_of[example.name, note].append(example.picture.path.name)
    for (name, note), own in pictures_of.items():
        tell(f"{name!r} in {own[0]}{f' and {len(own) - 1} more' * (len(own) > 1)}: {note}")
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
