"""Each picture is learned once, the task's come first, and the cache never changes a result."""

import os
import shutil
from collections import Counter
from dataclasses import astuple, replace

import cv2
import numpy as np
import pytest
from scenes import CUP_BOX, attention_command, scene

from attention_nodes import Attention
from attention_nodes.biasing.stage import Biasing
from attention_nodes.core.settings import Settings
from attention_nodes.core.task import Target
from attention_nodes.long_term.store import Store
from attention_nodes.models.profiles import load_profile


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def folder(memory, tmp_path):
    return shutil.copytree(memory, tmp_path / "memory")


class Counted:
    """The real learner, with its calls counted."""

    def __init__(self, folder):
        profile, self.calls = load_profile(Settings("lite")), Counter()
        self._learner, self.biasing = profile.learner, Biasing(replace(profile, learner=self), Store(folder))

    def __getattr__(self, name):
        self.calls[name] += 1
        return getattr(self._learner, name)

    def finished(self):
        while not self.biasing.step().done:
            pass
        return self


def teach_patches(folder, numbers):
    attention = Attention("lite", folder)
    for n in numbers:
        attention.teach(f"thing {n}", scene(n, size=(160, 120)), [(50, 30, 50, 50)])


def results(learning):
    """Without the keys, which cover the files' dates."""
    models = [astuple(replace(one, key="")) for one in learning.biasing.learned.models.models]
    return models, learning.biasing.learned.gains


def test_a_second_start_learns_nothing_and_knows_the_same(folder):
    cold, warm = Counted(folder).finished(), Counted(folder).finished()
    assert (cold.calls["sample"], warm.calls) == (2, {})
    np.testing.assert_equal(results(warm), results(cold))


def test_the_command_leaves_what_it_taught_in_the_cache(tmp_path):
    cv2.imwrite(str(tmp_path / "cup.png"), scene(0, cup=CUP_BOX))
    options = "--image", tmp_path / "cup.png", "--box", *CUP_BOX, "--memory", tmp_path / "memory", "--profile", "lite"
    assert attention_command("teach", "cup", *options).returncode == 0
    warm = Counted(tmp_path / "memory").finished()
    assert (list(warm.biasing.learned.gains), warm.calls) == ([("cup", "")], {})


def test_one_more_picture_refits_only_similar_objects_and_equals_learning_afresh(tmp_path, cache):
    teach_patches(folder := tmp_path / "memory", range(60))
    Counted(folder).finished()
    teach_patches(folder, [60])
    again = Counted(folder).finished()
    assert (again.calls["sample"], again.calls["gains"]) == (1, 1)
    assert 1 <= again.calls["object_model"] <= 30
    shutil.rmtree(cache)
    np.testing.assert_equal(results(again), results(Counted(folder).finished()))


def test_the_task_s_objects_are_learned_before_other_pictures_are_read(tmp_path):
    teach_patches(folder := tmp_path / "memory", range(12))
    learning = Counted(folder)
    while "thing 7" in (backlog := learning.biasing.step([Target("thing 7", 2.0, ("thing 7",))])).unlearned:
        pass
    assert (learning.calls["sample"], backlog.unread, backlog.pictures) == (1, 11, 12)
    assert list(learning.biasing.learned.gains) == [("thing 7", "")]
    np.testing.assert_equal(
        results(learning.finished()), results(Counted(shutil.copytree(folder, tmp_path / "b")).finished())
    )


def test_a_damaged_cache_is_learned_again(folder, cache):
    first = Counted(folder).finished()
    for n, path in enumerate(sorted(cache.rglob("*-*"))):
        if path.is_file() and n % 2:
            os.truncate(path, 99)
        elif path.is_file():
            path.write_bytes(path.read_bytes()[:300] + b"spoilt" + path.read_bytes()[306:])
    np.testing.assert_equal(results(Counted(folder).finished()), results(first))


def test_a_cache_that_cannot_be_written_warns_and_nothing_is_learned_twice(folder, cache, caplog):
    cache.write_text("a file")
    assert Counted(folder).finished().calls["sample"] == 2
    assert caplog.text.count("set XDG_CACHE_HOME") == 1


def test_the_cache_drops_what_was_forgotten_and_folders_that_have_gone(folder, tmp_path, cache):
    teach_patches(other := tmp_path / "other", [0])
    Counted(other).finished()
    Counted(folder).finished()
    assert len(list(cache.rglob("gains-*"))) == 3
    shutil.rmtree(other)
    Attention("lite", folder).forget("cup")
    Counted(folder).finished()
    assert len(list(cache.rglob("gains-*"))) == len(list(cache.rglob("for_model-*"))) == 1
