"""where_to_look in a flat of boxes, whose robot has a detector."""

import json
import math

import numpy as np
import pytest
import search_flat
from simulated_flat import Robot, cup, room, standing, wall

from attention_nodes import Attention, AttentionError, Code, Ground
from attention_nodes.relevance import cells

TABLE, BED = standing("table", 4.4, 1.0, 1.0, 0.8, 0.75), standing("bed", 4.4, 3.6, 1.0, 0.8, 0.5)
ROOM, ON_THE_BED, ON_THE_TABLE = [*room(5.5, 4.5), TABLE, BED], cup(4.3, 3.5, on=0.5), cup(4.5, 1.1, on=0.75)
DAY_S = 86400


def started(blocks=ROOM, task="cup", labels=("cup", "book", "ball", "table", "bed"), **options):
    robot = Robot(Attention("lite", external_labels=labels, **options), blocks, x=1.0, y=2.3)
    robot.attention.set_task({task: 2.0})
    robot.look_round()
    return robot


def visit(robot, block):
    x, y = np.add(block.low, block.high)[:2] / 2
    robot.x, robot.y = x - 1.2, y
    return robot.look_at(x, y, block.high[2])


def chance_on(block, places):
    low, high = np.subtract(block.low, 0.15), np.add(block.high, 0.25)
    return sum(one.probability for one in places if ((low < one.position[:3]) & (one.position[:3] < high)).all())


def test_the_usual_place_comes_first_and_looking_in_vain_rules_each_out_for_a_while():
    robot = started()
    ask = robot.attention.where_to_look
    table, bed = ask()  # both have been seen, but from too far for a cup
    assert table.position == (*(pytest.approx(one, abs=0.2) for one in (4.4, 1.0, 0.75)), "map")
    assert (table.reason, table.label) == ("this table is a usual place for a cup", "cup")
    assert table.landmark in [one.id for one in robot.attention.where_is("table")]
    assert 0.8 < table.within < 1.8
    assert 1 > table.probability + bed.probability > table.probability > 3 * bed.probability

    visit(robot, TABLE)
    places = ask(with_plan=True)
    assert chance_on(TABLE, places) == 0
    assert chance_on(BED, places) > bed.probability
    plan = places.plan
    shown = [
        plan.cells[tuple(((np.array(at) - plan.origin) // plan.cell_size).astype(int)[::-1])]
        for at in ((4.4, 1), (4.4, 3.6), (2.5, 4), (-0.7, 2))
    ]
    assert shown == [Ground.SEARCHED, Ground.UNSEARCHED, Ground.OPEN, Ground.UNSEEN]
    assert [(one.x, one.y, one.heading) for one in plan.cameras] == [pytest.approx((3.2, 1.0, 0.0))]

    visit(robot, BED)
    assert ask() == ask("book") == []  # the detector would have reported a book too
    assert ask().summary.startswith("there is no 'cup' here; searched in the last 30 minutes: 2 surfaces")
    assert {one.reason for one in ask("ball")} == {"a ball may be on the floor"}
    for seconds in (3600, DAY_S):  # things get moved; and the map's clock passes over a day
        robot.stamp += seconds
        robot.look(math.pi)
        assert chance_on(TABLE, ask()) > 0.5
        visit(robot, TABLE)


def test_a_look_counts_only_while_the_detector_answers():
    robot = started()
    robot.stamp += 10
    robot.x, robot.y = 3.2, 1.0
    robot.look(0.0, -0.43, detections=None)
    assert chance_on(TABLE, robot.attention.where_to_look()) > 0.5


def test_what_is_hidden_is_not_seen_until_it_is_looked_at_from_another_side():
    table, screen = standing("table", 3.6, 2.3, 1.2, 1.4, 0.75), standing("", 3.5, 2.3, 0.05, 0.7, 0.7, on=0.75)
    robot = started([*room(5.5, 4.5), table, screen, cup(3.9, 2.3, on=0.75)])
    robot.x = 2.3
    for pan in (0.4, -0.4, 0.0, 0.0, 0.0):
        assert robot.look(pan, -0.45).detections == []
    place = robot.attention.where_to_look()[0]
    assert place.position.x > 3.5
    assert place.reason.endswith("this part of it was hidden")
    robot.x, robot.y = 4.3, 0.9
    assert robot.look_at(*place.position[:3]).detections
    assert robot.attention.where_to_look()[0].reason == "a cup is in view"


def test_with_no_landmark_it_offers_unseen_space_and_then_the_floor():
    robot = started([*room(8.0, 4.5), wall((3.0, 0.0), (3.0, 3.0))])
    best, *others = robot.attention.where_to_look()
    assert (best.reason, best.position.x > 3) == ("nothing has been seen beyond here", True)
    assert "a cup may be on the floor" in {one.reason for one in others}


def test_it_goes_first_to_where_the_thing_was_and_trusts_that_less_as_time_passes():
    robot = started([*ROOM, ON_THE_BED])
    visit(robot, BED)
    chances = []
    for hours, words in ((0.1, "6 minutes"), (20, "20 hours")):
        robot.stamp += hours * 3600
        robot.look(math.pi)
        place = robot.attention.where_to_look()[0]
        assert place.position[:2] == pytest.approx((4.3, 3.5), abs=0.1)
        assert place.reason == f"a cup was seen here {words} ago"
        chances.append(place.probability)
    assert chances[0] > 0.9 > 0.8 > chances[1]


def test_a_thing_that_has_left_its_place_may_be_where_it_was_not_before():
    robot = started([*ROOM, ON_THE_BED])
    visit(robot, TABLE)
    visit(robot, BED)
    robot.blocks = [*ROOM, ON_THE_TABLE]
    visit(robot, BED)
    assert chance_on(TABLE, robot.attention.where_to_look()) > 0.5


def test_habits_are_learned_kept_with_the_map_listed_and_cleared(tmp_path):
    robot = started(memory=tmp_path, stable_frame="map")
    for thing, furniture in (
        [(ON_THE_BED, BED)] * 2 + [(ON_THE_TABLE, TABLE), (cup(4.6, 3.8, on=0.5), BED)] + [(ON_THE_BED, BED)]
    ):
        robot.blocks, robot.stamp = [*ROOM, thing], robot.stamp + DAY_S
        assert visit(robot, furniture).detections
        assert visit(robot, furniture).detections  # the same find
    robot.stamp += 9 * DAY_S
    robot.x, robot.y = 1.0, 2.3
    robot.look(math.pi)
    assert robot.attention.where_to_look()[0].reason == "a cup was found on this bed 4 times in 5"
    robot.attention.save()

    def habits(attention):
        return [(one.label, one.where, one.finds, one.total) for one in attention.list_habits()]

    def restarted():
        return Attention("lite", tmp_path, external_labels=["cup", "table", "bed"], stable_frame="map")

    assert (
        habits(robot.attention)
        == habits(again := restarted())
        == [("cup", "on this bed", 4, 5), ("cup", "on this table", 1, 5)]
    )
    assert chance_on(BED, places := again.where_to_look("cup")) > chance_on(TABLE, places) > 0  # with no frame yet
    assert again.clear_habits("cup") == 5
    assert habits(again) == habits(restarted()) == []
    assert again.where_is("cup")


def test_a_phrase_and_the_user_s_ontology_say_where_to_look(tmp_path):
    (file := tmp_path / "mine.yaml").write_text(
        "found on: {Book: [cot]}\nsame as: {bed: cot}\nmetres across: {book: 0.16}"
    )
    ask = started(ontology=file).attention.where_to_look
    assert chance_on(BED, ask("book")) > 0.5 < chance_on(BED, ask("the cup on the bed"))
    assert ask("book")[0].within > ask("the cup on the bed")[0].within + 0.3
    assert {one.label for one in ask({"cup": 2.0, "book": 2.0})} == {"cup", "book"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("found on: {cup: {table: 2}}", "give a list of places"),
        ("metres across: {cup: '0,1'}", "`metres across` of 'cup'"),
    ],
)
def test_bad_places_in_an_ontology_are_refused(tmp_path, text, words):
    (file := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(AttentionError, match=words):
        Attention("lite", ontology=file)


def test_what_cannot_be_answered_is_refused_with_the_cause():
    attention = Attention("lite", external_labels=["cup"])
    for keywords, words, code in (
        (None, "no task", Code.INVALID_REQUEST),
        ("cupp", "did you mean", Code.UNKNOWN_OBJECT),
        ("cup", "no frame", Code.NO_CAMERA),
    ):
        with pytest.raises(AttentionError, match=words) as refusal:
            attention.where_to_look(keywords)
        assert refusal.value.code is code
    attention.step(np.zeros((48, 64, 3), np.uint8), 0.0)
    with pytest.raises(AttentionError, match="not calibrated"):
        attention.where_to_look("cup")


def test_the_gaze_and_the_relevance_map_point_at_the_best_place():
    robot = started()
    glance = robot.look(-0.1, -0.2)  # the table is to the right, and the bed to the left
    left, right = np.hsplit(glance.relevance, 2)
    assert right.max() > 1.2 > left.max() > 1
    robot.attention.set_task({"cup": 3.0})
    aims = [robot.look(2.0).gaze_target for _ in range(3)]
    assert aims[-1][:3] == pytest.approx((4.4, 1.0, 0.75), abs=0.3)


def test_a_thing_in_the_place_of_another_does_not_take_its_entry():
    robot = started([*ROOM, ON_THE_TABLE])
    (first,) = visit(robot, TABLE).detections
    robot.look(math.pi)
    robot.blocks = [*ROOM, ON_THE_TABLE._replace(label="book")]
    visit(robot, TABLE)
    assert [one.id != first.id for one in robot.attention.where_is("book")] == [True]
    assert [one for one in robot.attention.where_to_look() if one.landmark == first.id] == []
    assert robot.attention.clear_remembered(first.id) == 1
    assert robot.attention.where_is("cup") == []


def test_the_cells_are_bounded_and_the_latest_stay(monkeypatch):
    monkeypatch.setattr(cells, "_MOST_CELLS", 1000)
    own = cells.Cells()
    for step in range(0, 700, 4):  # further than the grid is wide
        cubes = np.array([(step, across, 0) for across in range(100)])
        own.put(points := (cubes + 0.5) * cells.CELL_M, np.full(100, cells.Kind.LEVEL), step)
        assert np.allclose(own.points[own.at(cubes)], points)
    assert 800 <= len(own.all()) < 1000
    assert not own.at(np.subtract(cubes, (512, 0, 0))).any()


def test_the_example_finds_the_cup_and_then_rules_it_out(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["search_flat.py"])
    assert search_flat.main() == 0
    lines = capsys.readouterr().out.splitlines()
    goals = [json.loads(line.partition(":")[2]) for line in lines if "Nav2 goal" in line]
    assert 3 < len(goals) < 20
    assert {one["pose"]["header"]["frame_id"] for one in goals} == {"map"}
    assert lines[-1].startswith("there is no 'cup' here")
