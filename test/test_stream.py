"""Streams: tracking, the budget, and the ring when the search's results are late or lost."""

import functools
import itertools
import re
from collections import deque
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import CUP_BOX, CUP_ELSEWHERE, PLATE_ELSEWHERE, on, scene, teach_both

from attention_nodes import Attention, AttentionError, Box, Outcome
from attention_nodes.biasing.stage import Biasing
from attention_nodes.core.frames import Frame
from attention_nodes.core.messages import Feedback, Gains, ObjectModels, Observation, Observations
from attention_nodes.core.optics import CameraState
from attention_nodes.core.scores import log_odds_of
from attention_nodes.core.settings import Settings
from attention_nodes.core.sources import Source
from attention_nodes.core.task import Keyword, Region, Target, Task
from attention_nodes.following.leads import Leads
from attention_nodes.following.stage import Following
from attention_nodes.io.drawing import fate
from attention_nodes.long_term.catalogue import taught_objects
from attention_nodes.long_term.store import Store
from attention_nodes.models.learned.lite_features import LiteFeatures
from attention_nodes.models.profiles import learned_profile
from attention_nodes.recognition.stage import Recognition
from attention_nodes.salience.stage import Salience
from attention_nodes.working_memory.ontology_file import load_ontology
from attention_nodes.working_memory.stage import WorkingMemory

THERE, GONE = scene(1, cup=CUP_ELSEWHERE), scene(1)
WIDE = scene(5, cup=(420, 200, 48, 60), size=(1000, 480))


def run(attention, images, start=0):
    return [attention.step(image, stamp=(start + n) / 30).detections for n, image in enumerate(images)]


def panned(n):
    """Frame n of a camera that turns 11 pixels a frame, and where the cup is in it."""
    return WIDE[:, 11 * n : 11 * n + 640], (420 - 11 * n, 200, 48, 60)


def test_an_object_is_found_when_it_comes_and_dropped_when_it_goes(taught):
    taught.set_task({"cup": 2.0})
    seen = run(taught, [GONE] * 15 + [THERE] * 15 + [GONE] * 10)
    assert not any(seen[:15])
    assert all(len(found) == 1 and on(found[0], CUP_ELSEWHERE) for found in seen[24:30])
    assert not any(seen[32:])


def test_an_object_keeps_its_id_while_it_moves_and_is_briefly_hidden(taught):
    taught.set_task({"cup": 2.0})
    boxes = [(100 + 5 * n, 200, 48, 60) for n in range(30)]
    images = [scene(1, cup=box) for box in boxes]
    seen = run(taught, [*images, GONE, GONE, GONE, images[-1], images[-1]])
    assert all(on(found[0], box) for found, box in zip(seen[8:30], boxes[8:], strict=True))
    assert seen[32] == []
    assert {found.id for frame in seen for found in frame} == {seen[-1][0].id}


def test_more_objects_than_revisits_are_all_kept(lite):
    boxes = [(40 + 150 * column, 60 + 220 * row, 48, 60) for row in range(2) for column in range(4)]
    lite.set_task({"cup": 2.0})
    last = run(lite, [scene(2, cup=boxes)] * 20)[-1]
    assert [sum(on(found, box) for found in last) for box in boxes] == [1] * 8


def test_each_fixation_says_what_became_of_it(lite):
    lite.set_task({"cup": 2.0})
    first, *_, last = (lite.step(THERE, n / 30).fixations for n in range(6))
    assert (fate(first[0]), fate(last[0]), last[0].outcome) == ("cup: unconfirmed", "", Outcome.FOUND)
    strict = teach_both(Attention("lite", threshold=1.0))
    strict.set_task({"cup": 2.0})
    assert re.fullmatch(r"too low: cup 0\.\d\d, plate 0\.\d\d", fate(strict.look(THERE).fixations[0]))
    lite.set_task({})
    assert "cup: irrelevant" in map(fate, lite.look(scene(0, cup=CUP_BOX)).fixations)


def test_a_covered_lens_ends_the_tracks(lite):
    lite.set_task({"cup": 2.0})
    seen = run(lite, [THERE] * 8 + [THERE * 0] * 3)
    assert seen[7]
    assert not seen[-1]


@pytest.mark.parametrize(("image", "stamp"), [(GONE, 0.0), (cv2.resize(GONE, (660, 500)), 9.0)])
def test_a_rewind_or_a_new_size_forgets_tracks_and_keeps_the_task(lite, image, stamp):
    lite.set_task({"cup": 2.0})
    assert run(lite, [THERE] * 8, start=100)[-1]
    assert lite.step(image, stamp).detections == []
    assert run(lite, [THERE] * 8, start=300)[-1]


def test_stamps_that_stand_still_do_not_blind_it(lite):
    lite.set_task({"cup": 2.0})
    assert [lite.step(image, 0.0) for image in [GONE] * 30 + [THERE] * 10][-1].detections


def test_a_new_task_drops_what_it_does_not_ask_for(lite):
    image = scene(1, cup=CUP_ELSEWHERE, plate=PLATE_ELSEWHERE)
    lite.set_task({"cup": 2.0, "plate": 1.5})
    cup, plate = run(lite, [image] * 30)[-1]
    lite.set_task({"plate": 2.0})
    assert (cup.label, plate.label) == ("cup", "plate")
    assert [found.id for found in run(lite, [image], start=30)[0]] == [plate.id]


def test_likely_places_are_where_the_target_was(lite):
    lite.set_task({"cup": 2.0})
    run(lite, [THERE] * 15)
    places = cv2.resize(lite.likely_places(), (640, 480))
    assert places[120, 454] > 1.5
    assert np.median(places) <= 1


def test_a_small_object_in_a_large_frame_is_reached_by_the_tiles(taught):
    box = (1500, 800, 32, 40)
    taught.set_task({"cup": 2.0})
    assert any(on(found, box) for found in run(taught, [scene(6, cup=box, size=(1920, 1080))] * 70)[-1])


@pytest.mark.parametrize(("seed", "box"), [(1, (430, 90, 16, 20)), (2, (203, 311, 16, 20))])
def test_an_object_of_one_cell_is_found_by_a_second_look(taught, seed, box):
    taught.set_task({"cup": 2.0})
    assert any(on(found, box) for found in run(taught, [scene(seed, cup=box)] * 20)[-1])


@functools.cache
def lite_knowledge(memory):
    biasing = Biasing(learned_profile(LiteFeatures()), Store(memory))
    while not biasing.step().done:
        pass
    return biasing.learned


class Ring:
    """The stages wired by hand, with `deliver` deciding which round's result arrives after each frame."""

    def __init__(self, memory, deliver=lambda n, sightings: sightings, features=None):
        profile, store = learned_profile(features or LiteFeatures()), Store(memory)
        knowledge = lite_knowledge(memory)
        self.following, self.salience = Following(profile, Settings()), Salience(profile)
        self.recognition, self.deliver = Recognition(profile), deliver
        self.memory = WorkingMemory(load_ontology(""), Settings())
        self.memory.set_objects(taught_objects(store))
        self.memory.set_task([Keyword("cup")], Region())
        self.salience.set_gains(knowledge.gains_for(self.memory.targets))
        self.following.task = self.memory.targets.current
        self.recognition.set_models(knowledge.models)

    def search(self, image, seconds, budget=Settings.budget):
        self.following.step(image, round(seconds * 1e9), "camera", CameraState())
        self.following.learn()
        request = self.following.request(Source.SEARCH)
        return request and self.salience.search(request, Settings(budget=budget))[0]

    def step(self, image, n, budget=Settings.budget):
        self.batch = self.search(image, n / 30, budget)
        if late := self.deliver(n, self.batch and self.recognition.recognise(self.batch, 0.5)):
            self.following.land(late)
            self.salience.set_feedback(self.memory.observe(late))
        return self.memory.report(self.following.followed(bool(self.batch))).detections


@pytest.mark.parametrize("delay", [0, 1, 4])
@pytest.mark.parametrize("delivered_every", [1, 3])
def test_a_late_or_lost_result_is_carried_to_the_present_while_the_camera_turns(memory, delay, delivered_every):
    queue = deque([None] * delay)

    def deliver(n, sightings):
        queue.append(sightings)
        late = queue.popleft()
        return late if n % delivered_every == 0 else None

    ring, ids = Ring(memory, deliver), set()
    for n in range(30):
        image, box = panned(n)
        detections = ring.step(image, n)
        if n >= 18:
            assert [found.box.x for found in detections] == [pytest.approx(box[0], abs=10)]
            ids.add(detections[0].id)
    assert len(ids) == 1


def test_an_object_is_held_and_let_go_while_the_search_is_silent(memory):
    ring = Ring(memory, lambda n, sightings: sightings if n < 5 else None)
    seen = [ring.step(image, n) for n, image in enumerate([THERE] * 40 + [GONE] * 2)]
    assert on(seen[39][0], CUP_ELSEWHERE)
    assert not seen[-1]


def test_bad_checks_outvote_a_track_and_good_ones_give_it_its_id_again(memory):
    def doubted(n, seen):
        if not seen or not 10 <= n < 70:
            return seen
        return replace(seen, observations=tuple(replace(one, log_odds=-20.0) for one in seen.observations))

    ring = Ring(memory, doubted)
    seen = [[found.id for found in ring.step(THERE, n)] for n in range(100)]
    assert (seen[9], seen[69], seen[-1]) == ([1], [], [1])


def test_a_crowd_of_leads_does_not_take_the_id_of_an_object_in_doubt():
    leads, task = Leads(itertools.count(1)), Task(targets=(Target("cup", 2.0, ("cup",)),))

    def observe(*sightings):
        leads.update(Observations(Source.SEARCH, frame := Frame(0, "camera", 9000, 480), 0, 0.5, sightings), task)
        return [found.id for found in leads.held(frame) if found.state == "tracking"]

    def check(score):
        return observe(Observation("cup", Box(*CUP_BOX), log_odds_of(score)))

    (before,) = [check(1.0) for _ in range(2)][-1]
    assert not [check(0.0) for _ in range(2)][-1]
    observe(*(Observation("cup", Box(300 + 100 * n, 0, 20, 20), log_odds_of(0.45)) for n in range(80)))
    assert [check(1.0) for _ in range(2)][-1] == [before]


def test_the_relevance_map_steers_guidance_and_fades(memory):
    left, right = (60, 200, 48, 60), (500, 200, 48, 60)
    image = scene(3, cup=[left, right])

    def cups_in_order(suppressed, after_s):
        frame = (ring := Ring(memory)).search(scene(3), 0, 10**6).frame
        ring.salience.set_feedback(Feedback(frame, 1, np.array([[*suppressed, 0.001]])))
        candidates = ring.search(image, after_s, 10**6).candidates[:2]
        return [box for box in (left, right) if any(on(candidate, box) for candidate in candidates)]

    assert cups_in_order(left, after_s=0.5) == [right]
    assert cups_in_order(right, after_s=0.5) == [left]
    assert cups_in_order(left, after_s=10) == [left, right]


@pytest.mark.parametrize("size", [(320, 240), (640, 480), (848, 480), (1920, 1080)])
@pytest.mark.parametrize("budget", [100_000, 180_000, 600_000])
def test_a_frame_stays_within_its_budget(memory, size, budget):
    class Counting(LiteFeatures):
        pixels = 0

        def cells(self, image):
            self.pixels += image.shape[0] * image.shape[1]
            return super().cells(image)

    ring = Ring(memory, features=(features := Counting()))
    for n in range(4):
        features.pixels = 0
        ring.step(scene(1, size=size), n, budget)
        screened = len(ring.batch.samples) * features.screening_cost
        assert (
            min(budget / 3, size[0] * size[1] / 4)
            <= features.pixels + screened
            <= budget - ring.batch.checks * features.check_cost
        )


def test_a_stream_gives_the_same_results_twice(memory):
    def results():
        attention = Attention("deep", memory)
        attention.set_task({"cup": 2.0})
        return [attention.step(panned(n)[0], n / 30).fixations for n in range(8)]

    assert results() == results()


def test_models_of_another_profile_are_refused():
    with pytest.raises(AttentionError, match="same profile"):
        Salience(learned_profile(LiteFeatures())).set_gains(Gains("deep-1", Task(), (), np.ones((1, 1))))
    with pytest.raises(AttentionError, match="same profile"):
        Recognition(learned_profile(LiteFeatures())).set_models(ObjectModels("deep-1", ()))
