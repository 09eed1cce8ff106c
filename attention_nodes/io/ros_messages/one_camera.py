"""Keeping to one camera where a topic carries several."""

from __future__ import annotations

_SILENT_S = 1.0  # after which another may take its place


class OneCamera:
    def __init__(self) -> None:
        self._frame_id: str | None = None
        self._heard_s = 0.0

    def objection(self, frame_id: str, now_s: float) -> str:
        """Why a frame is to be left out; empty if it is not."""
        if self._frame_id not in (None, frame_id) and now_s - self._heard_s < _SILENT_S:
            return (
                f"the topic has frames of both {self._frame_id!r} and {frame_id!r}, and only the first are used; "
                "give each camera a topic of its own"
            )
        self._frame_id, self._heard_s = frame_id, now_s
        return ""
