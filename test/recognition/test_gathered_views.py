"""Views that a track has shown help the search, and nothing else changes."""

import cv2
import numpy as np
import pytest
from scenes import contents, on, scene
from skimage import data

from attention_nodes import Attention, AttentionError

CAT, ROCKET = (cv2.resize(one[40:300, 170:430, ::-1], (90, 90)) for one in (data.chelsea(), data.rocket()))
BOX = (110, 70, 90, 90)


def turned(share):
    """A thing with a cat on its front and a rocket on its back."""
    image = scene(1, size=(320, 240))
    image[70:160, 110:200] = cv2.addWeighted(CAT, 1 - share, ROCKET, share, 0)
    return image


def finds_its_back(attention):
    return any(on(one, BOX) for n in range(8) for one in attention.step(turned(1), n / 15).detections)


@pytest.fixture
def watcher(tmp_path):
    (attention := Attention(memory=tmp_path)).teach("thing", turned(0), [BOX])
    attention.set_task({"thing": 2.0})
    assert not finds_its_back(attention)
    return attention


def watch(attention, shares):
    return [attention.step(turned(share), n / 15) for n, share in enumerate(shares)]


def test_a_side_that_was_seen_turning_is_found_until_it_is_corrected(watcher, tmp_path):
    stored = contents(tmp_path)
    assert watch(watcher, np.clip(np.arange(-15, 60) / 45, 0, 1))[-1].detections
    assert finds_its_back(watcher)
    assert (watcher.look(turned(1)).detections, contents(tmp_path)) == ([], stored)
    watcher.teach("thing", turned(1), [BOX], negative=True)
    assert watcher.teach_gathered() == []
    assert not finds_its_back(watcher)


def test_gathered_views_are_stored_once_and_only_on_request(watcher, tmp_path):
    watch(watcher, np.clip(np.arange(-15, 60) / 45, 0, 1))
    with pytest.raises(AttentionError, match="thing"):
        watcher.teach_gathered("think")
    assert watcher.teach_gathered("thing")
    assert watcher.teach_gathered("thing") == []
    (restarted := Attention(memory=tmp_path)).set_task({"thing": 2.0})
    assert [on(one, BOX) for one in restarted.look(turned(1)).detections] == [True]


def test_what_suddenly_takes_its_place_is_not_gathered(watcher):
    assert watch(watcher, [0] * 15 + [1] * 30)[14].detections
    assert not finds_its_back(watcher)
