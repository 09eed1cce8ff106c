"""Damage to a memory folder stays local, is named with its remedy, and costs nothing that was there."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from scenes import CUP_BOX, CUP_ELSEWHERE, PLATE_ELSEWHERE, attention_command, captioned_rooms, contents, on, scene

from attention_nodes import Attention, AttentionError, Code
from attention_nodes.long_term.store import Store

NEW_SCENE = scene(1, cup=CUP_ELSEWHERE, plate=PLATE_ELSEWHERE)
FIXTURE = Path(__file__).parents[1] / "fixtures" / "memory_format_1"


@pytest.fixture
def folder(memory, tmp_path):
    return shutil.copytree(memory, tmp_path / "memory")


@pytest.fixture
def full(tmp_path):
    """It has every kind of file."""
    return shutil.copytree(FIXTURE, tmp_path / "full")


def names(attention):
    return [one.name for one in attention.list_objects()]


def finds_the_cup(attention):
    attention.set_task({"cup": 2.0})
    return any(on(one, CUP_ELSEWHERE) for one in attention.look(NEW_SCENE).detections)


def doctor(folder):
    return attention_command("doctor", "--profile", "lite", "--memory", folder, "--image", "")


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_bytes(b"cut")])
@pytest.mark.parametrize("cached", [False, True])
def test_a_lost_picture_costs_only_its_object(folder, caplog, spoil, cached):
    (first := Attention("lite", folder)).teach("mug", scene(2, cup=CUP_BOX), boxes=[(300, 200, 60, 60)])
    if cached:
        first.set_task({})
    spoil(path := folder / "pictures" / Store(folder).examples[-1].picture)
    before, attention = contents(folder), Attention("lite", folder)
    assert finds_the_cup(attention)
    assert (
        caplog.text.count(f"{path} is missing or damaged; restore it from a backup, or forget example 3 of 'mug'") == 1
    )
    attention.set_task({"mug": 2.0})
    assert "'mug'" in attention.look(NEW_SCENE).warning
    assert contents(folder) == before
    attention.forget("mug")
    assert doctor(folder).returncode == 0


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}', "[" * 200_000])
@pytest.mark.parametrize("name", ["task.json", "experience.json", "words.json"])
def test_a_damaged_side_file_is_named_and_the_objects_stay(full, name, text):
    (full / name).write_text(text)
    before, listing = contents(full), attention_command("list", "--memory", full)
    assert (listing.returncode, "cup\texamples 1 4" in listing.stdout) == (0, True)
    assert name == "task.json" or f"{full / name} cannot be read" in listing.stderr  # only the nodes read the task
    assert f"{full / name} cannot be read" in doctor(full).stdout
    assert contents(full) == before


def test_damaged_experience_is_set_aside_when_new_is_saved_and_a_later_format_stays(full):
    (full / "experience.json").write_text("{cut")
    Attention("lite", full).save()
    assert (full / "experience.json.damaged").read_text() == "{cut"
    assert Store(full).saved.experience().cooccurrences == {}
    (full / "experience.json").write_text('{"format": 2}')
    with pytest.raises(AttentionError, match="upgrade"):
        Attention("lite", full).save()
    assert (full / "experience.json").read_text() == '{"format": 2}'


def test_damaged_captions_are_never_overwritten_and_keep_their_pictures(full):
    captions = (full / "words.json").read_bytes()
    (full / "words.json").write_text("")
    attention, pictures = Attention("lite", full), set((full / "pictures").iterdir())
    with pytest.raises(AttentionError, match=r"words\.json cannot be read"):
        attention.learn_words(captioned_rooms()[:4])
    attention.teach("mug", NEW_SCENE, boxes=[CUP_BOX])
    attention.forget("cup")
    assert pictures < set((full / "pictures").iterdir())
    (full / "words.json").write_bytes(captions)
    assert names(Attention("lite", full)) == ["ball", "door", "floor", "mug", "plate é/皿", "wall"]


def test_words_are_fitted_again_without_a_lost_model_or_captioned_picture(full, caplog):
    shutil.rmtree(full / "models")
    (lost := full / "pictures" / Store(full).vocabulary.captions[0].picture).unlink()
    attention = Attention("lite", full)
    assert "floor" in attention.annotate(NEW_SCENE).words
    assert "floor" in attention.learn_words().words
    assert str(lost) in caplog.text


def test_pictures_without_their_index_are_refused(folder):
    open_already = Attention("lite", folder)
    (folder / "memory.json").unlink()
    before = contents(folder)
    for use in (lambda: Attention("lite", folder), lambda: open_already.teach("mug", NEW_SCENE, boxes=[CUP_BOX])):
        with pytest.raises(AttentionError, match=r"memory\.json is missing.*restore it") as raised:
            use()
        assert raised.value.code is Code.STORAGE_ERROR
    assert "memory.json is missing" in doctor(folder).stdout
    assert contents(folder) == before


def test_a_released_folder_of_captions_alone_has_no_index_and_opens(tmp_path):
    Attention("lite", tmp_path).learn_words(captioned_rooms()[:6])
    (tmp_path / "memory.json").unlink()
    assert "floor" in names(Attention("lite", tmp_path))


def test_a_folder_that_was_moved_is_not_started_again(folder):
    attention = Attention("lite", folder)
    assert finds_the_cup(attention)
    moved = folder.rename(folder.with_name("elsewhere"))
    for change in (lambda: attention.teach("mug", NEW_SCENE, boxes=[CUP_BOX]), attention.save):
        with pytest.raises(AttentionError, match="has been moved or removed"):
            change()
    assert finds_the_cup(attention)
    assert not folder.exists()
    moved.rename(folder)
    assert attention.teach("mug", NEW_SCENE, boxes=[CUP_BOX]) == 3


def test_pictures_that_an_older_index_does_not_name_are_reported_and_stay(folder, caplog):
    backup = (folder / "memory.json").read_bytes()
    Attention("lite", folder).teach("mug", NEW_SCENE, boxes=[CUP_BOX])
    stray = folder / "pictures" / Store(folder).examples[-1].picture
    (folder / "memory.json").write_bytes(backup)
    Attention("lite", folder).forget("cup")
    assert f"no index names {stray}" in caplog.text
    assert stray.exists()


_ON_A_FULL_DISK = """
import contextlib, shutil, sys
from pathlib import Path
from attention_nodes import Attention

folder = shutil.copytree(sys.argv[1], Path(sys.argv[2], "memory"))

def fill():
    with contextlib.suppress(OSError), (folder.parent / "filler").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))

for name in ("ball", "plate é/皿", "cup"):
    fill()
    Attention("lite", folder).forget(name)
print(*(one.name for one in Attention("lite", folder).list_objects()), shutil.disk_usage(folder).free > 0)
"""


def test_forgetting_frees_space_on_a_full_disk(tmp_path):
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("this system does not allow user namespaces")
    mount = 'mount -t tmpfs -o size=1m tmpfs "$1" && exec "$2" -c "$3" "$4" "$1"'
    command = [*private, "sh", "-c", mount, "sh", tmp_path, sys.executable, _ON_A_FULL_DISK, FIXTURE]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.stdout, result.stderr) == ("door floor wall True\n", "")


def test_what_was_forgotten_without_room_for_the_index_stays_forgotten(folder):
    (folder / "memory.json.partial").symlink_to("/dev/full")
    (folder / "forgotten-1").touch()
    attention = Attention("lite", folder)
    assert names(attention) == ["plate"]
    with pytest.raises(AttentionError, match="No space left"):
        attention.teach("cup", NEW_SCENE, boxes=[CUP_BOX])
    attention.teach("cup", NEW_SCENE, boxes=[CUP_ELSEWHERE])
    assert [one.example_ids for one in Attention("lite", folder).list_objects()] == [(3,), (2,)]
    assert not list(folder.glob("forgotten-*"))


def test_forgetting_does_not_break_a_process_that_is_reading(folder, caplog):
    Attention("lite", folder).teach("mug", scene(2, cup=CUP_BOX), boxes=[(300, 200, 60, 60)])
    reader = Attention("lite", folder)
    Attention("lite", folder).forget("mug")
    with pytest.raises(AttentionError, match="'mug' is not a taught object"):
        reader.set_task({"mug": 2.0})
    assert reader.explain("mug").keyword == ""  # the refused task was not set
    assert finds_the_cup(reader)
    assert (names(reader), caplog.text) == (["cup", "plate"], "")
