"""The map in the memory folder: nobody's places are lost, and no picture stays that should not."""

import random
import resource
import shutil
import signal
import time
from pathlib import Path

import halls
import numpy as np
import pytest
from halls import Robot, teach_carton
from rooms import LENS, view, wall
from scenes import contents

from attention_nodes import Attention, AttentionError, Calibration, Code
from attention_nodes.core.messages import MapChanges
from attention_nodes.long_term.store import Store

FIXTURES = Path(__file__).parents[1] / "fixtures"
LEFT, RIGHT = ("red", 2.0, 1.2), ("red", 2.0, -1.2)


@pytest.fixture
def folder(tmp_path):
    teach_carton(Attention("lite", tmp_path / "memory"))
    return tmp_path / "memory"


def started(folder, profile="lite", **options):
    return Robot(Attention(profile, folder, stable_frame="map"), **options)


def has_a_jpeg(folder):
    return any(b"JFIF" in content or b"/9j/" in content for content in contents(folder).values())


def test_the_stable_frame_is_the_default_one_and_what_cannot_be_saved_is_said(folder, caplog):
    started(folder).sees([LEFT], y=1.2)
    assert (started(folder).places(), caplog.text) == ([(2.0, 1.2)], "")
    image, depth, pose = view(wall())
    attention = started(folder).attention
    for n, camera in enumerate([{"pose": pose, "fixed_frame": "odom"}, {}] * 2):
        attention.step(image, n, calibration=LENS, depth=depth, **camera)
    Attention("lite", stable_frame="map")
    causes = "the poses are in 'odom'", "lacks depth or a pose", "give memory=FOLDER"
    assert [caplog.text.count(cause) for cause in causes] == [1, 1, 1]


def test_two_libraries_on_one_folder_add_up(folder):
    first, second = started(folder), started(folder)
    for robot, carton in ((first, LEFT), (second, RIGHT), (first, LEFT)):
        robot.sees([carton], y=carton[2])
        robot.attention.save()
    both = started(folder)
    assert both.places() == [(2.0, -1.2), (2.0, 1.2)]
    assert len({one.id for one in both.attention.where_is()}) == 2


def test_two_libraries_that_map_one_thing_leave_one_entry(folder):
    for robot in [started(folder), started(folder)]:
        robot.sees([LEFT], y=1.2)
    third = started(folder)
    assert third.places() == [(2.0, 1.2)]
    third.sees([LEFT], y=1.2)
    assert len(Store(folder).map.read("", "map")) == 1


def test_an_old_recording_leaves_a_running_system_s_map_alone_and_is_told_so(folder, caplog):
    started(folder).sees([LEFT], y=1.2)
    assert (system := Store(folder)).folder.claim()
    (library := started(folder)).sees([], 3, y=1.2)
    library.sees([RIGHT], y=-1.2)
    assert (library.places(), caplog.text.count("a running system keeps the map")) == ([(2.0, -1.2)], 1)
    with pytest.raises(AttentionError, match="a running system keeps the map") as raised:
        library.attention.save()
    assert (raised.value.code, system.damage.notes) == (Code.STORAGE_ERROR, [])
    assert started(folder).places() == [(2.0, 1.2)]


def test_what_a_full_disk_refused_is_saved_when_there_is_room_even_if_no_frame_follows(folder, caplog):
    robot, limit = started(folder), resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limit[1]))
    try:
        robot.sees([LEFT], y=1.2)
        saved = Store(folder).map.read("", "map")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        signal.signal(signal.SIGXFSZ, handler)
    assert (saved, caplog.text.count("the places are not saved")) == ([], 1)
    deadline = time.monotonic() + 60
    while not started(folder).places():
        assert time.monotonic() < deadline


def test_only_a_lasting_place_has_a_picture_on_disk_and_only_until_it_is_cleared(folder):
    (robot := Robot(Attention("lite", folder))).sees([LEFT], y=1.2)
    robot.attention.save()
    changes = robot.attention._working_memory.recall.changes()
    Store(folder).map.write(changes, "a run of the nodes", "")
    assert (len(Store(folder).map.read("a run of the nodes", "")), has_a_jpeg(folder)) == (1, False)
    Store(folder).map.write(MapChanges((), ()), "the next run", "")
    assert Store(folder).map.read("a run of the nodes", "") == []
    (robot := started(folder)).sees([LEFT], y=1.2)
    assert has_a_jpeg(folder)
    robot.attention.clear_remembered()
    assert not has_a_jpeg(folder)


def test_a_thing_s_surroundings_follow_it_and_stay_in_ram(folder):
    robot = started(folder)
    for y in (1.2, 0.9):
        (found,) = robot.sees([LEFT], 12, y=y).detections
        photo = robot.attention.get_surroundings(found.id)
        assert (photo.image.shape, photo.box) == ((480, 640, 3), pytest.approx(found.box, abs=6))
    robot.attention.save()
    assert not any(photo.jpeg[-500:] in content for content in contents(folder).values())
    restarted = started(folder).attention
    robot.attention.clear_remembered()
    for attention in (restarted, robot.attention):
        with pytest.raises(AttentionError, match="when it is next seen") as raised:
            attention.get_surroundings(found.id)
        assert raised.value.code is Code.NOT_FOUND


@pytest.mark.parametrize("parent", ["human", "cat"])
def test_people_and_animals_get_no_lasting_place(tmp_path, parent):
    teach_carton(Attention("lite", tmp_path), parent=parent)
    (robot := started(tmp_path)).sees([LEFT], y=1.2)
    robot.attention.save()
    assert (robot.places(), started(tmp_path).places(), has_a_jpeg(tmp_path)) == ([(2.0, 1.2)], [], False)


@pytest.mark.parametrize("by_another", [False, True])
def test_what_is_forgotten_while_it_is_followed_leaves_no_picture(folder, by_another):
    robot = started(folder)
    robot.attention.follow(robot.sees([LEFT], y=1.2).detections[0].id)
    (Attention("lite", folder) if by_another else robot.attention).forget("carton")
    assert robot.sees([LEFT], 6, y=1.2).detections
    assert (Store(folder).map.read("", "map"), has_a_jpeg(folder)) == ([], False)


def test_a_frame_writes_only_what_has_changed(folder):
    (robot := started(folder)).sees([LEFT], y=1.2)
    robot.sees([LEFT], y=-1.2)
    written, file = [], robot.attention._store.map
    write, file.write = file.write, lambda changes, *start: written.extend(changes.rows) or write(changes, *start)
    robot.sees([RIGHT], 6, y=-1.2)
    assert (len({row.key for row in written}), len(started(folder).places())) == (1, 2)


def test_a_map_of_a_later_format_stays_as_it_is(folder, caplog):
    started(folder).sees([LEFT], y=1.2)
    content = bytearray((folder / "map.db").read_bytes())
    content[63] = 3  # SQLite's user version
    (folder / "map.db").write_bytes(content)
    started(folder).sees([RIGHT], y=-1.2)
    assert ("upgrade task_attention" in caplog.text, (folder / "map.db").read_bytes()) == (True, content)


def test_a_user_s_own_files_in_the_folder_stay(folder):
    names = "forgotten-things.txt", "forgotten-1", "a.pending", "a.png.partial", "pictures/x.pending"
    for name in names:
        (folder / name).write_text("mine")
    teach_carton(attention := Attention("lite", folder), "green")
    assert [(folder / name).read_text() for name in names] == ["mine"] * len(names)
    assert attention.list_objects()[0].example_ids == (1, 2)


def test_the_places_of_format_1_are_migrated_whole(tmp_path):
    folder = shutil.copytree(FIXTURES / "memory_format_1_places", tmp_path / "memory")
    before = contents(folder)

    def cups(frame):
        return Attention("lite", folder, stable_frame=frame).where_is("cup")

    (cup,), (in_the_lab,), (undeclared,) = map(cups, ("map", "lab", "odom"))
    assert contents(folder) == before
    assert (cup.id, cup.instance, cup.sightings, cup.first_seen_ns) == (2, "mine", 11, 1700000005100000000)
    assert (cup.score, cup.best_score, cup.spread) == pytest.approx((0.9870, 0.9875, 0.0005), abs=1e-4)
    assert (*cup.position[:3], cup.size.x, cup.size.z) == pytest.approx((2.0, 0.499, -0.009, 0.189, 0.249), abs=1e-3)
    assert (cup.restored, cup.seen_from, cup.thumbnail.ndim) == (True, (0, 0, 0, "map"), 3)
    assert (in_the_lab.position.frame_id, undeclared.position.frame_id) == ("lab", "odom")

    (attention := Attention("lite", folder, stable_frame="map")).set_task({"cup": 2.0})
    image, depth, pose = view(wall(0.5))
    glances = [attention.step(image, n / 10, calibration=LENS, depth=depth, pose=pose) for n in range(15)]
    assert [one.id for one in glances[-1].detections] == [cup.id]
    assert ((folder / "places.json").exists(), cups("lab")) == (False, [in_the_lab])
    assert ['"espresso cup"' in row.document for row in Store(folder).map.read("", "map")].count(True) == 1


def test_a_folder_of_format_2_opens_whole():
    before = contents(folder := FIXTURES / "memory_format_2")
    (cup,) = Attention("lite", folder, stable_frame="map").where_is()
    assert (cup.id, cup.label, cup.sightings, cup.restored, cup.thumbnail.ndim) == (16, "cup", 11, True, 3)
    assert (cup.score, *cup.position[:3], cup.size.z) == pytest.approx((0.924, 2.0, 0.504, -0.017, 0.292), abs=1e-3)
    assert contents(folder) == before


def test_a_calibration_of_numpy_s_numbers_is_saved(folder):
    attention, (image, depth, pose) = started(folder).attention, halls.view((LEFT,), y=1.2)
    for n in range(15):
        lens = Calibration(*np.float32([500, 500, 319.5, 239.5]))
        attention.step(image, np.float64(n / 10), calibration=lens, depth=depth, pose=pose)
    assert started(folder).places() == [(2.0, 1.2)]


def test_a_damaged_file_of_format_1_is_set_aside(folder, caplog):
    (folder / "places.json").write_text('{"format": 1, "run": ')
    started(folder).sees([LEFT], y=1.2)
    assert ("places.json cannot be read" in caplog.text, (folder / "places.json.damaged").exists()) == (True, True)
    assert started(folder).places() == [(2.0, 1.2)]


@pytest.mark.parametrize("seed", range(6))
def test_the_map_holds_what_was_seen_through_any_tasks_restarts_clock_steps_and_clearings(tmp_path, seed):
    teach_carton(teach_carton(Attention("lite", tmp_path), instance="mine"), "green", instance="yours")
    chance, robot, task = random.Random(seed), started(tmp_path), "carton"
    spots = {-1.2: ("red", 2.0, -1.2), 1.2: ("green", 2.0, 1.2)}
    there, believed, story = set(spots), {}, []  # `believed` has each spot's id
    for _ in range(25):
        story.append(event := chance.choice(["look"] * 4 + ["task", "restart", "clock", "move", "clear"]))
        spot = chance.choice(list(spots))
        if event == "look":
            robot.sees([spots[one] for one in sorted(there)], 2, y=spot)
            known = [one.id for one in robot.attention.where_is() if abs(one.position.y - spot) < 0.1]
            if spot not in there:
                believed.pop(spot, None)
            elif task == "carton" or known:
                believed.setdefault(spot, [*known, None][0])
        elif event == "task":
            task = chance.choice(["carton", "carton", "carton:mine", "carton:yours", ""])
            robot.attention.set_task({task: 2.0} if task else {})
        elif event == "restart":
            robot = started(tmp_path, chance.choice(["lite", "deep"]), task=task, stamp=robot.stamp)
        elif event == "clock":
            robot.stamp += chance.choice([-1e9, -50.0, 50.0, 1e9])
        elif event == "move":
            there ^= {spot}
        else:
            robot.attention.clear_remembered("carton:mine" if spot < 0 else "carton:yours")
            believed.pop(spot, None)
        remembered = sorted((round(one.position.y, 1), one.id) for one in robot.attention.where_is())
        assert remembered == sorted(believed.items()), story
