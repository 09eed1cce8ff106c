"""The order of a frame's work. The library and the salience node both run this, each with its own sources."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Followed, Observations
from attention_nodes.core.model import LookRequest
from attention_nodes.core.optics import CameraState
from attention_nodes.core.sources import Source
from attention_nodes.following.stage import Following


class Looker(Protocol):
    """Runs a source. Its answers go to `FrameLoop.land`, and to working memory."""

    @property
    def is_free(self) -> bool: ...

    def start(self, request: LookRequest) -> None: ...


class FrameLoop:
    """While nothing is in sight, a frame's result waits for its round of the search, or for `flush`."""

    def __init__(self, stage: Following, lookers: Mapping[Source, Looker], publish: Callable[[Followed], None]) -> None:
        self._stage, self._lookers, self._publish = stage, lookers, publish
        self.is_waiting = self._is_searched = False

    def take(
        self,
        image: Array,
        stamp_ns: int,
        frame_id: str,
        camera: CameraState,
        answers: Callable[[Frame], Iterable[Observations]],
        hurried: bool = False,
    ) -> None:
        """`answers` gives what the detector has said before the frame came. `hurried` says that the next one waits."""
        self.flush()
        stage = self._stage
        stage.step(image, stamp_ns, frame_id, camera, hurried)
        for batch in answers(stage.frame):
            stage.land(batch)
        requests = {source: stage.request(source) for source, looker in self._lookers.items() if looker.is_free}
        self.is_waiting, self._is_searched = True, bool(requests.get(Source.SEARCH))
        if stage.has_in_sight or not self._is_searched:
            self.flush()
        stage.learn()
        for source, request in requests.items():
            if request:
                self._lookers[source].start(request)

    def land(self, batch: Observations) -> None:
        self._stage.land(batch)
        if self.is_waiting and (batch.source, batch.frame.key) == (Source.SEARCH, self._stage.frame.key):
            self.flush()

    def flush(self) -> None:
        if self.is_waiting:
            self.is_waiting = False
            self._publish(self._stage.followed(self._is_searched))
