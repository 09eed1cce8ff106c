"""The ring of stages, turned on one still until its fixations are spent."""

from __future__ import annotations

from dataclasses import replace

from attention_nodes.core.frames import Shot
from attention_nodes.core.messages import Observations, Picture
from attention_nodes.core.model import Profile
from attention_nodes.core.sources import Source
from attention_nodes.grounding.stage import Grounding
from attention_nodes.grounding.zooming import STILL_PIXELS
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
    detected: Observations | None,
) -> Still:
    still, remaining, opinion = Still(shot, task := scan.gains.task), fixations, None
    if detected and (taught := still.add_detected(detected)):
        still.add(recognition.recognise(scan.proposed(taught), threshold))
    if grounding:
        survey = grounding.survey(picture := Picture.of(shot, STILL_PIXELS), task)
        still.add(grounding.observe(picture, survey, task, threshold))
        opinion = grounding.opinions.second_opinion(survey, task)
    remaining = max(remaining - len(still.scanpath) * (not task.needs(Source.SEARCH)), 0)
    while remaining:
        scan = replace(scan, found=tuple(one.label for one in still.detections()))
        batch = scan.candidates(min(profile.scanner.fixations_per_round, remaining), still.feedback)
        still.add(recognition.recognise(batch, threshold, opinion, scan.field.samples))
        remaining = remaining - len(batch.candidates) if batch.candidates else 0
    if (batch := scan.neglected(int(profile.scanner.target_share * fixations), still.feedback)).candidates:
        still.add(recognition.recognise(batch, threshold, opinion, scan.field.samples))
    if grounding and opinion and (proposals := still.unexplained(grounding.opinions.proposals(survey, task))):
        still.add(recognition.recognise(scan.proposed(proposals), threshold, opinion))
    if profile.matcher.doubts_repeats:
        still.doubt_repeats(threshold)
    return still
