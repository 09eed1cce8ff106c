import pytest

from attention_nodes.following.vote import Vote


@pytest.mark.parametrize(("first", "refuted"), [(0.55, True), (0.9, False)])
def test_checks_just_under_the_threshold_end_a_hold_only_if_none_was_ever_sure(first, refuted):
    vote = Vote(first, now_s=0.0)
    for n in range(20):
        vote.count(0.39, rival=0.0, familiarity=1.0, threshold=0.5, now_s=n / 2)
    assert (vote.score, vote.refuted) == (pytest.approx(0.39, abs=0.01), refuted)
