"""The command's subcommands and options."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from attention_nodes.core.settings import CAMERA_TOPIC, NAMESPACE, Settings
from attention_nodes.nodes.bringup.plan import ARGUMENTS

_KEYWORD = "NAME[=RELEVANCE]"
_BOX: dict[str, Any] = {"type": float, "nargs": 4, "metavar": ("X", "Y", "W", "H")}


def _number(name: str, kind: type, is_allowed: Callable[[Any], bool], wanted: str) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        if not is_allowed(value := kind(text)):
            raise argparse.ArgumentTypeError(f"{text} is out of range; give {wanted}")
        return value

    parse.__name__ = name  # argparse says "invalid NAME value"
    return parse


count = _number("count", int, lambda value: 1 <= value < 2**63, "a whole number of at least 1")
index = _number("index", int, lambda value: 0 <= value < 2**63, "a whole number of at least 0")
rate = _number("rate", float, lambda value: 0 < value < math.inf, "a number above 0")
seconds = _number("seconds", float, lambda value: 0 <= value < 1e9, "seconds from 0")
share = _number("share", float, lambda value: 0 < value <= 1, "a number above 0 and at most 1")


def _add_settings(parser: argparse.ArgumentParser, *names: str) -> None:
    for setting in fields(Settings):
        if setting.name in names:
            default: Any = setting.default
            text = setting.metadata["description"] + (f" Default: {default}." if default else "")
            parser.add_argument(f"--{setting.name}", type=type(default), default=default, help=text)


def _add_namespace(parser: Any) -> None:
    parser.add_argument("--namespace", default=NAMESPACE, help="Of the running system. Default: attention.")


def _add_memory_or_namespace(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--memory", type=Path, metavar="DIR", help="Work on this folder and not on a running system.")
    _add_namespace(either)


def _add_recording_options(parser: argparse.ArgumentParser) -> None:
    for name, text in (
        ("topic", "The camera's topic in a bag that has several. `run` takes this and the next four for each camera."),
        ("camera-info", "In a bag. Default: beside the camera's."),
        ("depth", "In a bag. Default: the camera's own, registered if there is such."),
        ("depth-info", "In a bag: the CameraInfo of depth that is not registered. Default: beside the depth's."),
        ("pose", "In a bag: PoseStamped of the camera's optical frame."),
    ):
        parser.add_argument(f"--{name}", action="append", default=[], metavar="TOPIC", help=text)
    parser.add_argument("--fps", type=rate, help="Take a folder's pictures as a stream at this rate.")
    parser.add_argument(
        "--fixed-frame", default="", metavar="FRAME", help="Take the pose in this frame from a bag's TF."
    )


def _add_needs(find: argparse.ArgumentParser) -> None:
    add = find.add_argument
    add("--count", type=count, default=1, metavar="N", help="So many different things; with --all, of each name.")
    add("--exclude", type=count, nargs="+", action="extend", default=[], metavar="ID", help="These do not count.")
    add("--positioned", action="store_true", help="Only a thing with a position counts.")
    add("--within", type=rate, default=0.0, metavar="METRES", help="Of the camera, or of --near.")
    add("--near", nargs=4, metavar=("FRAME", "X", "Y", "Z"), help="The point that --within counts from.")
    corners = "FRAME", "X", "Y", "Z", "X2", "Y2", "Z2"
    add("--volume", nargs=7, metavar=corners, help="It must lie in the box between these two corners.")
    when = find.add_mutually_exclusive_group().add_argument
    when("--still-for", type=seconds, default=0.0, metavar="S", help="It must have been held, unmoved, for so long.")
    when("--max-age", type=seconds, default=0.0, metavar="S", help="The map will do, if it was seen this lately.")
    add("--alongside", action="store_true", help="Run side by side with other goals, and preempt none.")
    add("--hold-for", type=seconds, default=0.0, metavar="S", help="Keep tracking it for so long, for `follow ID`.")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="attention", description="Teach an object, set a task, find it.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: str, summary: str, **options: Any) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, **options)
        added.set_defaults(handler=handler)
        return added

    prepare = command("prepare", "prepare:prepare", "Download and convert a profile's weights.")
    prepare.add_argument("--profile", choices=("deep", "open"), default="deep", help="Default: %(default)s.")
    prepare.add_argument("--weights", type=Path, metavar="DIR", help="A folder to fill, in place of the cache.")

    teach = command("teach", "objects:teach", "Teach an object from a picture or the camera, or all of a labelled set.")
    teach.add_argument("name", nargs="?", metavar="NAME")
    teach.add_argument(
        "--image", type=Path, metavar="FILE", help="A picture, a video or a bag. Default: the running system's camera."
    )
    teach.add_argument("--box", action="append", **_BOX, help="In pixels from the top left. Once for each instance.")
    teach.add_argument("--mask", type=Path, metavar="FILE", help="A picture that is black except on the object.")
    teach.add_argument(
        "--find", metavar="PHRASE", help="In place of --box: what the profile open finds by these words."
    )
    teach.add_argument("--timeout", type=float, default=30.0, help="Seconds for --find. Default: %(default)s.")
    teach.add_argument(
        "--labels",
        type=Path,
        metavar="PATH",
        help="COCO, YOLO or VOC labels, in place of the above.",
    )
    teach.add_argument("--shots", type=count, metavar="N", help="Use only each object's first N pictures of --labels.")
    teach.add_argument(
        "--follow", type=rate, metavar="SECONDS", help="Follow the box for so long, and keep a few varied views."
    )
    when = teach.add_mutually_exclusive_group()
    when.add_argument("--frame", type=index, metavar="N", help="Of a recording, from 0.")
    when.add_argument("--time", type=seconds, metavar="S", help="Or seconds from its first frame.")
    teach.add_argument("--topic", default="", help="The camera's topic in a bag that has several.")
    teach.add_argument("--parent", default="", metavar="CLASS", help="Place the object under this class.")
    teach.add_argument("--instance", default="", metavar="NAME", help="Which one this is, so that finds can say.")
    teach.add_argument("--negative", action="store_true", help="A correction: what is marked is not this object.")
    _add_memory_or_namespace(teach)
    _add_settings(teach, "profile", "weights")

    _add_memory_or_namespace(command("list", "objects:list_objects", "List the taught objects and their examples."))

    forget = command("forget", "objects:forget", "Forget an object, or one of its examples.")
    forget.add_argument("name", metavar="NAME")
    forget.add_argument("--example", type=count, metavar="ID", help="As `attention list` shows it.")
    _add_memory_or_namespace(forget)

    words = command("learn-words", "words:learn_words", "Learn words from captioned pictures.")
    words.add_argument("file", nargs="?", type=Path, metavar="FILE", help="JSON or CSV, added to the stored captions.")
    words.add_argument("--no-context", action="store_true", help="Judge each patch without its neighbours.")
    words.add_argument("--segments", action="store_true", help="Normalized Cuts in place of a grid (paper profile).")
    words.add_argument("--seed", type=int, default=0, help="Above 0: a random start (paper profile).")
    _add_memory_or_namespace(words)
    caption = command("caption", "words:caption", "Say which things are in the running system's latest frame.")
    caption.add_argument("words", nargs="+", metavar="WORD")
    annotate = command("annotate", "words:annotate", "Label a picture with the learned words.")
    annotate.add_argument("image", type=Path, metavar="IMAGE")
    annotate.add_argument("--memory", type=Path, metavar="DIR", required=True, help="Where the words were learned.")
    annotate.add_argument("--output", type=Path, metavar="FILE", required=True, help="The overlay, with a legend.")
    for labelling in (words, annotate):
        _add_settings(labelling, "profile", "weights")

    run = command("run", "run:run", "Search recordings, without ROS.")
    run.add_argument(
        "inputs",
        type=Path,
        nargs="+",
        metavar="INPUT",
        help="ROS 2 or ROS 1 bags, videos, pictures, or folders of any of them.",
    )
    _add_recording_options(run)
    run.add_argument("--start", type=seconds, default=0.0, metavar="S", help="Seconds from a recording's first frame.")
    run.add_argument("--end", type=seconds, default=math.inf, metavar="S", help="Likewise.")
    run.add_argument("--stride", type=count, default=1, metavar="N", help="Search only every Nth frame.")
    run.add_argument("--jobs", type=count, default=1, metavar="N", help="Search so many recordings at once.")
    run.add_argument("--memory", type=Path, metavar="DIR", help="What has been taught. It is only read.")
    run.add_argument(
        "--find", dest="keywords", action="append", default=[], metavar=_KEYWORD, help="Once for each object."
    )
    run.add_argument(
        "--detector",
        action="append",
        default=[],
        metavar="FILE_OR_TOPIC",
        help="Your own: an ONNX file, MOT detections, or a bag's topic of detections, for all cameras or for each.",
    )
    run.add_argument("--follow", action="append", default=[], **_BOX, help="A box of the first frame, to follow.")
    run.add_argument("--jsonl", type=Path, metavar="FILE", help="JSON Lines. With no output named, they are printed.")
    run.add_argument("--events", type=Path, metavar="FILE", help="A line of JSON for each appearance of an object.")
    run.add_argument("--report", type=Path, metavar="FILE", help="An HTML page of the events.")
    run.add_argument(
        "--labels-out",
        type=Path,
        metavar="PATH",
        help="Chosen frames with their boxes: COCO for NAME.json, or else YOLO.",
    )
    run.add_argument("--video", type=Path, metavar="FILE", help="An annotated video.")
    run.add_argument("--bag", type=Path, metavar="DIR", help="A ROS 2 bag of fixations and detections.")
    _add_settings(
        run, "profile", "weights", "threads", "provider", "budget", "threshold", "flicker", "ontology", "prior"
    )

    evaluate = command("evaluate", "evaluate:evaluate", "Measure it on your own labelled pictures or recording.")
    evaluate.add_argument(
        "scenes", type=Path, metavar="SCENES", help="COCO, YOLO or VOC labels of every instance; or a recording."
    )
    evaluate.add_argument("--tracks", type=Path, metavar="FILE", help="The recording's labelled tracks, in MOT format.")
    evaluate.add_argument(
        "--find",
        action="append",
        default=[],
        metavar="NAME",
        help="An object, or in open a phrase. Default: all that is taught.",
    )
    evaluate.add_argument("--topic", default="", help="The camera's topic in a bag that has several.")
    evaluate.add_argument("--fps", type=rate, help="Of a recording that is a folder of pictures. Default: 30.")
    evaluate.add_argument(
        "--overlap", type=share, default=0.5, help="With a track's box, of a right find. Default: %(default)s."
    )
    evaluate.add_argument(
        "--precision", type=share, default=0.9, help="Name the threshold for it. Default: %(default)s."
    )
    source = evaluate.add_mutually_exclusive_group()
    source.add_argument("--teach", type=Path, metavar="FILE", help="Labels of other pictures, to teach from.")
    source.add_argument("--memory", type=Path, metavar="DIR", help="What has been taught. It is only read.")
    evaluate.add_argument("--shots", type=count, metavar="N", help="Use each object's first N pictures of --teach.")
    evaluate.add_argument(
        "--partly-labelled", action="append", default=[], metavar="NAME", help="Leave it out of precision and recall."
    )
    evaluate.add_argument("--sheet", type=Path, metavar="FILE", help="A picture of the worst failures.")
    evaluate.add_argument("--json", type=Path, metavar="FILE", help="The figures and each error, for programs.")
    evaluate.add_argument("--curve", type=Path, metavar="FILE", help="A picture of precision against recall.")
    evaluate.add_argument("--compare", type=Path, metavar="FILE", help="An earlier --json, to say what has changed.")
    _add_settings(evaluate, "profile", "weights", "threads", "provider", "threshold")

    doctor = command("doctor", "doctor:doctor", "Check versions, weights, the memory folder and the camera.")
    doctor.add_argument("--image", default=CAMERA_TOPIC, metavar="TOPIC", help="Default: %(default)s. '': no check.")
    doctor.add_argument("--timeout", type=rate, default=5.0, help="Seconds to wait for a frame. Default: %(default)s.")
    _add_settings(doctor, "profile", "weights", "provider", "memory")

    table = "\n".join(f"  {name}:={default}\n      {text}" for name, (default, text) in ARGUMENTS.items())
    formatter = argparse.RawDescriptionHelpFormatter
    up = command(
        "up",
        "up:up",
        "Start the nodes, and start again any that is killed.",
        epilog=f"arguments:\n{table}",
        formatter_class=formatter,
    )
    up.add_argument("assignments", nargs="*", metavar="NAME:=VALUE")

    task = command("task", "live:task", "Set the running system's task. With no names, attention is bottom-up.")
    task.add_argument("keywords", nargs="*", metavar=_KEYWORD)
    find = command("find", "live:find", "Have the running system find something once, and print where it is.")
    find.add_argument("keywords", nargs="*", metavar=_KEYWORD)
    find.add_argument("--all", action="store_true", help="Wait for every name, not just any.")
    find.add_argument("--timeout", type=float, default=10.0, help="Seconds; 0 for none. Default: %(default)s.")
    _add_needs(find)

    follow = command("follow", "live:follow", "Have the running system hold a box or a track, and print each frame.")
    what = follow.add_mutually_exclusive_group(required=True)
    what.add_argument("id", nargs="?", type=count, metavar="ID", help="Of a track.")
    what.add_argument("--box", **_BOX, help="In the latest frame, in pixels from the top left.")
    follow.add_argument("--duration", type=rate, default=0.0, help="Seconds. Default: until it is lost, or Ctrl-C.")

    explain = command("explain", "explain:explain", "Say why something is relevant to a task, or is not.")
    explain.add_argument("entity", metavar="ENTITY", help="A taught object, a word of the ontology, or a phrase.")
    explain.add_argument(
        "--find", dest="keywords", action="append", default=[], metavar=_KEYWORD, help="An object keyword."
    )
    explain.epilog = (
        "With keywords it works offline, unless you give --namespace. With none it asks the running system."
    )
    _add_memory_or_namespace(explain)
    _add_settings(explain, "ontology", "profile", "weights")
    explain.set_defaults(namespace=None)

    for named in (run, explain):
        named.add_argument(
            "--detector-labels",
            default="",
            metavar="NAMES_OR_FILE",
            help="A detector's classes from 0: names with commas, or a file of them, data.yaml or depthai's JSON.",
        )
    where_to_look = command("where-to-look", "places:where_to_look", "Say where the running system should look next.")
    where_to_look.add_argument("keywords", nargs="*", metavar=_KEYWORD, help="Default: its task.")
    where_to_look.add_argument("--most", type=count, default=10, help="Places to print. Default: %(default)s.")
    where_to_look.add_argument("--plan", type=Path, metavar="PICTURE", help="Draw them on a plan of what it has seen.")
    for tasked in (run, task, find, explain, where_to_look):
        for role in ("subject", "action"):
            tasked.add_argument(f"--{role}", action="append", default=[], metavar=_KEYWORD, help=f"A task's {role}.")
    for searching in (run, task, find):
        where = searching.add_mutually_exclusive_group()
        where.add_argument("--region", **_BOX, help="Search only this part of the image.")
        where.add_argument(
            "--at", dest="region", metavar="PLACE", help="Search only the centre, left, right, top or bottom."
        )
        searching.add_argument(
            "--instance",
            action="append",
            default=[],
            nargs=2,
            metavar=("NAME", "INSTANCE"),
            help="Favour this instance. The keyword NAME:INSTANCE insists on it.",
        )

    pause = command("pause", "live:pause", "Stop the running system from processing frames.")
    resume = command("resume", "live:pause", "Undo pause.")
    pause.set_defaults(paused=True)
    resume.set_defaults(paused=False)
    where_is = command("where-is", "live:where_is", "Say where the running system last saw things, the surest first.")
    where_is.add_argument(
        "name", nargs="?", default="", metavar="NAME", help="An object, class or phrase. Default: all."
    )
    either = where_is.add_mutually_exclusive_group()
    either.add_argument("--thumbnails", type=Path, metavar="DIR", help="Write each one's picture as ID.jpg.")
    either.add_argument("--clear", action="store_true", help="Forget where they were seen.")
    habits = command("habits", "places:habits", "Say where the running system has found things, and how often.")
    habits.add_argument("name", nargs="?", default="", metavar="NAME", help="Default: all but furniture.")
    habits.add_argument("--clear", action="store_true", help="Forget those finds, but not where things are now.")
    for live in (task, find, follow, pause, resume, caption, where_is, where_to_look, habits, doctor):
        _add_namespace(live)

    play = command("play", "live:play", "Publish a recording or a webcam as a camera topic.")
    play.add_argument("input", type=Path, metavar="INPUT", help="What `run` takes, or a webcam such as /dev/video0.")
    _add_recording_options(play)
    play.add_argument("--to", default=CAMERA_TOPIC, metavar="TOPIC", help="Where to publish. Default: %(default)s.")
    play.add_argument("--rate", type=rate, default=1.0, help="Playback speed. Default: %(default)s.")
    play.add_argument("--loop", action="store_true", help="Play again and again.")
    play.add_argument("--clock", action="store_true", help="Keep the recorded stamps and publish /clock.")
    return parser
