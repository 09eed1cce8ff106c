"""The sources inside `Attention.step`. Each looks at once, and its answer lands as late as it would from a node."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from attention_nodes.core.frames import Frame
from attention_nodes.core.messages import Followed, Observations
from attention_nodes.core.model import LookRequest
from attention_nodes.core.sources import Source
from attention_nodes.following.frame_loop import FrameLoop
from attention_nodes.following.stage import Following

_DELAYS_S = {Source.GROUNDING: 0.5}  # about what a look takes on a robot
Looks = Mapping[Source, Callable[[LookRequest], Observations]]


class InProcessLooker:
    """The delay is in stream time, so that a recording gives the same results every time."""

    def __init__(self, look: Callable[[LookRequest], Observations], delay_s: float) -> None:
        self._look, self._delay_s = look, delay_s - 1e-6
        self.pending: Observations | None = None

    @property
    def is_free(self) -> bool:
        return self.pending is None

    def start(self, request: LookRequest) -> None:
        self.pending = self._look(request)

    def answer(self, latest: Frame, stamp_ns: int) -> Observations | None:
        """If it has come by that stamp."""
        if (batch := self.pending) is None:
            return None
        waited_s = max(abs(stamp_ns - batch.frame.stamp_ns) / 1e9, latest.age_s - batch.frame.age_s)
        if waited_s < self._delay_s and latest.epoch == batch.frame.epoch:
            return None
        self.pending = None
        return batch


class InProcessCamera:
    def __init__(self, stage: Following, looks: Looks, publish: Callable[[Followed], None]) -> None:
        self.stage = stage
        self.lookers = {source: InProcessLooker(look, _DELAYS_S.get(source, 0.0)) for source, look in looks.items()}
        self.loop = FrameLoop(stage, self.lookers, publish)

    def land(self, stamp_ns: int) -> Iterator[Observations]:
        """The answers that have come by then."""
        for looker in self.lookers.values():
            if looker.pending and (batch := looker.answer(self.stage.frame, stamp_ns)):
                self.loop.land(batch)
                yield batch
