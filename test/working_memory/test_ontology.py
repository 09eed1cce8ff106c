"""Symbolic memory: the ontology, the task graph and relevance."""

import math

import pytest
from scenes import CUP_BOX, CUP_ELSEWHERE, PLATE_BOX, PLATE_ELSEWHERE, attention_command, on, scene

from attention_nodes import Attention, AttentionError, Code, Keyword, Outcome, Role

MAN_CATCHING = [Keyword("man", role=Role.SUBJECT), Keyword("catch", role="action")]
TAUGHT_SCENE, NEW_SCENE = scene(0, CUP_BOX, PLATE_BOX), scene(1, CUP_ELSEWHERE, PLATE_ELSEWHERE)


def explain(entity, keywords, **options):
    return Attention("lite", **options).explain(entity, keywords)


def knowing(cup_as, plate_as, **options):
    """The generated cup and plate, taught under other names."""
    attention = Attention("lite", **options)
    attention.teach(cup_as, TAUGHT_SCENE, [CUP_BOX])
    attention.teach(plate_as, TAUGHT_SCENE, [PLATE_BOX])
    return attention


def found(attention):
    return [one.label for one in attention.look(NEW_SCENE).detections]


@pytest.fixture
def written(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "mine.yaml").write_text(text, encoding=encoding)
        return tmp_path / "mine.yaml"

    return write


def test_what_is_the_man_catching():
    assert [explain(name, MAN_CATCHING).relevant for name in ("hand", "pen", "car")] == [True, True, False]
    graph = {(step.source, step.relation, step.target) for step in explain("pen", MAN_CATCHING).task_graph}
    assert graph >= {
        ("man", "is a", "human"),
        ("catch", "is a", "hand-related action"),
        ("hand-related action", "related", "hand"),
        ("hand-related action", "related", "hand-related object"),
    }
    attention = knowing("pen", "car")
    attention.set_task(MAN_CATCHING)
    assert found(attention) == ["pen"]


def test_in_a_search_for_a_hand_a_finger_outranks_a_man_and_a_pen_a_leaf():
    finger, man, pen, leaf = (explain(name, {"hand": 2.0}).relevance for name in ("finger", "man", "pen", "leaf"))
    assert finger > man > 0
    assert pen > leaf > 0


def test_relevance_is_equation_1_along_the_best_path(written):
    ontology = written("""
        decay: 0.9
        granularity: {related: 0.8, contains: 0.7}
        objects:
          desk: {probability: 0.4, related: {lamp: 0.15, bulb: 0.01}}
          lamp: {probability: 0.2, contains: {bulb: 0.09}}
          bulb: {probability: 0.1}
    """)
    explanation = explain("bulb", {"desk": 5.0}, ontology=ontology)
    assert [step.target for step in explanation.steps] == ["lamp", "bulb"]
    assert explanation.relevance == pytest.approx(5 * (0.8 * 0.15 / 0.2 * 0.9) * (0.7 * 0.09 / 0.1 * 0.9))
    factors = [step.granularity * step.conditional * step.decay for step in explanation.steps]
    assert explanation.relevance == pytest.approx(5 * math.prod(factors))
    assert explain("lamp", {"bulb": 5.0}, ontology=ontology).steps[0].relation == "part of"


def test_the_property_check_rejects_what_the_path_alone_would_accept():
    horse = explain("rocking horse", MAN_CATCHING)
    assert horse.steps[-1].relevance > 1
    assert (horse.relevant, horse.reason) == (False, "its size is large, and 'hand-related object' requires small")
    assert explain("ball", MAN_CATCHING).relevant
    assert explain("rocking horse", {"toy": 2.0}).relevant


def test_truth_tables(written):
    ontology = written("""
        objects:
          red:
          round:
          cherry: {is a: [red, round]}
          brick: {is a: red}
          marble: {is a: round}
          both: {all of: [red, round]}
          either: {any of: [red, round]}
          mostly: {truth table: [{when: [red, round], probability: 0.9}, {when: red, probability: 0.2}]}
    """)

    def members(group):
        return [one for one in ("cherry", "brick", "marble") if explain(one, {group: 2.0}, ontology=ontology).relevant]

    assert (members("both"), members("either"), members("mostly")) == (
        ["cherry"],
        ["cherry", "brick", "marble"],
        ["cherry"],
    )
    assert explain("brick", {"mostly": 2.0}, ontology=ontology).steps[-1].conditional == pytest.approx(0.2)


def test_a_task_for_a_class_finds_its_members_also_those_taught_later():
    attention = Attention("lite")
    attention.teach("my striped thing", TAUGHT_SCENE, [CUP_BOX], parent="mug")
    attention.set_task({"drinking vessel": 1.0})  # mug is a cup, and any cup is a drinking vessel
    assert found(attention) == ["my striped thing"]
    attention.teach("coaster", TAUGHT_SCENE, [PLATE_BOX], parent="bottle")
    assert sorted(found(attention)) == ["coaster", "my striped thing"]

    attention.teach("coaster", TAUGHT_SCENE, [PLATE_BOX], parent="a new class")
    attention.set_task({"a new class": 2.0})
    assert found(attention) == ["coaster"]


@pytest.mark.parametrize("relevance", [2.0, 50.0])
@pytest.mark.parametrize(("sought", "other"), [("cup", "plate"), ("mug", "cup"), ("human", "ball"), ("cup", "table")])
def test_siblings_classes_and_neighbours_are_never_reported(sought, other, relevance):
    attention = knowing(sought, other)
    attention.set_task({sought: relevance})
    assert found(attention) == [sought]


def test_a_whole_is_a_cue_to_its_part():
    attention = knowing("door handle", "door")
    attention.set_task({"door handle": 4.0})
    glance = attention.look(NEW_SCENE)
    assert next(one.outcome for one in glance.fixations if on(one, PLATE_ELSEWHERE)) is Outcome.CUE
    assert glance.relevance[345 // 8, 130 // 8] > 1  # beside the door, not on it


@pytest.mark.parametrize(
    ("keywords", "words", "code"),
    [
        ({"car": 2.0, "cup": 2.0}, "'car' is not a taught object, and nothing taught answers it", Code.UNKNOWN_OBJECT),
        ([Keyword("sit", role="action")], "nothing taught answers it", Code.UNKNOWN_OBJECT),
        ([Keyword("cup", role="action")], "among the objects, not the actions", Code.INVALID_REQUEST),
        ([Keyword("cup", role="verb")], "give object, subject or action", Code.INVALID_REQUEST),
        ([Keyword("cup", instance="blue")], "no instance 'blue'", Code.UNKNOWN_OBJECT),
    ],
)
def test_a_task_that_cannot_be_met_is_refused(lite, keywords, words, code):
    with pytest.raises(AttentionError, match=words) as raised:
        lite.set_task(keywords)
    assert raised.value.code is code


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_extends_the_starter_and_names_stay_text(written, encoding):
    ontology = written(
        "objects:\r\n  no: {is a: cup}\r\n  007: {is a: no}\r\n  cup: {includes: café}\r\n  café:\r\n", encoding
    )
    assert all(explain(name, {"tableware": 2.0}, ontology=ontology).relevant for name in ("007", "café", "plate"))
    with pytest.raises(AttentionError, match="'007' is not"):
        explain("007", {"tableware": 2.0})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("objects: {jug: {is a: vessle}}", "entity 'jug': it refers to 'vessle'"),
        ("objects: {jug: {kind of: cup}}", "entity 'jug': it has the key 'kind of'"),
        ("objects: {jug: {probability: 1.5}}", "entity 'jug': its probability is '1.5'"),
        ("objects: {jug: {probability: 0.01, related: {table: 0.1}}}", "entity 'jug': its co-occurrence with 'table'"),
        ("objects: {tableware: {is a: mug}}", "entity 'tableware'.*circle"),
        ("objects: {jug: {similar: man}}", "entity 'jug'.*only `related` joins"),
        ("objects: {cup: {contains: table}}", "entity 'cup': it already has `related: table`"),
        ("actions: {cup: }", "entity 'cup': it is already among the objects"),
        ("objects: {jug: {truth table: [{when: cup}]}}", "entity 'jug': a row's probability"),
        ("objects: {jug: {all of: []}}", "entity 'jug'.*names no entity"),
        ("objects: {jug: {is a: [[cup]]}}", "entity 'jug'.*not a name"),
        ("objects:\n  jug:\n  jug:", "'jug' is given twice, again on line 3"),
        ("objects: [jug]", "objects is .*pairs"),
        ("things: {jug: }", "the key 'things'"),
        ("granularity: {part of: 0.99}", "`contains` must be above that of `part of`"),
        ("objects: {jug", "cannot be read as YAML"),
    ],
)
def test_a_faulty_file_is_refused_with_the_entity_and_the_reason(written, text, words):
    with pytest.raises(AttentionError, match=f"mine.yaml.*{words}"):
        Attention("lite", ontology=written(text))


def test_the_command_prints_the_path_and_each_factor():
    lines = attention_command("explain", "key", "--subject", "man", "--action", "catch=3").stdout.splitlines()
    assert lines[0].startswith("key is relevant")
    assert lines[1:3] == [
        "  catch [is a] hand-related action",
        "    3.00 x granularity 0.98 x conditional 1.00 x decay 0.98 = 2.88",
    ]
    assert lines[-2] == "  hand-related object [includes] key"
