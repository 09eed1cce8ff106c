"""Cutting from pictures."""

import numpy as np
import pytest
from skimage import data

from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Pyramid, resampled


@pytest.mark.parametrize(
    "box", [(100.3, 80.7, 40.2, 61), (-20, -9.5, 50, 50), (420, 280, 60, 60), (500, -90, 30, 30), (20, 10, 400, 280)]
)
def test_an_excerpt_gives_the_same_cut_from_no_more_pixels(box):
    pyramid = Pyramid(data.chelsea())
    pixels, within = pyramid.excerpt(Box(*box), 96, 96)
    assert pixels.size <= 96 * 96 * 3
    assert not np.shares_memory(pixels, pyramid[0])
    assert np.abs(resampled(pixels, within, 96, 96) - pyramid.cut(Box(*box), 96, 96).astype(int)).max() <= 2
