"""From the detector's regions to a survey: calibrated, with colours and depths."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.messages import Picture
from attention_nodes.core.regions import Regions
from attention_nodes.core.survey import Survey
from attention_nodes.questions.colours import colour_shares

# Tuned together on the text sets (docs/benchmarks.md).
_MEAN_SHARE = 0.45  # some words score high on everything, so this much of a word's mean over the picture is taken off
_EVEN_LOGIT = 1.2  # after that; it scores 0.5
_LEAST_SIDE = 4  # pixels
_SAMPLES = (np.arange(12) + 0.5) / 12  # of the depth, across a box


def surveyed(picture: Picture, whole: Regions, regions: Regions, everyday: Array) -> Survey:
    """`regions` may be from closer looks. `whole` are those of the whole picture, by which they are calibrated."""
    frame, (height, width), biases = picture.frame, picture.image.shape[:2], regions.shifts * regions.scales
    share, shares = _MEAN_SHARE / max(len(whole.scales), 1), regions.boxes / (width, height, width, height)
    survey = Survey(
        frame,
        offset=share * whole.scales @ whole.embeddings,
        boxes=shares * (frame.width, frame.height, frame.width, frame.height),
        embeddings=regions.embeddings,
        scales=regions.scales,
        biases=biases - share * whole.shifts @ whole.scales - _EVEN_LOGIT,
        objectness=biases,
        colours=colour_shares(picture.image, regions.boxes),
        depths=_depths(picture.depth, shares),
    )
    survey = replace(survey, objectness=survey.logits(everyday).max(axis=0))
    return survey[survey.boxes[:, 2:].min(axis=1) >= _LEAST_SIDE]


def _depths(depth: Array, shares: Array) -> Array:
    if not depth.size or not len(shares):
        return np.zeros((len(shares), 3), np.float32)

    def quantile(part: float, share: float) -> Array:
        steps = 0.5 + (_SAMPLES - 0.5) * part
        x, y = (((shares[:, [n]] + shares[:, [n + 2]] * steps) * depth.shape[1 - n]).astype(int) for n in (0, 1))
        values = np.sort(depth[y[:, :, None], x[:, None, :]].reshape(len(shares), -1), axis=1)
        unknown, count = (values <= 0).sum(axis=1), values.shape[1]
        chosen = values[np.arange(len(values)), (unknown + share * (count - 1 - unknown)).astype(int)]
        return np.asarray(chosen * (unknown < 0.75 * count))

    middle = quantile(0.5, 0.5)
    return np.asarray(np.column_stack([quantile(1, 0.03), middle, quantile(1, 0.9)]) * (middle > 0)[:, None])
