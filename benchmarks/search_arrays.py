"""Search arrays, and the two models that Figure 12 of Navalpakkam and Itti (2005) compares with theirs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from attention_nodes import Attention, Box
from attention_nodes.core.geometry import box_around, centre
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.models.paper.channels import Channels
from attention_nodes.models.paper.feature_maps import SCALE_PAIRS, TYPES

SPACING = 96
RED, BLUE, WHITE = (0, 0, 255), (255, 0, 0), (255, 255, 255)
_KINDS = {  # colour and shape
    "red vertical": (RED, "vertical"),
    "red horizontal": (RED, "horizontal"),
    "blue vertical": (BLUE, "vertical"),
    "circle": (WHITE, "circle"),
    "barred circle": (WHITE, "barred circle"),
}
SEARCHES = {  # target and distractors
    "colour": ("red vertical", ["blue vertical"]),
    "orientation": ("red vertical", ["red horizontal"]),
    "conjunction": ("red vertical", ["red horizontal", "blue vertical"]),
    "barred circle among circles": ("barred circle", ["circle"]),
    "circle among barred circles": ("circle", ["barred circle"]),
}


@dataclass(frozen=True)
class Display:
    image: Array
    centres: Array  # the target's first

    @property
    def target(self) -> Box:
        return box_around(self.centres[0, 0], self.centres[0, 1], 56, 56)

    def fixations_to_target(self, points: Sequence[tuple[float, float]]) -> int:
        """Each fixation belongs to the nearest item. As in the paper, an item is not visited twice."""
        nearest = (int(np.linalg.norm(self.centres - point, axis=1).argmin()) for point in points)
        visited = list(dict.fromkeys(nearest))
        return visited.index(0) + 1 if 0 in visited else len(self.centres)


def display(target: str, distractors: Sequence[str], side: int, random: np.random.Generator) -> Display:
    """side x side items at a constant density, so the display grows with their number."""
    image = np.zeros((side * SPACING, side * SPACING, 3), np.uint8)
    cells = random.permutation(np.indices((side, side)).reshape(2, -1).T)
    centres = ((cells + 0.5) * SPACING + random.uniform(-10, 10, cells.shape)).astype(int)
    for n, (x, y) in enumerate(centres.tolist()):
        colour, shape = _KINDS[distractors[n % len(distractors)] if n else target]
        if shape.endswith("circle"):
            cv2.circle(image, (x, y), 20, colour, 4, cv2.LINE_AA)
        if shape != "circle":
            dx, dy = {"vertical": (5, 24), "horizontal": (24, 5), "barred circle": (2, 28)}[shape]
            cv2.rectangle(image, (x - dx, y - dy), (x + dx, y + dy), colour, -1)
    return Display(cv2.add(image, random.integers(0, 12, image.shape, np.uint8)), centres)


def taught_on(samples: Sequence[Display]) -> Attention:
    attention = Attention("paper")
    for sample in samples:
        attention.teach("target", sample.image, [sample.target])
    return attention


def model_fixations(attention: Attention, shown: Display) -> int:
    return shown.fixations_to_target(
        [(one.x, one.y) for one in attention.look(shown.image, 3 * len(shown.centres)).fixations]
    )


def random_fixations(shown: Display, random: np.random.Generator) -> int:
    return shown.fixations_to_target(random.permutation(shown.centres).tolist())


class RaoModel:
    """Rao et al. (2002) on the same 42 features: salience is similarity to the target, and the next item is drawn by a
    softmax. The first fixation uses the coarsest scales, the second adds the middle ones, and the third all."""

    def __init__(self, samples: Sequence[Display]) -> None:
        self._target = np.mean([Channels(Pyramid(one.image)).view(*centre(one.target)) for one in samples], axis=0)

    def distances(self, shown: Display) -> Array:
        """Squared, as (centre scales from coarse to fine, items); each item counts at its best-matching cell."""
        channels = Channels(Pyramid(shown.image))
        around = [(dx, dy) for dx in (-16, 0, 16) for dy in (-16, 0, 16)]
        views = np.array([[channels.view(x + dx, y + dy) for dx, dy in around] for x, y in shown.centres])
        squares = ((views - self._target) ** 2).reshape(*views.shape[:2], len(TYPES), len(SCALE_PAIRS)).sum(axis=2)
        return np.array([squares[..., first:].sum(axis=2).min(axis=1) for first in (4, 2, 0)])

    @staticmethod
    def fixations(distances: Array, temperature: float, random: np.random.Generator) -> int:
        left = list(range(distances.shape[1]))
        while 0 in left:
            made = distances.shape[1] - len(left)
            salience = -distances[min(made, 2), left] / temperature
            del left[int(np.argmax(salience + random.gumbel(size=len(left))))]  # a draw from the softmax
        return len(distances[0]) - len(left)
