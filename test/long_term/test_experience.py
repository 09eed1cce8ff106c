"""What the paper names and leaves out: regions, learned co-occurrence, likely places and sizes, and flicker."""

import json
import shutil

import cv2
import numpy as np
import pytest
from scenes import PLATE_BOX, contents, on, scene, teach_both

from attention_nodes import Attention, AttentionError

LEFT, MIDDLE, RIGHT = (60, 200, 48, 60), (296, 210, 48, 60), (500, 200, 48, 60)


def watch(attention, image, seconds):
    for n in range(seconds * 10):
        attention.step(image, n / 10)


@pytest.mark.parametrize("profile", ["lite", "paper"])
@pytest.mark.parametrize(("region", "box"), [("centre", MIDDLE), ("Left", LEFT), ("right", RIGHT)])
def test_a_named_region_decides_where_attention_goes(profile, region, box):
    attention = teach_both(Attention(profile))
    attention.set_task({"cup": 2.0}, region)
    cups = [one for one in (LEFT, MIDDLE, RIGHT) if region == "centre" or one != MIDDLE]
    assert on(attention.look(scene(3, cup=cups), 1).fixations[0], box)
    with pytest.raises(AttentionError, match="one of centre"):
        attention.set_task({}, "middle-ish")


def test_a_table_that_was_seen_with_cups_draws_the_search_to_its_neighbourhood(tmp_path):
    attention = Attention("lite", tmp_path)
    attention.teach("cup", scene(0, cup=LEFT), [LEFT])
    attention.teach("table", scene(0, plate=PLATE_BOX), [PLATE_BOX])
    table, on_table = (420, 300, 80, 80), (436, 248, 48, 60)
    # Plainer cups elsewhere draw attention first, since the one by the table is dim.
    room = scene(2, cup=[(40 + 70 * (n % 5), 30 + 110 * (n // 5), 48, 60) for n in range(15)] + [on_table], plate=table)
    room[248:300, 436:484] = room[248:300, 436:484] * 0.6 + 50

    def looks_by_the_table(searcher):
        searcher.set_task({"cup": 2.0})
        return any(on(one, on_table) for one in searcher.look(room, 12).fixations)

    assert not looks_by_the_table(attention)
    assert not attention.explain("table").relevant
    attention.set_task({"cup": 2.0, "table": 2.0})
    watch(attention, scene(1, cup=on_table, plate=table), seconds=25)
    assert looks_by_the_table(attention)
    assert attention.explain("table").cue
    assert {found.label for found in attention.look(room).detections} == {"cup"}

    attention.save()
    assert looks_by_the_table(Attention("lite", tmp_path))


def test_things_that_are_far_apart_do_not_become_cues(lite):
    lite.set_task({"cup": 2.0, "plate": 2.0})
    watch(lite, scene(1, cup=LEFT, plate=PLATE_BOX), seconds=15)
    assert not lite.explain("plate", {"cup": 3.0}).relevant


@pytest.mark.parametrize("usual", [LEFT, RIGHT])
def test_saved_places_guide_a_later_search(memory, tmp_path, usual):
    folder = shutil.copytree(memory, tmp_path / "memory")
    attention, before = Attention("lite", folder), contents(folder)
    attention.set_task({"cup": 2.0})
    watch(attention, scene(1, cup=usual), seconds=3)
    assert contents(folder) == before
    attention.save()

    later = Attention("lite", folder, prior=1.0)
    later.set_task({"cup": 2.0})
    assert later.likely_places() == pytest.approx(attention.likely_places(), abs=1e-3)
    assert on(later.look(scene(3, cup=[LEFT, RIGHT]), 1).fixations[0], usual)
    later.set_task({"plate": 2.0})
    assert (later.likely_places() == 1).all()


@pytest.mark.parametrize("size", [(32, 40), (96, 120)])
def test_saved_sizes_guide_a_later_search(memory, tmp_path, size):
    folder = shutil.copytree(memory, tmp_path / "memory")
    attention = Attention("deep", folder)
    attention.set_task({"cup": 2.0})
    watch(attention, scene(1, cup=(280, 20, *size)), seconds=2)
    attention.save()
    later = Attention("deep", folder, prior=1.0)
    later.set_task({"cup": 2.0})
    cups = {(32, 40): (60, 300, 32, 40), (96, 120): (450, 300, 96, 120)}
    assert on(later.look(scene(3, cup=list(cups.values())), 1).fixations[0], cups[size])


def test_a_save_keeps_what_another_process_has_saved_meanwhile(memory, tmp_path):
    folder = shutil.copytree(memory, tmp_path / "memory")
    searchers = {"cup": Attention("lite", folder), "plate": Attention("lite", folder)}
    for _ in range(2):  # the second time, each has read an earlier entry of the other's
        for name, searcher in searchers.items():
            searcher.set_task({name: 2.0})
            watch(searcher, scene(1, cup=LEFT, plate=PLATE_BOX), seconds=2)
        for searcher in searchers.values():
            searcher.save()
        searchers = {name: Attention("lite", folder) for name in searchers}
        stored = json.loads((folder / "experience.json").read_text())
        assert sorted(one["keywords"] for one in stored["places"]) == [["cup"], ["plate"]]
        assert len({one["frames"] for one in stored["places"]}) == 1
        assert set(stored["sizes"]) == {"cup", "plate"}


def test_saving_needs_a_folder(lite):
    with pytest.raises(AttentionError, match="memory=FOLDER"):
        lite.save()


@pytest.mark.parametrize("profile", ["lite", "paper"])
def test_flicker_draws_attention_to_a_dull_moving_thing_but_not_to_a_turning_camera(profile):
    wide = scene(5, cup=RIGHT, size=(800, 480))

    def share_on_mover(flicker):
        attention, hits = Attention(profile, flicker=flicker), []
        for n in range(12):
            image, mover = wide[:, 8 * n : 8 * n + 640].copy(), (100 + 14 * n, 380, 24, 24)
            patch = image[380:404, mover[0] : mover[0] + 24]
            patch[:] = cv2.subtract(patch, np.full_like(patch, 45))
            first = attention.step(image, n / 2).fixations[0]
            hits.append(abs(first.x - mover[0]) < 40 and abs(first.y - 392) < 30)
        return np.mean(hits[1:])

    assert share_on_mover(0.0) < 0.2
    assert share_on_mover(3.0) > 0.8


@pytest.mark.parametrize("by_another_process", [False, True])
def test_a_new_object_inherits_nothing_from_a_forgotten_one_of_its_name(memory, tmp_path, by_another_process):
    attention = Attention("lite", folder := shutil.copytree(memory, tmp_path / "memory"), prior=1.0)
    attention.set_task({"cup": 2.0})
    watch(attention, scene(1, cup=LEFT), seconds=2)
    attention.save()
    assert attention.likely_places().max() > 1
    teacher = Attention("lite", folder) if by_another_process else attention
    teacher.forget("cup")
    teacher.teach("cup", scene(0, plate=PLATE_BOX), [PLATE_BOX])
    reopened = Attention("lite", folder)
    attention.save()
    for one in (attention, reopened, Attention("lite", folder)):
        one.set_task({"cup": 2.0})
        assert (one.likely_places() == 1).all()
