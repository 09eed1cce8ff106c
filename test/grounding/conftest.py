import copy

import pytest
from photographs_by_words import require_detector

import attention_nodes.attention

_regions, _checks = {}, {}


@pytest.fixture
def detector():
    return require_detector()


@pytest.fixture
def opened(detector, monkeypatch):
    """Makes an `Attention` in the profile `open`. All share the real detector, which sees each picture only once."""

    def regions(image):
        if (key := image.tobytes()) not in _regions:
            _regions[key] = detector.regions(image)
        return _regions[key]

    def embedding(image, box):
        if (key := (hash(image.tobytes()), box)) not in _checks:
            _checks[key] = detector.checker.embedding(image, box)
        return _checks[key]

    shared = copy.copy(detector)
    shared.regions, shared.checker = regions, copy.copy(detector.checker)
    shared.checker.embedding = embedding
    monkeypatch.setattr(attention_nodes.attention, "load_detector", lambda _: shared)
    return lambda *arguments, **settings: attention_nodes.Attention("open", *arguments, **settings)
