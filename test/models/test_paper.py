"""The `paper` profile."""

import math

import cv2
import numpy as np
import pytest
from scenes import CUP_BOX, CUP_ELSEWHERE, PLATE_ELSEWHERE, on, scene, teach_both
from search_arrays import SEARCHES, display, model_fixations, taught_on

from attention_nodes import Attention, Keyword
from attention_nodes.core.geometry import overlaps
from attention_nodes.core.images import Pyramid
from attention_nodes.models.paper.channels import Channels
from attention_nodes.models.paper.competition import competed
from attention_nodes.models.paper.feature_maps import TYPES, feature_maps
from attention_nodes.models.paper.hierarchy import Node, best_match, good_matches, merged
from attention_nodes.models.paper.learner import feature_weights

RED, GREEN, BLUE = (0, 0, 230), (0, 200, 0), (230, 60, 0)


def discs(**places):
    """Discs of the named colours on grey, with their boxes."""
    image = np.full((480, 640, 3), 90, np.uint8)
    for colour, point in places.items():
        cv2.circle(image, point, 30, {"red": RED, "green": GREEN, "blue": BLUE}[colour], -1)
    return image, {colour: (x - 30, y - 30, 60, 60) for colour, (x, y) in places.items()}


def by_type(image):
    return dict(zip(TYPES, feature_maps(Pyramid(image)).reshape(30, 7, 6, 40).max(axis=(0, 2, 3)), strict=True))


def test_there_are_42_maps_at_level_4_and_a_flat_colour_excites_none():
    maps = feature_maps(Pyramid(np.full((480, 640, 3), RED, np.uint8)))
    assert maps.shape == (30, 42, 40)
    assert maps.max() < 0.01


@pytest.mark.parametrize(("angle", "end"), [("0", (70, 0)), ("45", (50, -50)), ("90", (0, 70)), ("135", (50, 50))])
def test_a_grey_line_excites_its_own_orientation_and_no_colour(angle, end):
    image = cv2.line(
        np.zeros((480, 640, 3), np.uint8), np.subtract((320, 240), end), np.add((320, 240), end), (255,) * 3, 5
    )
    responses = by_type(image)
    assert max(TYPES[3:], key=responses.get) == angle
    assert responses["red/green"] + responses["blue/yellow"] < 0.01


@pytest.mark.parametrize(
    ("colour", "opponent"), [("red", "red/green"), ("green", "red/green"), ("blue", "blue/yellow")]
)
def test_a_colour_excites_its_opponent_pair(colour, opponent):
    assert max(TYPES[1:3], key=by_type(discs(**{colour: (320, 240)})[0]).get) == opponent


def test_competition_raises_a_lone_peak_and_lowers_many():
    maps = np.zeros((30, 2, 40), np.float32)
    maps[14:17, 0, 19:22] = 1
    maps[:, 1] = (np.indices((30, 40)) % 6 < 3).all(axis=0)
    lone, many = competed(maps).max(axis=(0, 2))
    assert lone > 1.2 > 0.8 > many


def test_merging_gives_the_moments_of_the_mixture():
    random = np.random.default_rng(0)
    groups = [random.normal(mean, spread, (500, 3)) for mean, spread in ((0, 1), (5, 2), (9, 0.5))]
    whole = merged([Node(group.mean(axis=0), group.var(axis=0)) for group in groups])
    assert whole.mean == pytest.approx(np.vstack(groups).mean(axis=0))
    assert whole.variance == pytest.approx(np.vstack(groups).var(axis=0))


def test_a_gain_is_the_mean_over_one_plus_the_deviation():
    views = np.full((2, 1, 42), 6.0)
    views[:, 0, 1] = (4, 8)
    assert feature_weights(views)[:2] == pytest.approx([6, 2], abs=1e-4)


def test_a_parent_channel_is_promoted_by_its_strongest_child():
    channels = Channels(Pyramid(discs(red=(150, 240), blue=(480, 240))[0]))
    for strong_map, column in ((8, 150 // 16), (14, 480 // 16)):  # one scale of red/green, or of blue/yellow
        gains = np.full(42, 0.2)
        gains[strong_map] = 1
        salience = channels.salience(gains)
        assert abs(salience.max(axis=0).argmax() - column) <= 1
        assert salience[:, 39 - column].max() < 0.3


def node(mean, variance=1.0, name=""):
    return Node(np.array([mean], float), np.array([variance]), name=name)


def test_twice_the_runner_up_is_unique_and_less_keeps_all_above_the_mean():
    a, b, c = node(0), node(0), node(0)
    assert list(good_matches({a: -5000, b: -5000 - math.log(2.1), c: -6000})) == [a]
    assert list(good_matches({a: -5000, b: -5000 - math.log(1.9), c: -6000})) == [a, b]


def test_the_descent_prunes_and_resolves_ambiguity():
    black, white = node(0, name="black"), node(10, name="white")
    grey = merged([black, white], "grey")
    root = merged([grey, node(40, name="far")])
    assert best_match(root, np.array([5.0]))[0] is grey  # the paper's example of a parent that beats its children
    assert best_match(root, np.array([0.5]))[0] is black

    # The two objects are about equally likely, and the likelier has no view that fits.
    exact = node(3, 0.01, "b")
    rival = merged([node(0.5, 0.01, "a"), node(5.5, 0.01, "a")], "a")
    root = merged([rival, merged([exact, node(-2, 0.01, "b")], "b"), node(40, name="far")])
    assert best_match(root, np.array([3.0]))[0] is exact


def mean_fixations(search, side, biased=False):
    random = np.random.default_rng(side)
    attention = taught_on([display(*SEARCHES[search], 4, random) for _ in range(3)])
    attention.set_task({"target": 2.0} if biased else {})
    return np.mean([model_fixations(attention, display(*SEARCHES[search], side, random)) for _ in range(20)])


@pytest.mark.parametrize("search", ["colour", "orientation"])
@pytest.mark.parametrize("side", [2, 4, 6])
def test_one_feature_pops_out(search, side):
    assert mean_fixations(search, side) <= 1.5


def test_conjunction_search_is_serial_and_biasing_helps():
    few, many = mean_fixations("conjunction", 3), mean_fixations("conjunction", 6)
    assert many > 2 * few
    assert 2 < mean_fixations("conjunction", 6, biased=True) < many


def test_a_barred_circle_is_easier_than_a_plain_one():
    assert mean_fixations("circle among barred circles", 5) > 2 * mean_fixations("barred circle among circles", 5)


def test_a_fixation_covers_the_proto_object():
    image = cv2.rectangle(np.full((480, 640, 3), 90, np.uint8), (200, 200, 130, 40), RED, -1)
    assert overlaps(Attention("paper").look(image).fixations[0].box, (200, 200, 130, 40)) > 0.5


@pytest.fixture
def knows_discs():
    attention = Attention("paper")
    for shift in (0, 7):
        image, boxes = discs(red=(150 + shift, 150), blue=(450, 330 + shift))
        for colour, box in boxes.items():
            attention.teach(colour, image, [box], parent="disc")
    return attention


def test_recognition_names_what_was_taught_and_nothing_else(knows_discs):
    image, boxes = discs(red=(480, 120), blue=(130, 350))
    cv2.line(image, (300, 100), (300, 400), (255, 255, 255), 8)
    fixations = knows_discs.look(image, 8).fixations
    for colour, box in boxes.items():
        assert next(one.label for one in fixations if on(one, box)) == colour
    assert {one.label for one in fixations if abs(one.x - 300) < 20} == {"unknown"}


@pytest.mark.parametrize("order", [("red", "blue"), ("blue", "red")])
def test_targets_are_sought_in_order_on_stills_and_streams(knows_discs, order):
    image, _ = discs(red=(480, 120), blue=(130, 350))
    knows_discs.set_task(dict(zip(order, (3.0, 1.5), strict=True)))
    assert tuple(one.label for one in knows_discs.look(image, 2).fixations) == order
    glances = [knows_discs.step(image, n / 30) for n in range(12)]
    assert glances[0].fixations[0].label == order[0]
    assert tuple(found.label for found in glances[-1].detections) == order


def test_one_found_by_accident_is_recorded_and_the_search_goes_on(knows_discs):
    knows_discs.set_task({"red": 5.0, "blue": 1.1})
    first = knows_discs.step(discs(blue=(130, 350))[0], 0.0)  # this frame is biased for red alone
    assert first.fixations[0].label == "blue"
    later = [knows_discs.step(discs(red=(480, 120), blue=(130, 350))[0], n / 30) for n in range(1, 8)]
    assert [found.label for found in later[-1].detections] == ["red", "blue"]


def test_biasing_finds_an_object_in_clutter_sooner():
    attention, images = teach_both(Attention("paper")), [scene(n, CUP_ELSEWHERE, PLATE_ELSEWHERE) for n in range(1, 9)]

    def total():
        scanpaths = (attention.look(image).fixations for image in images)
        return sum(next((n for n, one in enumerate(path) if on(one, PLATE_ELSEWHERE)), 20) for path in scanpaths)

    unbiased = total()
    attention.set_task({"plate": 2.0})
    assert total() < unbiased


@pytest.mark.parametrize("profile", ["paper", "lite", "deep"])
def test_a_search_can_be_biased_for_one_instance(profile):
    attention = Attention(profile)
    for colour in ("red", "blue"):
        image, boxes = discs(**{colour: (200, 200)})
        attention.teach("ball", image, [boxes[colour]], instance=colour)
    image, boxes = discs(red=(480, 120), blue=(130, 350))
    for colour, box in boxes.items():
        attention.set_task([Keyword("ball", instance=colour)])
        assert on(attention.look(image, 1).fixations[0], box)


@pytest.mark.parametrize("shape", [(16, 16, 3), (17, 2001, 3), (121, 163, 1), (2000, 3000, 3)])
def test_any_shape(shape):
    attention, image = Attention("paper"), np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    attention.teach("noise", image, boxes=[(0, 0, shape[1], shape[0]), (13, 13, 50, 2)])
    attention.teach("cup", scene(0, cup=CUP_BOX), boxes=[CUP_BOX])
    attention.set_task({"noise": 2.0, "cup": 2.0})
    fixations = attention.look(image).fixations + attention.step(image, 0).fixations
    assert fixations
    assert all(0 <= one.x <= shape[1] and 0 <= one.y <= shape[0] for one in fixations)
