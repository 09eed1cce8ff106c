"""Many recordings, events, the report, labels out, teaching from a recording, and scoring one."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time

import cv2
import pytest
import yaml
from bags import image_message, write_bag
from chromium import chromium
from scenes import COMMAND, CUP_BOX, CUP_ELSEWHERE, PLATE_ELSEWHERE, attention_command, contents, scene, write_video

from attention_nodes import Attention, Box, Detection
from attention_nodes.io.datasets.labels import read_scenes
from attention_nodes.io.datasets.mot import TrackBox, read_tracks
from attention_nodes.io.recordings.excerpt import Excerpt
from attention_nodes.io.recordings.recording import BagTopics
from attention_nodes.io.recordings.sources import open_recording, recordings_in
from attention_nodes.review.scores import Tally, point_for
from attention_nodes.review.track_scores import TrackScores

THERE, EMPTY = scene(1, cup=CUP_ELSEWHERE), scene(1)
# At 20 a second: there from 0.25 s to 1.75 s with a blink, and again, somewhere else, from 4.25 s.
STORY = [EMPTY] * 5 + [THERE] * 12 + [EMPTY] * 6 + [THERE] * 12 + [EMPTY] * 50 + [scene(2, cup=CUP_BOX)] * 15
ODD_NAME = "-<img src=x onerror=alert(1)> $(touch x) 'é'"


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("story") / "story.avi", STORY)


@pytest.fixture
def options(memory):
    return "--memory", memory, "--profile", "lite", "--find", "cup"


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_an_appearance_is_one_event_and_its_frames_become_labels(story, options, tmp_path):
    events, labels = tmp_path / "events.jsonl", tmp_path / "labels.json"
    assert attention_command("run", story, *options, "--events", events, "--labels-out", labels).stdout == ""
    first, second = read_lines(events)
    assert (first["input"], first["label"], first["doubtful"]) == (str(story), "cup", False)
    assert [first["start"], first["end"], second["start"]] == pytest.approx([0.4, 1.7, 4.5], abs=0.3)
    assert (STORY[first["best_frame"]] is THERE, first["box"]) == (True, pytest.approx(CUP_ELSEWHERE, abs=14))
    scenes = read_scenes(labels)  # one frame of each: the others repeat them
    assert [own[0].boxes for own in scenes.values()] == [
        [pytest.approx(box, abs=14)] for box in (CUP_ELSEWHERE, CUP_BOX)
    ]
    assert cv2.absdiff(next(iter(scenes)).read(), THERE).mean() < 4
    assert "Model-labelled" in json.loads(labels.read_text())["info"]["description"]
    assert "never overwritten" in attention_command("run", story, *options, "--labels-out", labels).stderr

    assert not attention_command("run", story, *options, "--end", 1, "--labels-out", tmp_path / "yolo").returncode
    ((cup,),) = read_scenes(tmp_path / "yolo").values()
    assert (cup.name, cup.boxes) == ("cup", [pytest.approx(next(iter(scenes.values()))[0].boxes[0], abs=0.1)])
    assert "Model-labelled" in (tmp_path / "yolo/data.yaml").read_text()
    # CVAT takes any other key for a subset, and needs a segmentation.
    assert [*yaml.safe_load((tmp_path / "yolo/data.yaml").read_text())] == ["train", "val", "names"]
    assert [one["segmentation"] for one in json.loads(labels.read_text())["annotations"]] == [[], []]
    coco = pytest.importorskip("pycocotools.coco").COCO(labels)
    assert [one["category_id"] for one in coco.loadAnns(coco.getAnnIds())] == coco.getCatIds("cup") * 2


def test_start_end_and_stride_keep_the_frames_own_indices(options, tmp_path):
    bag = write_bag(tmp_path / "bag", {"/cam": [image_message(THERE, "jpeg", n) for n in range(20)]})
    for source in (bag, write_video(tmp_path / "clip.avi", [THERE] * 20)):
        result = attention_command("run", source, *options, "--start", 0.2, "--end", 0.8, "--stride", 4)
        assert [json.loads(line)["frame"] for line in result.stdout.splitlines()] == [4, 8, 12]
    assert "not after --start" in attention_command("run", bag, "--start", 2, "--end", 1).stderr
    assert (
        "no frame that can be processed after --start" in attention_command("run", bag, *options, "--start", 9).stderr
    )


def test_seeking_gives_the_frame_that_reading_would(tmp_path):
    path = write_video(
        tmp_path / "long.mp4", [scene(0, cup=(n, 20, 48, 60), size=(320, 96)) for n in range(260)], "mp4v"
    )
    with open_recording(path, BagTopics()) as recording:
        expected = next(frame.load() for frame in recording.frames if frame.index == 205)
    for excerpt in (Excerpt(10.25), Excerpt(first_index=205)):
        with open_recording(path, BagTopics()) as recording:
            frame = next(excerpt.frames(recording, path))
            assert (frame.index, frame.time_s, cv2.absdiff(frame.load(), expected).max()) == (
                205,
                pytest.approx(10.25),
                0,
            )


def test_which_folders_are_one_recording(tmp_path):
    files = "split/a_0.mcap split/a_1.mcap day/b.bag day/c.bag day/notes.txt day/d.MP4 day/rosbag/metadata.yaml"
    for name in (*files.split(), "stills/1.jpg", "stills/found.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "day/again").symlink_to(tmp_path)
    found, (warning,) = recordings_in([tmp_path, tmp_path / "day/b.bag"])
    assert [str(one.relative_to(tmp_path)) for one in found] == [
        "day/b.bag", "day/c.bag", "day/d.MP4", "day/rosbag", "split", "stills"
    ]  # fmt: skip
    assert "notes.txt" in warning


def test_a_damaged_recording_is_reported_and_jobs_change_nothing(options, tmp_path):
    (day := tmp_path / "day").mkdir()
    write_video(day / "1.avi", [THERE] * 6)
    (day / "2.mp4").write_text("not a video")
    write_bag(day / "3", {"/cam": [image_message(THERE, "jpeg", n) for n in range(6)]})
    for jobs in (1, 2):
        outputs = "--events", tmp_path / f"events{jobs}", "--jsonl", tmp_path / f"lines{jobs}"
        result = attention_command("run", day, *options, *outputs, "--jobs", jobs, env=os.environ)
        assert (result.returncode, "2.mp4 cannot be opened" in result.stderr) == (1, True)
    assert [one["input"] for one in read_lines(tmp_path / "events1")] == [str(day / "1.avi"), str(day / "3")]
    assert [one["frame"] for one in read_lines(tmp_path / "lines1")] == [*range(6)] * 2
    assert [read_lines(tmp_path / f"{name}1") == read_lines(tmp_path / f"{name}2") for name in ("events", "lines")] == [
        True
    ] * 2


def test_a_killed_run_resumes_unless_the_search_has_changed(story, options, tmp_path):
    short, events = write_video(tmp_path / "short.avi", [THERE] * 6), tmp_path / "events.jsonl"
    words = list(map(str, ("run", short, story, *options, "--events", events)))
    with subprocess.Popen([*COMMAND, *words], stderr=subprocess.DEVNULL) as process:
        while not (events.exists() and events.read_text()) and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    saved = shutil.copytree(unfinished := tmp_path / ".events.jsonl.unfinished", tmp_path / "saved")
    assert "resuming: 1 of 2" in attention_command(*words).stderr
    assert ([one["input"] for one in read_lines(events)], unfinished.exists()) == (
        [str(short), *[str(story)] * 2],
        False,
    )
    saved.rename(unfinished)
    assert "resuming" not in attention_command(*words, "--end", 0.2).stderr


def test_the_report_in_a_browser_and_its_commands_in_a_shell(tmp_path):
    Attention("lite", memory := tmp_path / "my memory").teach(ODD_NAME, scene(0, cup=CUP_BOX), [CUP_BOX])
    Attention("lite", memory).teach("plate", scene(0, plate=PLATE_ELSEWHERE), [PLATE_ELSEWHERE])
    video = write_video(tmp_path / f"{ODD_NAME}.avi", [THERE] * 12 + [EMPTY] * 45 + [scene(2, cup=CUP_BOX)] * 6)
    options = "--memory", memory, "--profile", "lite", f"--find={ODD_NAME}", "--report", tmp_path / "report.html"
    assert not attention_command("run", video, *options, "--find=plate").returncode
    with chromium() as launched:
        page, faults = launched.new_page(viewport={"width": 360, "height": 700}), []
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator("h2").all_text_contents() == ["Sought and not found", ODD_NAME, "Doubtful"]
        assert page.locator("#unfound li").all_text_contents() == ["plate"]
        assert page.evaluate("[...document.images].map(one => one.naturalWidth > 20)") == [True, True]
        page.locator(".timeline a.doubtful").click()
        assert page.locator("#doubtful figure:target").count() == 1
        assert (page.evaluate("document.documentElement.scrollWidth"), faults) == (360, [])
        commands = page.locator("#doubtful code").all_text_contents()
    script = f'attention() {{ {shlex.join(COMMAND)} "$@"; }}; ' + " && ".join(commands)
    subprocess.run(["bash", "-c", script], check=True, cwd=tmp_path)
    taught, _ = Attention("lite", memory).list_objects()
    assert (taught.name, len(taught.example_ids), len(taught.negative_example_ids)) == (ODD_NAME, 2, 1)


def test_the_report_gives_a_picture_s_time_and_the_members_of_a_class_that_are_missing(memory, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for n, image in enumerate([EMPTY, THERE]):
        cv2.imwrite(str(folder / f"{n}.png"), image)
    options = "--memory", memory, "--profile", "lite", "--find", "tableware", "--report", tmp_path / "report.html"
    assert not attention_command("run", folder, *options).returncode
    page = (tmp_path / "report.html").read_text()
    assert re.search(r"<b>cup #\d+</b> 0:00\.\d, 1\.png", page)
    assert "<li>plate (for tableware)" in page


def test_teaching_from_a_frame_or_a_time(story, tmp_path):
    def teach(source, *words):
        return attention_command(
            "teach",
            "cup",
            "--image",
            source,
            "--box",
            *CUP_BOX,
            "--memory",
            tmp_path / "m",
            "--profile",
            "lite",
            *words,
        )

    bag = write_bag(
        tmp_path / "bag", {"/cam": [image_message(image, "png", n) for n, image in enumerate((EMPTY, STORY[-1]))]}
    )
    assert "as example 1" in teach(bag, "--frame", 1).stdout
    assert "as example 1" in teach(bag, "--time", 0.05).stdout  # the same one
    assert "adds nothing" in teach(story, "--time", 4.5).stderr
    assert all(cv2.absdiff(cv2.imread(str(one)), STORY[-1]).mean() < 4 for one in (tmp_path / "m/pictures").iterdir())
    before = contents(tmp_path / "m")
    assert "has no frame 100;" in teach(story, "--frame", 100).stderr
    assert contents(tmp_path / "m") == before


def test_a_recording_is_scored_against_tracks_and_an_earlier_result(memory, tmp_path):
    video, tracks = (
        write_video(tmp_path / "clip.avi", [scene(1, CUP_ELSEWHERE, PLATE_ELSEWHERE)] * 20),
        tmp_path / "gt.txt",
    )
    tracks.write_text("".join(f"{n},7,430,90,48,60,1,2,1.0\r\n" for n in range(1, 21)), encoding="utf-8-sig")
    (tmp_path / "labels.txt").write_text("plate\ncup\n")

    def evaluate(*words):
        return attention_command("evaluate", video, "--tracks", tracks, "--memory", memory, "--profile", "lite", *words)

    evaluate("--json", tmp_path / "both.json")
    both = json.loads((tmp_path / "both.json").read_text())
    cup, plate = both["objects"]["cup"], both["objects"]["plate"]
    assert (cup["precision"], cup["switches"], cup["ap"], plate["precision"]) == (1, 0, pytest.approx(cup["recall"]), 0)
    assert {(one["kind"], one["label"]) for one in both["errors"]} == {("missed", "cup"), ("wrong", "plate")}
    result = evaluate("--find", "cup", "--compare", tmp_path / "both.json", "--curve", tmp_path / "curve.png")
    assert "(all): precision +0." in result.stderr
    assert "gives precision 1.000" in result.stderr
    assert cv2.imread(str(tmp_path / "curve.png")).std() > 10
    assert "is not a result" in evaluate("--compare", tracks).stderr
    tracks.write_text("21,1,0,0,9,9,1,2,1\n")
    assert "labels frame 21" in evaluate().stderr
    tracks.write_text("1,1,0,0,9,9\n0,1,0,0,9,9\n")
    assert "line 2: its frame is 0" in evaluate().stderr
    tracks.write_text("1,1,,5,9,9,1,1,1\n")
    assert "line 1: a cell is empty" in evaluate().stderr


def test_an_id_switch_counts_once_and_an_ignored_box_not_at_all(tmp_path):
    (path := tmp_path / "gt.txt").write_text("1, 4, 0, 0, 10, 10, 1, -1, -1, -1\n1,5,50,0,10,10,0,1,1\n")
    own, ignored = Box(0, 0, 10, 10), Box(50, 0, 10, 10)
    truth = read_tracks(path)[0]
    assert truth == [TrackBox(4, "", own, True), TrackBox(5, "", ignored, False)]
    scores = TrackScores((), 0.5)
    for frame, finds in enumerate([{1: own}, {}, {2: own, 9: ignored}, {3: own, 2: own._replace(x=2)}]):
        scores.add(frame, [Detection(key, "cup", 0.9, box, 2, 0) for key, box in finds.items()], truth)
    assert [(one.kind, one.where) for one in scores.mistakes] == [("missed", 1), ("switch", 2), ("wrong", 3)]
    assert [scores.overall.figures()[key] for key in ("recall", "precision", "switches")] == [0.75, 0.75, 1]


def test_cvat_s_boxes_of_no_track_do_not_switch_and_its_occluded_ones_count(tmp_path):
    (tmp_path / "labels.txt").write_text("cup")
    (path := tmp_path / "gt.txt").write_text("1,-1,0,0,10,10,1,1,1.0\n1,-1,50,0,10,10,1,1,0.0\n1,1,90,0,9,9,1,-1,0.0\n")
    scores, truth = TrackScores(["cup"], 0.5), read_tracks(path)[0]
    for frame in range(10):
        scores.add(frame, [Detection(n, "cup", 0.9, truth[n].box, 2, 0) for n in (0, 1)], truth)
    assert [scores.overall.figures()[key] for key in ("boxes", "precision", "switches")] == [30, 1, 0]


def test_average_precision_and_the_threshold_for_a_precision():
    tally = Tally(present=4, ranked=[(0.9, True), (0.8, False), (0.7, True), (0.6, True), (0.3, False)])
    assert tally.average_precision() == pytest.approx((1 + 0.75 + 0.75) / 4)
    assert [point_for(wanted, tally.curve()).threshold for wanted in (0.9, 0.7)] == [0.9, 0.6]
    assert point_for(0.5, Tally(1, ranked=[(0.9, False)]).curve()) is None
