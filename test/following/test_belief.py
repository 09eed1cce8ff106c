import pytest

from attention_nodes import Box
from attention_nodes.core.messages import Observation, Verdict
from attention_nodes.core.scores import log_odds_of
from attention_nodes.core.sources import Source
from attention_nodes.following.belief import Belief


def after(source, first, scores, visibility=1.0, verdict=Verdict.CHECKED):
    belief = Belief(source, log_odds_of(first), now_s=0.0)
    for n, score in enumerate(scores):
        belief.count(Observation("cup", Box(0, 0, 9, 9), log_odds_of(score), verdict), visibility, 0.5, n / 2)
    return belief


@pytest.mark.parametrize(("first", "refuted"), [(0.55, True), (0.9, False)])
def test_checks_just_under_the_threshold_end_a_hold_only_if_none_was_ever_sure(first, refuted):
    belief = after(Source.SEARCH, first, [0.39] * 20)
    assert (belief.score, belief.refuted) == (pytest.approx(0.39, abs=0.01), refuted)


@pytest.mark.parametrize("source", [Source.SEARCH, Source.GROUNDING])
def test_a_miss_counts_as_far_as_the_source_would_have_seen_the_thing(source):
    assert after(source, 0.99, [0.0] * 20, visibility=0.0).score == pytest.approx(0.99)
    assert [after(source, 0.99, [0.0] * count).refuted for count in (1, 3)] == [False, True]
    assert after(source, 0.99, [0.0] * 3, 0.0, Verdict.RIVALLED).refuted
    assert after(source, 0.99, [0.0], 0.0, Verdict.RULED_OUT).refuted
