"""Learning an object's views, and its gains from them (sections 5.1 and 5.2)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, centre, covered, grown, side
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.model import Arrays, TrainingSample
from attention_nodes.core.peaks import cell_grid, local_maxima
from attention_nodes.models.paper.channels import Channels
from attention_nodes.models.paper.feature_maps import MAPS
from attention_nodes.models.paper.hierarchy import Node, merged

BACKGROUND, REFUSED = -1, -2
_MOST_INSTANCES = 8  # boxes of one picture, the largest first
_BACKGROUND_VIEWS = 24  # for each picture
_RESPONSE_UNIT = 3.0  # sets how much the 1 in 1 + sd counts


def feature_weights(instances: Sequence[Array]) -> Array:
    """R(f) = mean / (1 + standard deviation): high for a feature that is strong and steady."""
    whole = merged([merged([Node(view, np.zeros(MAPS)) for view in instance]) for instance in instances])
    return np.asarray(whole.mean / (1 + np.sqrt(whole.variance)) + 1e-6, np.float32)


class ViewLearner:
    def warm_up(self) -> None:
        """There is nothing to work out ahead."""

    def sample(self, image: Array, boxes: Sequence[Box], mask: Array | None, refused: Sequence[Box]) -> TrainingSample:
        """Each box is an instance, seen from a 3x3 grid around its most salient point."""
        channels = Channels(Pyramid(image))
        salience = channels.salience()
        points = (cell_grid(*salience.shape) + 0.5) * channels.cell
        on_mask = True if mask is None else cv2.resize(mask, salience.shape[::-1]).ravel() > 127
        grid = (cell_grid(3, 3).reshape(-1, 2) - 1) * channels.cell

        def views(at: Iterable[Array], maps: Array | None = None) -> Array:
            return np.reshape([channels.view(x, y, maps) for x, y in at], (-1, MAPS))

        def around(some: Sequence[Box], allowed: Array | bool) -> Iterator[Array]:
            for box in sorted(some, key=side, reverse=True)[:_MOST_INSTANCES]:
                inside = np.flatnonzero(covered(points, box)[:, 0] & allowed)
                best = points.reshape(-1, 2)[inside[salience.ravel()[inside].argmax()]] if len(inside) else centre(box)
                yield from best + grid

        instances = views(around(boxes, on_mask)).reshape(-1, len(grid), MAPS)
        responses = _RESPONSE_UNIT * views(around(boxes, on_mask), channels.leaves).reshape(instances.shape)
        clear = np.reshape(~covered(points, [grown(box, 1.5) for box in boxes]).any(axis=1), salience.shape)
        background = views(points[local_maxima(salience, clear, _BACKGROUND_VIEWS * bool(boxes))])
        # Views of each instance, of the picture's other salient places, and of what the user has refused.
        return TrainingSample((responses,), (instances, background, views(around(refused, True))))

    def gains(self, samples: Sequence[Arrays]) -> Array:
        """From the maps after competition, which say what stands out about the object and not only what it has."""
        return feature_weights([instance for (responses,) in samples for instance in responses])

    def signature(self, samples: Sequence[Arrays]) -> Array:
        return np.zeros(0, np.float32)

    def as_rival(self, samples: Sequence[Arrays]) -> Arrays:
        return ()

    def object_model(self, samples: Sequence[Arrays], rivals: Sequence[Arrays]) -> Arrays:
        """A row for each view: the number of its instance, BACKGROUND or REFUSED, and then its features."""
        groups = list(enumerate(instance for instances, _, _ in samples for instance in instances))
        groups += [(BACKGROUND, background) for _, background, _ in samples]
        groups += [(REFUSED, refused) for _, _, refused in samples]
        return (np.vstack([np.insert(views, 0, number, axis=1) for number, views in groups]).astype(np.float32),)

    def instance_model(self, samples: Sequence[Arrays], rivals: Sequence[Arrays]) -> Array:
        return np.zeros(0, np.float32)
