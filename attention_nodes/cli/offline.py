"""prepare and run: the commands that need no ROS and no running system."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections import Counter
from contextlib import ExitStack, closing
from fractions import Fraction

from tqdm import tqdm

from attention_nodes.attention import Attention
from attention_nodes.cli.connecting import existing_memory
from attention_nodes.cli.keywords import given_keywords
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.core.optics import CameraState
from attention_nodes.core.results import Glance
from attention_nodes.core.settings import Settings
from attention_nodes.io.recordings.bag_topics import BagTopics
from attention_nodes.io.recordings.outputs import AnnotatedVideo, JsonLines
from attention_nodes.io.recordings.recording import RecordedFrame, Recording
from attention_nodes.io.recordings.result_bag import ResultBag
from attention_nodes.io.recordings.sources import open_recording
from attention_nodes.models.backbones import weights
from attention_nodes.models.profiles import load_detector

_Output = JsonLines | AnnotatedVideo | ResultBag
_MOST_WARNINGS = 5


def prepare(arguments: Namespace) -> None:
    folder = weights.prepare(arguments.weights and arguments.weights.expanduser(), arguments.profile)
    if arguments.profile == "open":
        load_detector(Settings("open", str(folder)))  # which fills its own cache
    print(f"The networks of {arguments.profile} are in {folder}. Copy that folder to a robot and pass it as `weights`.")


def run(arguments: Namespace) -> None:
    _check_outputs(arguments)
    with ExitStack() as stack:
        topics = BagTopics(
            arguments.topic, arguments.camera_info, arguments.depth, arguments.pose, arguments.fixed_frame
        )
        recording = stack.enter_context(open_recording(arguments.input, topics, arguments.fps))
        names = ("weights", "threads", "provider", "budget", "threshold", "flicker", "ontology", "prior")
        settings = {name: getattr(arguments, name) for name in names}
        attention = Attention(arguments.profile, arguments.memory and existing_memory(arguments.memory), **settings)
        keywords = given_keywords(arguments)
        attention.set_task(keywords, arguments.region)
        if arguments.follow and recording.stills:
            raise AttentionError("--follow needs a stream; give a video or a bag, or --fps for a folder of pictures")
        outputs = _open_outputs(arguments, recording, stack)
        processed, skipped, seen = _process(attention, recording, arguments.follow, outputs)
    if not processed:
        raise AttentionError(f"{arguments.input} has no frame that can be processed")
    finds = "".join(f"; {name} in {seen[name]}" for name in sorted(seen)) or ("; found nothing" if keywords else "")
    print(f"processed {processed} frames{f', skipped {skipped}' if skipped else ''}{finds}", file=sys.stderr)
    for warning in recording.warnings:
        print(f"attention: {warning}", file=sys.stderr)
    if recording.count and processed + skipped < 0.9 * recording.count - 1:  # a video's count can be an estimate
        raise AttentionError(
            f"{arguments.input} ended after {processed + skipped} of its {recording.count} frames; "
            "it is cut off or damaged, so copy it again"
        )


def _check_outputs(arguments: Namespace) -> None:
    taken = [path.expanduser().resolve() for path in (arguments.input, arguments.memory) if path]
    for path in filter(None, (arguments.jsonl, arguments.video, arguments.bag)):
        target = path.resolve()
        if target in taken or (target.exists() and target.suffix != ".jsonl" and target.parent in taken):
            raise AttentionError(f"writing {path} would overwrite an input or another output; choose another name")
        if arguments.memory and target.is_relative_to(arguments.memory.expanduser().resolve()):
            raise AttentionError(f"{path} is inside the memory folder, which is only read; write it elsewhere")
        if not target.parent.is_dir():
            raise AttentionError(f"the folder of {path} does not exist; make it first")
        taken.append(target)
    if arguments.bag and arguments.bag.exists():
        raise AttentionError(f"{arguments.bag} exists, and a bag is never overwritten; choose another name")


def _open_outputs(arguments: Namespace, recording: Recording, stack: ExitStack) -> list[_Output]:
    outputs: list[_Output] = []
    if arguments.video:
        fps = 1.0 if recording.stills else recording.fps
        outputs.append(stack.enter_context(closing(AnnotatedVideo(arguments.video, fps))))
    if arguments.jsonl:
        outputs.append(JsonLines(stack.enter_context(arguments.jsonl.open("w", encoding="utf-8"))))
    if arguments.bag:
        outputs.append(stack.enter_context(closing(ResultBag(arguments.bag, task_id=1))))
    return outputs or [JsonLines(sys.stdout)]


def _process(
    attention: Attention, recording: Recording, boxes: list[list[float]], outputs: list[_Output]
) -> tuple[int, int, Counter[str]]:
    """Returns how many frames were processed and skipped, and in how many each object was found.

    `boxes` are followed from the first frame.
    """
    processed = skipped = warnings = 0
    seen: Counter[str] = Counter()
    with tqdm(
        recording.frames, total=recording.count, unit="frame", mininterval=0.1 if sys.stderr.isatty() else 10
    ) as bar:
        for number, frame in enumerate(bar, start=1):
            try:
                image = frame.load()
                glance, problems = (attention.look(image), []) if recording.stills else _step(attention, frame, image)
            except AttentionError as error:
                skipped, warning = skipped + 1, f"skipped: {error}"
            else:
                processed, warning = processed + 1, "; ".join(filter(None, [glance.warning, *problems]))
                seen.update({detection.label for detection in glance.detections})
                for output in outputs:
                    output.write(frame, image, glance)
                for box in boxes if processed == 1 else ():
                    attention.follow(box)
            if warning and (warnings := warnings + 1) <= _MOST_WARNINGS:
                tqdm.write(f"attention: {frame.file_name or f'frame {number}'}: {warning}", file=sys.stderr)
    return processed, skipped, seen


def _step(attention: Attention, frame: RecordedFrame, image: Array) -> tuple[Glance, list[str]]:
    camera, problems = frame.camera(image.shape[1], image.shape[0]) if frame.camera else (CameraState(), [])
    return attention.step(image, Fraction(frame.stamp_ns, 10**9), frame_id=frame.frame_id, **vars(camera)), problems
