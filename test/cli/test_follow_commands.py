"""Following, and teaching by following, in a recording."""

import json

import cv2
import pytest
from scenes import attention_command, scene

from attention_nodes import Attention

PATH = [(100 + 5 * n, 200, 48 + n, 60) for n in range(40)]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("shown") / "cup.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, (640, 480))
    for n, box in enumerate([None] * 5 + PATH):
        writer.write(cv2.convertScaleAbs(scene(n // 9, cup=box), alpha=1 - n / 120))
    writer.release()
    return path


def test_teaching_follows_from_the_given_frame_for_the_given_time(video, tmp_path):
    options = "--image", video, "--frame", 5, "--follow", 1, "--memory", tmp_path, "--profile", "lite"
    result = attention_command("teach", "cup", "--box", *PATH[0], *options)
    boxes = [one["boxes"][0] for one in json.loads((tmp_path / "memory.json").read_text())["examples"]]
    assert result.stdout == f"taught 'cup' as examples {' '.join(map(str, range(1, len(boxes) + 1)))}\n"
    assert (boxes[0], 3 <= len(boxes) <= 6) == (list(PATH[0]), True)
    assert all(any(box == pytest.approx(true, abs=9) for true in PATH[:31]) for box in boxes)
    attention_command("forget", "cup", "--example", 2, "--memory", tmp_path)
    assert len(Attention("lite", tmp_path).list_objects()[0].example_ids) == len(boxes) - 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--follow", 1, "--frame", 99], "has no frame 99"),
        (["--follow", 1, "--negative"], "leave out"),
        (["--follow", 1e9], "at most 600"),
        (["--time", 99], "has no frame at 99 s"),
    ],
)
def test_bad_options_store_nothing(video, tmp_path, options, words):
    common = "--box", *PATH[0], "--image", video, "--memory", tmp_path, "--profile", "lite"
    result = attention_command("teach", "cup", *common, *options)
    assert (result.returncode, words in result.stderr, list(tmp_path.iterdir())) == (1, True, [])


def test_run_follows_a_box_and_writes_its_track_and_the_gaze(tmp_path):
    for n, box in enumerate(PATH[:15] + [None] * 3):
        cv2.imwrite(str(tmp_path / f"{n}.png"), scene(1, cup=box))
    result = attention_command("run", tmp_path, "--fps", 30, "--follow", *PATH[0], "--profile", "lite")
    lines = list(map(json.loads, result.stdout.splitlines()))
    (track,) = lines[14]["tracks"]
    assert (track["state"], lines[14]["gaze_state"], lines[14]["gaze_id"]) == ("tracking", "tracking", track["id"])
    assert (track["box"], track["age"]) == (pytest.approx(PATH[14], abs=6), 0.467)
    assert track["velocity"] == pytest.approx([165, 0], abs=25)
    assert (lines[-1]["detections"], lines[-1]["tracks"][0]["state"]) == ([], "coasting")
    assert "needs a stream" in attention_command("run", tmp_path, "--follow", *PATH[0], "--profile", "lite").stderr
