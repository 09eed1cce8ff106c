"""Generated clutter with the statistics of photographs, for where no photograph is at hand."""

import cv2
import numpy as np

from attention_nodes.core.images import Array


def dead_leaves(seed: int, size: int) -> Array:
    """Overlapping ellipses and bars whose sizes follow a power law."""
    random = np.random.default_rng(seed)
    image = np.full((size, size, 3), 128, np.uint8)
    for radius in np.minimum(3 / np.sqrt(random.uniform(0, 1, size * size // 40)), size / 3):
        colour = np.clip(random.uniform(0, 255) + random.normal(0, random.choice([8, 25, 80]), 3), 0, 255).tolist()
        stretch = random.choice([1.0, 1.3, 3.0])
        angle = random.choice([0, 90, random.uniform(0, 180)])
        shape = (tuple(random.uniform(0, size, 2)), (2 * radius * stretch, 2 * radius / stretch), float(angle))
        if random.random() < 0.5:
            cv2.ellipse(image, shape, colour, -1, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(image, cv2.boxPoints(shape).astype(np.int32), colour, cv2.LINE_AA)
    return image
