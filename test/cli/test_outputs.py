"""No output replaces an input, or a file that is not of its own kind."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from bags import image_message, write_bag
from PIL import Image
from scenes import COMMAND, CUP_ELSEWHERE, attention_command, captioned_rooms, contents, scene, write_video

from attention_nodes import Attention
from attention_nodes.cli.outputs import check_outputs, write_picture
from attention_nodes.io.pictures import WRITABLE_SUFFIXES, read_picture

THERE = scene(1, cup=CUP_ELSEWHERE)
RUN, EVALUATE = "run --profile lite --memory memory --find cup", "evaluate --profile lite --memory memory"
ANNOTATE = "annotate --profile lite --memory memory"
COCO = {
    "images": [{"id": 1, "file_name": "a.png"}],
    "categories": [{"id": 1, "name": "cup"}],
    "annotations": [{"image_id": 1, "category_id": 1, "bbox": [9, 9, 50, 50]}],  # a miss, so that there is a sheet
}
TEXTS = {
    "o.yaml": "objects: {mug: }\n",
    "blank.yaml": "",
    "page.html": '<!doctype html><html lang="en"><meta charset="utf-8"><title>Mine</title>',
    "mine.jsonl": '{"stamp": 1, "frame": 0, "label": "cup"}\n',
    "labels.json": json.dumps(COCO),
    "other.json": json.dumps(COCO, indent=1),
    "gt.txt": "1,1,430,90,48,60\n",
    "yolo/classes.txt": "cup\n",
    "yolo/a.txt": "0 0.5 0.5 0.1 0.1\n",
    "yolo/b.txt": "",
    "weights/resnet18.safetensors": "tensors",
    "weights/dinov2-deep-1.zip": "my archive",
    ".busy.unfinished/notes.txt": "my notes",
}
WRITTEN = {
    "out.jsonl": f"{RUN} c.mp4 --jsonl",
    "out.events": f"{RUN} c.mp4 --events",
    "out.html": f"{RUN} c.mp4 --report",
    "out.mp4": f"{RUN} c.mp4 --video",
    "out.json": f"{EVALUATE} labels.json --json",
    "sheet.png": f"{EVALUATE} labels.json --sheet",
    "curve.png": f"{EVALUATE} labels.json --curve",
    "words.png": f"{ANNOTATE} a.png --output",
}


def command(words):
    return attention_command(*words.split())


@pytest.fixture(scope="module")
def original(tmp_path_factory, memory):
    """A user's files, and one output of each kind."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("original"))
        Attention("lite", shutil.copytree(memory, "memory")).learn_words(captioned_rooms()[:10])
        for name in ("logs/day1", "yolo", "weights", "empty", ".busy.unfinished", ".idle.unfinished"):
            Path(name).mkdir(parents=True)
        for name, text in TEXTS.items():
            Path(name).write_text(text)
        for name in ("c.mp4", "d.mp4", "logs/day1/a.mp4", "logs/b.mp4"):
            write_video(name, [THERE] * 6, "mp4v")
        for name in ("a.png", "holiday.jpg", "yolo/a.png", "yolo/b.png"):
            cv2.imwrite(name, THERE)
        write_bag(folder / "bag", {"/cam": [image_message(THERE, "jpeg")]})
        for name, words in WRITTEN.items():
            assert command(f"{words} {name}").returncode == 0
    return folder


@pytest.fixture(autouse=True)
def home(original, tmp_path, monkeypatch):
    monkeypatch.chdir(folder := shutil.copytree(original, tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"))
    monkeypatch.setenv("HOME", str(folder))
    for link, target in {"soft": "c.mp4", "dangling": "new", "into_memory": "memory"}.items():
        Path(link).symlink_to(target)
    for link, target in {"hard.mp4": "out.mp4", "hard.jsonl": "out.jsonl", "yolo/hard.png": "curve.png"}.items():
        os.link(target, link)
    return folder


FOREIGN, INPUT = "{} exists and was not written by", "{} is an input"  # {} is the last word
REFUSED = {
    f"{RUN} logs --events logs/day1/a.mp4": FOREIGN,
    f"{RUN} logs --video logs/b.mp4": FOREIGN,
    f"{RUN} d.mp4 --jsonl c.mp4": FOREIGN,
    f"{RUN} d.mp4 --video c.mp4": FOREIGN,
    f"{RUN} d.mp4 --jsonl soft": FOREIGN,
    f"{RUN} d.mp4 --jsonl mine.jsonl": FOREIGN,
    f"{RUN} d.mp4 --jsonl out.events": FOREIGN,
    f"{RUN} d.mp4 --events out.jsonl": FOREIGN,
    f"{RUN} d.mp4 --report page.html": FOREIGN,
    f"{RUN} d.mp4 --report logs": FOREIGN,
    f"{RUN} d.mp4 --weights weights --jsonl weights/resnet18.safetensors": FOREIGN,
    f"{RUN} d.mp4 --ontology o.yaml --report o.yaml": INPUT,
    f"{RUN} d.mp4 --ontology ~/blank.yaml --report blank.yaml": INPUT,
    f"{RUN} c.mp4 --jsonl soft": INPUT,
    f"{RUN} out.mp4 --video hard.mp4": INPUT,
    f"{RUN} bag --events bag/bag.mcap": INPUT,
    f"{RUN} yolo --jsonl yolo/a.png": INPUT,
    f"{RUN} d.mp4 --events dangling --jsonl new": "{} is also written by --events",
    f"{RUN} d.mp4 --events empty/data.yaml --labels-out empty": "empty/data.yaml is also written by --events",
    f"{RUN} d.mp4 --jsonl into_memory/new": "{} is inside the memory folder",
    f"{RUN} d.mp4 --memory ~/memory --jsonl memory/new": "{} is inside the memory folder",
    f"{RUN} d.mp4 --labels-out labels.json": "{} exists, and labels are never overwritten",
    f"{RUN} d.mp4 --labels-out yolo": "{} exists, and labels are never overwritten",
    f"{RUN} d.mp4 --labels-out gone/../o.yaml": "{} does not exist",
    f"{RUN} d.mp4 --bag bag": "{} exists, and a bag is never overwritten",
    f"{RUN} c.mp4 d.mp4 --events busy": ".busy.unfinished has other uses",
    f"{RUN} c.mp4 d.mp4 --report .idle.unfinished/new --events idle": ".idle.unfinished has other uses",
    f"{EVALUATE} labels.json --json other.json": FOREIGN,
    f"{EVALUATE} labels.json --sheet holiday.jpg": FOREIGN,
    f"{EVALUATE} labels.json --curve sheet.png": FOREIGN,
    f"{EVALUATE} yolo --json yolo/classes.txt": FOREIGN,
    f"{EVALUATE} labels.json --curve a.png": INPUT,
    f"{EVALUATE} labels.json --compare out.json --json out.json": INPUT,
    f"{EVALUATE} yolo --json yolo/b.txt": INPUT,
    f"{EVALUATE} yolo --curve curve.png": INPUT,
    f"{EVALUATE} c.mp4 --tracks gt.txt --json gt.txt": INPUT,
    f"{EVALUATE} bag --tracks gt.txt --json bag/metadata.yaml": INPUT,
    "evaluate labels.json --profile lite --teach yolo --curve curve.png": INPUT,
    f"{EVALUATE} labels.json --sheet new.png --curve new.png": "{} is also written by --sheet",
    f"{ANNOTATE} a.png --output holiday.jpg": FOREIGN,
    f"{ANNOTATE} words.png --output words.png": INPUT,
    f"{ANNOTATE} a.png --output memory/new.png": "{} is inside the memory folder",
    f"{ANNOTATE} a.png --output new.pgm": "{} is not in a format that can be written",
    "prepare --weights weights": "weights/dinov2-deep-1.zip exists and was not written by",
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_refusal_names_the_file_and_changes_nothing(home, words):
    before, result = contents(home), command(words)
    assert (result.returncode, result.stdout) == (1, "")
    assert REFUSED[words].format(words.split()[-1]) in result.stderr
    assert contents(home) == before


@pytest.mark.parametrize("name", WRITTEN)
def test_an_output_replaces_its_own_kind_or_an_empty_file(name):
    (empty := Path(f"empty_{name}")).touch()
    for path in (Path(name), empty):
        os.utime(path, (0, 0))
        assert command(f"{WRITTEN[name]} {path}").returncode == 0
        assert min(path.stat().st_mtime, path.stat().st_size) > 0


@pytest.mark.parametrize(
    "words",
    [
        "logs --jsonl logs/lines --events logs/day1/events --report logs/report",
        "logs --jsonl /dev/null --events /dev/null --report /dev/null",
        *(f"logs/day1 --video logs/day1/out{suffix}" for suffix in (".mp4", ".mov", ".mkv", ".avi")),
    ],
)
def test_a_run_can_be_repeated_with_its_outputs_among_the_recordings(words):
    assert [command(f"{RUN} {words}").returncode for _ in range(2)] == [0, 0]
    if "--video" in words:
        assert len(command(f"{RUN} {words.split()[-1]}").stdout.splitlines()) == 6


def test_standard_output_is_added_to_even_if_it_is_a_file():
    with Path("mine.jsonl").open("a") as file:
        subprocess.run([*COMMAND, *f"{RUN} logs --jsonl /dev/stdout".split()], stdout=file, check=True, timeout=120)
    mine, *added = Path("mine.jsonl").read_text().splitlines(keepends=True)
    assert (mine, len(added)) == (TEXTS["mine.jsonl"], 12)


@pytest.mark.parametrize("suffix", WRITABLE_SUFFIXES)
def test_a_marked_picture_reads_as_a_plain_one(suffix):
    write_picture("annotate --output", path := Path(f"new{suffix}"), THERE)
    check_outputs({"annotate --output": path})
    assert np.array_equal(read_picture(path), cv2.imdecode(cv2.imencode(suffix, THERE)[1], cv2.IMREAD_COLOR))
    with Image.open(path) as picture:
        assert np.asarray(picture).shape == THERE.shape
