"""The py_trees behaviours, through the example that uses them all. test_client.py has their finer points."""

import re

import pytest
from system import run_example


def test_the_tree_example_takes_each_branch_and_reaches_the_cup():
    result = run_example("fetch_tree.py", "--profile", "lite")
    assert (result.returncode, "Traceback" in result.stderr) == (0, False), result.stdout + result.stderr
    story = (
        "Find cup: NOT_FOUND",
        "next viewpoint: done",
        "Follow found: NOT_FOUND: lost it",
        "Where is cup: OK",
        "Follow found: UNAVAILABLE: the working memory node",
        "Wait for the system: done",
        "Find cup: OK",
        "Approach: done",
    )
    assert re.search(".*".join(story), result.stdout, re.DOTALL), result.stdout
    assert float(result.stdout.split()[-2]) == pytest.approx(0.2, abs=0.04)
