"""The ring of stages, turned on one still until its fixations are spent."""

from __future__ import annotations

from dataclasses import replace

from attention_nodes.core.frames import Shot
from attention_nodes.core.messages import Picture
from attention_nodes.core.model import Profile
from attention_nodes.grounding.stage import Grounding
from attention_nodes.recognition.stage import Recognition
from attention_nodes.salience.stage import Scan
from attention_nodes.working_memory.still import Still


def searched(
    scan: Scan,
    shot: Shot,
    fixations: int,
    threshold: float,
    profile: Profile,
    recognition: Recognition,
    grounding: Grounding | None,
) -> Still:
    still, remaining, opinion = Still(scan.frame, task := scan.gains.task), fixations, None
    if grounding:
        look = grounding.look(Picture.of(*shot))
        still.add(grounding.sightings(look, task, threshold))
        opinion = grounding.second_opinion(look, task)
        remaining = max(remaining - len(still.scanpath) * task.is_all_phrases, 0)
    while remaining:
        scan = replace(scan, found=tuple(one.label for one in still.detections()))
        batch = scan.candidates(min(profile.scanner.fixations_per_round, remaining), still.feedback)
        still.add(recognition.recognise(batch, threshold, opinion, scan.field.samples))
        remaining = remaining - len(batch.candidates) if batch.candidates else 0
    if (batch := scan.neglected(int(profile.scanner.target_share * fixations), still.feedback)).candidates:
        still.add(recognition.recognise(batch, threshold, opinion, scan.field.samples))
    if grounding and opinion and (proposals := still.unexplained(grounding.proposals(look, task))):
        still.add(recognition.recognise(scan.proposed(proposals), threshold, opinion))
    still.doubt_repeats(profile.matcher.repeat_doubt, threshold)
    return still
