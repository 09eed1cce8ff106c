"""What a fetching robot needs: trust, advice, shapes, instances, evidence, and places that last."""

import shutil

import cv2
import numpy as np
import pytest
from rooms import LENS, view, wall
from scenes import CUP_BOX, CUP_ELSEWHERE, on, scene

from attention_nodes import Attention, AttentionError, Box
from attention_nodes.core.cuboids import upright_cuboid
from attention_nodes.core.frames import Frame
from attention_nodes.long_term.store import Store
from attention_nodes.models.learned.backdrops import cut_out_mask

OTHER_BOX = (150, 300, 48, 60)


def with_twin(image, box):
    """The cup in green."""
    x, y, width, height = box
    image[y : y + height, x : x + width] = scene(0, cup=CUP_BOX)[120:180, 100:148, [0, 2, 1]]
    return image


def ring(seed, x, y):
    image, mask = scene(seed), cv2.circle(np.zeros((480, 640), np.uint8), (x, y), 34, 255, 14) > 0
    image[mask] = 30, 30, 230
    return image, mask


def sweep(attention, picture, pans=range(12), start=0, **options):
    for n, pan in enumerate(pans, start):
        image, depth, pose = view(picture, pan)
        glance = attention.step(
            image, n / 10, calibration=LENS, depth=depth, pose=pose, **{"fixed_frame": "map"} | options
        )
    return glance


def test_an_object_on_white_is_cut_out_with_its_own_white_and_found_in_clutter():
    catalogue = cv2.copyMakeBorder(
        scene(0, cup=CUP_BOX)[120:180, 100:148], *[20] * 4, cv2.BORDER_CONSTANT, value=(255,) * 3
    )
    cv2.rectangle(catalogue, (20, 20, 48, 60), (30, 30, 220), 2)
    assert cut_out_mask(catalogue, [Box(20, 20, 48, 60)])[22:78, 22:66].all()
    assert cut_out_mask(scene(0, cup=CUP_BOX), [Box(*CUP_BOX)]) is None
    (attention := Attention()).teach("cup", catalogue, [(20, 20, 48, 60)])
    attention.set_task({"cup": 2.0})
    assert [on(one, CUP_ELSEWHERE) for one in attention.look(scene(1, cup=CUP_ELSEWHERE)).detections] == [True]


def test_advice_is_given_where_it_is_due():
    attention, image = Attention("lite"), scene(0, cup=CUP_BOX)

    def advice(name, picture, box=CUP_BOX):
        return " ".join(attention.advice(attention.teach(name, picture, [box])))

    assert advice("cup", image) == ""
    assert "adds nothing" in advice("cup", np.roll(image, 1, axis=0))
    assert "easily taken for 'cup'" in advice("beaker", image)
    assert "tiny" in advice("speck", image, (300, 300, 8, 8))
    assert "blurred" in advice("smear", cv2.GaussianBlur(image, (0, 0), 5))
    assert "plain" in advice("wall", cv2.rectangle(scene(1), (90, 110, 70, 80), (90, 90, 90), -1))


def test_a_ring_has_a_hole_in_its_mask_and_is_not_put_on_the_wall_behind_it():
    image, mask = ring(0, 200, 200)
    (attention := Attention()).teach("ring", image, mask=mask)
    attention.set_task({"ring": 2.0})
    image, mask = ring(1, 420, 260)
    (found,) = attention.look(image, calibration=LENS, depth=np.where(mask, 1.5, 4.0)).detections
    assert found.position.z == pytest.approx(1.5)
    assert found.mask.shape == (round(found.box.height), round(found.box.width))
    (x, y), (height, width) = map(round, found.box[:2]), found.mask.shape
    truth = mask[y : y + height, x : x + width]
    assert (found.mask & truth).sum() > 0.8 * (found.mask | truth).sum()
    assert found.size == pytest.approx((0.246, 0, 0.246), abs=0.03)
    assert found.points[:, 2] == pytest.approx(1.5)
    (flat,) = attention.look(image).detections
    assert (flat.mask.any(), flat.mask[0, 0], flat.size, flat.points) == (True, False, None, None)


def test_a_mask_is_worked_out_only_when_asked_for(lite, monkeypatch):
    calls = []
    monkeypatch.setattr("attention_nodes.shape.stage.outline", lambda image, _: calls.append(1) or image[..., 0] + 1.0)
    lite.set_task({"cup": 2.0})
    (found,) = sweep(lite, wall(0.5)).detections
    assert (len(calls), found.mask is found.mask, len(calls)) == (0, True, 1)


def test_the_3d_box_of_two_visible_faces_stands_upright_and_turns_with_them():
    along, up = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 1, 30), np.linspace(0, 0.5, 20)))
    faces = np.vstack([np.column_stack([0.4 * along, 0 * along, up]), np.column_stack([0 * along, 0.2 * along, up])])
    turn = cv2.Rodrigues(np.radians([0, 0, 30.0]))[0]
    cuboid = upright_cuboid(
        faces @ turn.T + (2, 1, 0), Frame(0, "eye", 9, 9, pose=tuple(np.eye(4).ravel()), fixed_frame="map")
    )
    assert cuboid.size == pytest.approx((0.4, 0.2, 0.5), abs=0.02)
    assert cuboid.centre == pytest.approx((*(turn @ (0.2, 0.1, 0.25) + (2, 1, 0)), "map"), abs=0.01)
    assert np.abs(cuboid.orientation) == pytest.approx((0, 0, np.sin(np.pi / 12), np.cos(np.pi / 12)), abs=0.02)


@pytest.mark.parametrize("profile", ["deep", "lite"])
def test_a_find_says_which_instance_it_is_and_a_task_can_insist(profile):
    attention = Attention(profile)
    attention.teach("cup", scene(0, cup=CUP_BOX), [CUP_BOX], instance="red")
    attention.teach("cup", with_twin(scene(2), CUP_BOX), [CUP_BOX], instance="green")
    image = with_twin(scene(1, cup=CUP_ELSEWHERE), OTHER_BOX)
    attention.set_task({"cup": 2.0})
    assert {one.instance: on(one, OTHER_BOX) for one in attention.look(image).detections} == {
        "red": False,
        "green": True,
    }
    attention.set_task({"cup:green": 2.0})
    streamed = [attention.step(image, n / 30).detections for n in range(30)]
    for finds in (attention.look(image).detections, streamed[-1], attention.where_is("cup:green")):
        assert [(one.label, one.instance, on(one, OTHER_BOX)) for one in finds] == [("cup", "green", True)]
    assert [on(one, CUP_ELSEWHERE) for one in attention.where_is("cup:red")] == [True]  # it was seen all the same
    with pytest.raises(AttentionError, match="no instance 'blue'"):
        attention.set_task({"cup:blue": 2.0})


def test_the_paper_s_model_cannot_insist():
    (attention := Attention("paper")).teach("cup", scene(0, cup=CUP_BOX), [CUP_BOX], instance="red")
    with pytest.raises(AttentionError, match="does not tell instances apart"):
        attention.set_task({"cup:red": 2.0})


def test_evidence_is_gathered_and_comes_back_only_in_a_stable_frame(memory, tmp_path, caplog):
    def started(**options):
        (attention := Attention("lite", tmp_path / "memory", **options)).set_task({"cup": 2.0})
        return attention

    shutil.copytree(memory, tmp_path / "memory")
    sweep(first := started(stable_frame="map"), picture := wall(0.5), [*range(12), -50])  # and nothing is saved by hand
    (cup,) = first.where_is("cup")
    assert (cup.sightings > 5, cup.best_score >= cup.score, cup.first_seen_ns < cup.last_seen_ns) == (True,) * 3
    assert (cup.position[:3], cup.spread < 0.03) == (pytest.approx((2, 0.5, 0), abs=0.05), True)
    assert (cup.size.x, cup.size.z) == pytest.approx((0.19, 0.24), abs=0.05)
    assert cup.thumbnail[..., 2].mean() > cup.thumbnail[..., 0].mean()

    assert started().where_is() == started(stable_frame="odom").where_is() == []
    (back,) = (second := started(stable_frame="map")).where_is()
    assert (back.restored, back.id, back.sightings, back.thumbnail_jpeg) == (
        True,
        cup.id,
        cup.sightings,
        cup.thumbnail_jpeg,
    )
    assert [one.id for one in sweep(second, picture).detections] == [cup.id]
    assert [(one.restored, one.sightings > cup.sightings) for one in second.where_is()] == [(False, True)]

    sweep(third := started(stable_frame="map"), wall(), [10] * 40)  # it has gone meanwhile
    assert third.where_is() == started(stable_frame="map").where_is() == []

    (file := tmp_path / "memory/map.db").write_text("cut off")
    sweep(fourth := started(stable_frame="map"), picture)
    assert ("map.db cannot be read" in caplog.text, file.with_suffix(".db.damaged").read_text()) == (True, "cut off")
    assert len(Store(tmp_path / "memory").map.read("", "map")) == 1
    fourth.forget("cup")
    assert Store(tmp_path / "memory").map.read("", "map") == []
