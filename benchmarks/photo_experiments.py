"""The paper's experiments on photographs: Figures 9, 14 and 15, and Tables 1 and 2."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from intervals import print_table, stated
from photographs import taught

from attention_nodes import Attention, Glance
from attention_nodes.core.geometry import side
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.peaks import local_maxima
from attention_nodes.io.datasets.labelled import Labelled
from attention_nodes.io.datasets.labels import read_examples
from attention_nodes.models.paper.channels import UNBIASED, Channels
from attention_nodes.models.paper.learner import ViewLearner, feature_weights
from attention_nodes.review.picture_scores import MOST_FIXATIONS, fixations_needed, is_on

_SMALL_SIDE = 48  # three cells of the salience map


def _look(attention: Attention, task: dict[str, float], image: Array) -> Glance:
    attention.set_task(task)
    return attention.look(image, MOST_FIXATIONS)


def _target_salience(glance: Glance, trial: Labelled, image: Array) -> float:
    """As a share of the highest in the image."""
    salience = cv2.resize(glance.salience, image.shape[1::-1])
    boxes = np.maximum(trial.boxes, 0).astype(int)
    return max(float(salience[y : y + h + 1, x : x + w + 1].max()) for x, y, w, h in boxes) / float(salience.max())


def biasing(folders: Sequence[Path]) -> None:
    by_set, counts, saliences = [], defaultdict(list), defaultdict(list)
    for folder in folders:
        general, one_shot, trials = (
            taught(folder, "paper", 5),
            taught(folder, "paper", 1),
            read_examples(folder / "scenes.json"),
        )
        for trial in trials:
            image, task, exact = trial.picture.read(), {trial.name: 2.0}, Attention("paper")
            exact.teach(trial.name, image, trial.boxes)
            glances = {
                "unbiased": _look(general, {}, image),
                "learned instance": _look(one_shot, task, image),
                "general object": _look(general, task, image),
                "exact instance": _look(exact, task, image),
            }
            for mode, glance in glances.items():
                counts[mode].append(fixations_needed(glance.fixations, trial.boxes, image))
                saliences[mode].append(_target_salience(glance, trial, image))
        by_set.append((folder.name, counts["unbiased"][-len(trials) :], counts["general object"][-len(trials) :]))
    by_set.append(("all", counts["unbiased"], counts["general object"]))
    rows = [[name, len(a), stated(a), stated(b), stated(a, b), stated(np.divide(a, b))] for name, a, b in by_set]
    print_table("Figure 9", ["Set", "Trials", "Unbiased", "Biased", "Ratio of means", "Mean of ratios"], rows)
    before = counts.pop("unbiased")
    rows = [
        [mode, stated(saliences[mode], saliences["unbiased"]), stated(before, after), stated(np.divide(before, after))]
        for mode, after in counts.items()
    ]
    print_table("Tables 1 and 2", ["Biased for", "Salience", "Ratio of means", "Mean of ratios"], rows)


def causes(folders: Sequence[Path]) -> None:
    """Other readings of the gain rule. The salience map's peaks are visited in order, without the rest of the loop."""
    learner, counts, small = ViewLearner(), defaultdict(list), []
    for folder in folders:
        samples = defaultdict(list)
        for example in read_examples(folder / "teach.json", 5):
            samples[example.name].append(learner.sample(example.picture.read(), example.boxes, None, ()))
        names = list(samples)
        for trial in read_examples(folder / "scenes.json"):
            image, own = trial.picture.read(), samples[trial.name]
            raw, channels = [views for sample in own for views in sample.for_model[0]], Channels(Pyramid(image))
            other = samples[names[names.index(trial.name) - 1]]
            readings = {
                "unbiased": UNBIASED,
                "gains from the maps after competition (as shipped)": learner.gains([one.for_gains for one in own]),
                "gains from the raw maps, in 8-bit units": feature_weights(raw),
                "gains from the raw maps, in units of 0 to 1": feature_weights([views / 255 for views in raw]),
                "another object's gains": learner.gains([one.for_gains for one in other]),
            }
            for reading, gains in readings.items():
                salience = channels.salience(gains)
                points = (
                    np.column_stack(local_maxima(salience, salience > 0, MOST_FIXATIONS)[::-1]) + 0.5
                ) * channels.cell
                hits = [is_on(x, y, trial.boxes, image) for x, y in points]
                counts[reading].append(hits.index(True) + 1 if any(hits) else MOST_FIXATIONS + 1)
            small.append(max(map(side, trial.boxes)) < _SMALL_SIDE)
    before, is_small = np.array(counts.pop("unbiased")), np.array(small)
    parts = (is_small | True, is_small, ~is_small)
    rows = [
        [
            reading,
            *(stated(before[part], np.array(after)[part]) if part.any() else "" for part in parts),
            stated(before / after),
        ]
        for reading, after in counts.items()
    ]
    sizes = [f"Under {_SMALL_SIDE} px ({is_small.sum()})", f"Larger ({(~is_small).sum()})"]
    print_table("Causes of the gap", ["Reading", "Ratio of means", *sizes, "Mean of ratios"], rows)


def two_targets_and_recognition(folders: Sequence[Path]) -> None:
    both, errors = [], []
    for folder in folders:
        attention = taught(folder, "paper", 5)
        said: Counter[tuple[str, str]] = Counter()
        for picture, group in itertools.groupby(read_examples(folder / "scenes.json"), lambda one: one.picture):
            image, present = picture.read(), list(group)
            free = _look(attention, {}, image)
            for fixation in free.fixations:
                truth = next(
                    (one.name for one in present if is_on(fixation.x, fixation.y, one.boxes, image)), "background"
                )
                said[truth, fixation.label] += 1
            if len(present) > 1:
                biased = _look(attention, {present[0].name: 3.0, present[1].name: 1.5}, image)
                both.append(
                    [
                        max(fixations_needed(g.fixations, one.boxes, image) for one in present[:2])
                        for g in (free, biased)
                    ]
                )
        errors.append([folder.name, *_recognition_errors(said, [one.name for one in attention.list_objects()])])
    if both:
        before, after = np.transpose(both)
        row = [len(both), stated(before), stated(after), stated(before, after), stated(before / after)]
        print_table(
            "Figure 14: two targets", ["Scenes", "Unbiased", "Biased", "Ratio of means", "Mean of ratios"], [row]
        )
    print_table(
        "Figure 15", ["Set", "False positives", "False negatives", "Of those, unknown", "Commonest confusion"], errors
    )


def _recognition_errors(said: Counter[tuple[str, str]], names: Sequence[str]) -> list[str]:
    """Means over the objects that were fixated."""
    rates = []
    for name in names:
        on_it = sum(count for (truth, _), count in said.items() if truth == name)
        wrongly = sum(count for (truth, label), count in said.items() if label == name != truth)
        if on_it:
            rates.append((wrongly / max(said.total() - on_it, 1), 1 - said[name, name] / on_it))
    missed = Counter({(truth, label): n for (truth, label), n in said.items() if truth in names and label != truth})
    unknown = sum(count for (_, label), count in missed.items() if label == "unknown") / max(missed.total(), 1)
    confusions = (f"{truth} as {label}" for (truth, label), _ in missed.most_common() if label != "unknown")
    return [*(f"{rate:.1%}" for rate in np.mean(rates, axis=0)), f"{unknown:.0%}", next(confusions, "none")]
