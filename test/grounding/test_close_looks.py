"""What is made of the two models' answers. These stand-ins for them know a table, a cake and a knife."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import attention_nodes.attention
from attention_nodes import Attention
from attention_nodes.core.frames import Frame
from attention_nodes.core.messages import Picture
from attention_nodes.core.phrases import COLOURS
from attention_nodes.core.regions import Regions
from attention_nodes.core.survey import Survey
from attention_nodes.core.task import Task
from attention_nodes.grounding.stage import Grounding

WORDS = dict(zip(("table", "cake", "knife"), np.eye(3), strict=True))


@pytest.fixture
def found(monkeypatch, detector):  # only the real one's tokenizer is used
    """Each thing is painted in the channel of its word. The checker names the last of them that is in its crop."""

    def query(word):
        return WORDS.get(word, np.zeros(3))

    def regions(image):
        boxes = np.zeros((60, 4))
        for n in np.flatnonzero(image.any(axis=(0, 1))):
            y, x = np.nonzero(image[..., n])
            boxes[n] = x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1
        is_close = image.shape[1] < 640  # and so surer
        return Regions(boxes, np.eye(60, 3), np.full(60, -0.7 + 0.05 * is_close), np.full(60, 15.0))

    def embedding(image, box):
        x, y, width, height = map(int, box)
        shown = image[y : y + height, x : x + width].mean(axis=(0, 1)) > 25
        return np.eye(3)[np.flatnonzero(shown)[-1]]

    checker = SimpleNamespace(
        everyday=12 * np.eye(3), colours=np.zeros((len(COLOURS), 3)), embedding=embedding, query=lambda w: 12 * query(w)
    )
    own = SimpleNamespace(everyday_things=WORDS, checker=checker, regions=regions, query=query)
    monkeypatch.setattr(attention_nodes.attention, "load_detector", lambda _: own)

    def boxes_of(phrase, **things):
        image = np.zeros((480, 640, 3), np.uint8)
        for word, (x, y, width, height) in things.items():
            image[y : y + height, x : x + width, WORDS[word].argmax()] = 255
        (attention := Attention("open")).set_task({phrase: 2.0})
        return sorted((one.label, tuple(map(round, one.box))) for one in attention.look(image, 1).detections)

    return boxes_of


def test_an_alternative_is_not_taken_for_a_part_of_the_other(found):
    cake, knife = (20, 20, 200, 150), (60, 60, 100, 25)
    assert found("knife or cake", cake=cake, knife=knife) == [("knife or cake", cake), ("knife or cake", knife)]


def test_a_thing_that_the_close_looks_cut_up_keeps_its_whole_box(found):
    assert found("cake", cake=(100, 100, 440, 280)) == [("cake", (100, 100, 440, 280))]


def test_what_lies_on_a_thing_is_no_rival_to_it(found):
    assert found("table", table=(20, 20, 300, 200), cake=(80, 60, 150, 100)) == [("table", (20, 20, 300, 200))]


def test_a_check_says_less_for_a_phrase_where_the_detector_prefers_a_rival():
    boxes, zeros, own = np.array([[0, 0, 9, 9], [20, 0, 9, 9]]), np.zeros(2), np.array([WORDS["cake"]] * 2)
    rivals, checks = np.array([1.0, 4.0]), np.array([[0, 1, 0, 0]])  # the phrase's logit is 1 in both
    survey = Survey(Frame(0, "", 40, 10), np.zeros(3), boxes, own, zeros + 1, zeros, rivals, zeros, zeros)
    unrivalled, rivalled = replace(survey, checked=np.zeros(2, int), checks=checks).check_odds(*[WORDS["cake"]] * 2)
    assert rivalled < unrivalled == 1


def test_regions_are_reused_only_if_the_picture_before_has_arrived():
    looked_at = []

    def regions(image):
        looked_at.append(int(image[0, 0, 0]))
        return Regions(np.tile([1.0, 1, 20, 20], (60, 1)), np.eye(60, 3), np.full(60, -0.7), np.full(60, 15.0))

    grounding = Grounding(SimpleNamespace(everyday_things=WORDS, checker=None, regions=regions), None, False)
    for look in (0, 1, 3):
        image = np.full((48, 64, 3), look, np.uint8)
        image[24:] = 200
        picture = Picture(Frame(0, "camera", 64, 48, search_round=look), image, np.zeros((0, 0)), as_before=look > 0)
        grounding.survey(picture, Task())
    assert looked_at == [0, 3]
