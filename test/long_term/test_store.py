"""The memory folder."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scenes import COMMAND, CUP_BOX, CUP_ELSEWHERE, PLATE_ELSEWHERE, contents, on, scene

from attention_nodes import Attention, AttentionError, Code, TaughtObject
from attention_nodes.core.task import Keyword, Region, Task
from attention_nodes.long_term.store import Store

NEW_SCENE = scene(1, cup=CUP_ELSEWHERE, plate=PLATE_ELSEWHERE)


@pytest.fixture
def folder(memory, tmp_path):
    return shutil.copytree(memory, tmp_path / "memory")


def names(folder):
    return [one.name for one in Attention("lite", folder).list_objects()]


def found(attention, name):
    attention.set_task({name: 2.0})
    return attention.look(NEW_SCENE).detections


@pytest.mark.parametrize("profile", ["deep", "lite"])
def test_a_folder_of_format_1_opens_whole(profile):
    folder = Path(__file__).parents[1] / "fixtures" / "memory_format_1"
    before = contents(folder)
    attention = Attention(profile, folder)
    captions = {"ball": 2, "door": 2, "floor": 5, "wall": 5}
    words = {TaughtObject(word, (), caption_count=count) for word, count in captions.items()}
    taught = {TaughtObject("cup", (1, 4), (5,), "kit", ("pair",)), TaughtObject("plate é/皿", (2,))}
    assert set(attention.list_objects()) == taught | words
    assert attention.annotate(NEW_SCENE).words == list(captions)
    assert on(found(attention, "cup")[0], CUP_ELSEWHERE)
    assert on(found(attention, "plate é/皿")[0], PLATE_ELSEWHERE)
    assert Store(folder).saved.task() == Task(7, (Keyword("cup", 2.5),), Region((0, 0, 320, 240)))
    experience = Store(folder).saved.experience()
    assert experience.cooccurrences["cup", "plate é/皿"] == (0, 2)
    assert experience.likely_size("cup")[1] > 0
    attention.set_task({"cup": 2.0, "plate é/皿": 2.0})
    assert attention.likely_places().max() > 1.5
    assert contents(folder) == before


def test_a_reopened_folder_behaves_like_the_instance_that_was_taught(memory, lite):
    assert found(Attention("lite", memory), "cup") == found(lite, "cup") != []


def test_pictures_are_kept_exactly_and_once(folder):
    attention = Attention("lite", folder)
    assert attention.teach("cup", scene(0, cup=CUP_BOX, plate=(400, 300, 70, 70)), boxes=[CUP_BOX]) == 1
    attention.teach("mug", NEW_SCENE, boxes=[CUP_ELSEWHERE])
    store = Store(folder)
    assert np.array_equal(store.picture(store.examples[-1].picture), NEW_SCENE)
    assert len(list((folder / "pictures").iterdir())) == 2


def test_forgetting_deletes_a_picture_only_with_its_last_example(folder):
    attention = Attention("lite", folder)
    attention.forget("cup")
    assert on(found(Attention("lite", folder), "plate")[0], PLATE_ELSEWHERE)
    attention.forget("plate")
    assert list((folder / "pictures").iterdir()) == []
    assert attention.teach("cup", NEW_SCENE, boxes=[CUP_ELSEWHERE]) == 3  # ids are not used again


@pytest.mark.parametrize("name", ["../../escape", "/etc/cup", "a\\b:c*?", ".", "$(touch x) `y`", "<b>杯</b> 🙂"])
def test_a_name_is_text_and_never_a_path(tmp_path, name):
    folder = tmp_path / "a" / "b" / "memory"
    Attention("lite", folder).teach(name, NEW_SCENE, boxes=[CUP_ELSEWHERE])
    assert names(folder) == [name]
    picture = folder / "pictures" / Store(folder).examples[0].picture
    assert set(contents(tmp_path)) - {folder / ".lock"} == {folder / "memory.json", picture}


def test_a_name_is_the_same_however_it_was_typed():
    attention = Attention("lite")
    attention.teach(" cafe\u0301\u00a0cup ", NEW_SCENE, boxes=[CUP_ELSEWHERE])
    assert found(attention, "caf\u00e9 cup")[0].label == "caf\u00e9 cup"


KILLED_WHILE_TEACHING = """
import os, signal, sys
from scenes import CUP_BOX, scene
from attention_nodes import Attention

attention, image, steps_left = Attention("lite", sys.argv[1]), scene(7, cup=CUP_BOX), int(sys.argv[2])

def die_at_a_file_operation(frame, event, function):
    global steps_left
    if event == "c_return" and function.__name__ in ("open", "write", "fsync", "replace"):
        if (steps_left := steps_left - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)

sys.setprofile(die_at_a_file_operation)
attention.teach("mug", image, boxes=[CUP_BOX])
"""


def test_a_kill_at_any_point_of_teaching_loses_nothing(memory, tmp_path):
    outcomes = set()
    for steps in range(100):
        folder = shutil.copytree(memory, tmp_path / str(steps))
        script = [sys.executable, "-c", KILLED_WHILE_TEACHING, folder, str(steps)]
        status = subprocess.run(script, cwd=Path(__file__).parents[1] / "support", timeout=60).returncode
        if status == 0:
            break
        assert status == -signal.SIGKILL
        store = Store(folder)
        assert all(store.picture(example.picture).shape == (480, 640, 3) for example in store.examples)
        outcomes.add(tuple(names(folder)))
        Attention("lite", folder).teach("fork", NEW_SCENE, boxes=[CUP_BOX])  # and no stale lock stands in the way
        left = {path.name for path in contents(folder)} - {".lock", "memory.json"}
        assert left == Store(folder).files  # nor does anything of the kill stay
    assert outcomes == {("cup", "plate"), ("cup", "mug", "plate")}


def test_two_writers_keep_each_other_s_examples(folder):
    first, second = Attention("lite", folder), Attention("lite", folder)
    assert first.teach("mug", NEW_SCENE, boxes=[CUP_BOX]) != second.teach("fork", NEW_SCENE, boxes=[CUP_BOX])
    assert names(folder) == ["cup", "fork", "mug", "plate"]


def test_a_failed_write_is_explained_and_loses_nothing(folder):
    attention = Attention("lite", folder)
    (folder / "memory.json.partial").symlink_to("/dev/full")
    with pytest.raises(AttentionError, match="No space left") as raised:
        attention.teach("mug", NEW_SCENE, boxes=[CUP_BOX])
    assert raised.value.code is Code.STORAGE_ERROR
    assert [one.name for one in attention.list_objects()] == names(folder) == ["cup", "plate"]


def test_a_read_only_folder_is_read_and_refuses_teaching(folder):
    before = contents(folder)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o555)
    powerless = ["unshare", "--user"] if os.geteuid() == 0 else []  # root may write anywhere
    command = [*powerless, *COMMAND, "teach", "mug", "--memory", folder, "--profile", "lite"]
    picture = next((folder / "pictures").iterdir())
    result = subprocess.run(
        [*command, "--image", picture, "--box", "5", "5", "50", "50"], capture_output=True, text=True
    )
    assert "cannot be written" in result.stderr
    assert (
        "cup"
        in subprocess.run([*powerless, *COMMAND, "list", "--memory", folder], capture_output=True, text=True).stdout
    )
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[:40], "cannot be read.*backup"),
        (lambda text: json.dumps({**json.loads(text), "format": 99}), "format 99.*upgrade"),
        (lambda text: text.replace('"picture": "', '"picture": "../'), "not the name of a picture"),
        (lambda text: "[" * 200_000, "cannot be read.*backup"),
    ],
)
def test_a_spoilt_index_is_refused_and_left_alone(folder, spoil, words):
    open_already = Attention("lite", folder)
    (folder / "memory.json").write_text(spoil((folder / "memory.json").read_text()))
    before = contents(folder)
    with pytest.raises(AttentionError, match=words):
        Attention("lite", folder)
    with pytest.raises(AttentionError, match=words):
        open_already.teach("mug", NEW_SCENE, boxes=[CUP_BOX])
    assert contents(folder) == before
