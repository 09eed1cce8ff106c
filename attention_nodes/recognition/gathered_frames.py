"""The pictures that the gathered views came from, so that the user can have them taught. They are only in RAM."""

from __future__ import annotations

import cv2

from attention_nodes.core.frames import Shot
from attention_nodes.core.images import Array, decoded_jpeg
from attention_nodes.core.model import GatheredView, Matcher

_QUALITY = 95  # of JPEG, which takes about a tenth of a frame's memory


class GatheredFrames:
    """Whole frames, since teaching learns an object against the rest of its picture."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher, self._jpegs = matcher, dict[tuple[int, int], bytes]()  # by the frame's key

    def update(self, shot: Shot) -> None:
        """After recognition has seen that frame."""
        wanted = {view.frame.key for view in self._matcher.gathered()}
        self._jpegs = {key: jpeg for key, jpeg in self._jpegs.items() if key in wanted}
        if shot.frame.key in wanted:
            encoded = cv2.imencode(".jpg", shot.pyramid[0], [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1]
            self._jpegs[shot.frame.key] = encoded.tobytes()

    def picture(self, view: GatheredView) -> Array:
        return decoded_jpeg(self._jpegs[view.frame.key])
