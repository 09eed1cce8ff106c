"""What a profile's matcher says about a batch of candidates."""

from typing import NamedTuple

from attention_nodes.core.images import Array

LEAD_SCORE = 0.05  # a glimpse that scores this much is worth a check, and keeps a track alive


class Matches(NamedTuple):
    scores: Array  # (candidates, objects), from 0 to 1
    boxes: Array  # refitted
    checked: Array  # whether each candidate's scores are final, or come from a glimpse alone
    promise: Array  # like the scores, but for ordering: it also trusts salience, and is not lowered by a look-alike
