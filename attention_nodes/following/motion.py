"""An object's own motion, apart from the camera's."""

from __future__ import annotations

import math

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import box_around
from attention_nodes.following.oriented_box import OrientedBox

_QUICK_S, _STEADY_S = 0.04, 0.15  # time constants: to predict the next frame, and to coast
_SHAKING_S = 0.5  # over which a fast step is forgotten
_SHAKEN, _SWING = 4.0, (-2.8, -1.4, 1.4, 2.8)  # sides a second; and sides, of which a look reaches 0.7 well
_AT_ONCE, _LEAST_SPEED, _FASTER = 1.5, 1.0, 1.5  # a hidden thing's reach: sides, sides a second, and times its speed
_LONGEST_STEP_S = 0.2  # a gap in the frames says nothing about where it went


class Motion:
    """Velocities are in pixels a second, as complex numbers, which are far quicker than arrays of two."""

    def __init__(self, box: OrientedBox, frame: Frame) -> None:
        self._place(box, frame)
        self.depth = 0.0
        self.steady = self._quick = 0j
        self.in_image = 0j  # with the camera's part
        self._shaking = 0j  # the fastest lately, in the image
        self._steps = 0

    def unmoved(self, frame: Frame) -> OrientedBox:
        """Where it is in a later frame if only the camera has moved."""
        box = self.box
        if not frame.is_posed_like(self.frame):
            return box.shifted(complex(*frame.motion_since(self.frame)))
        x, y, width, height = frame.propagated(box_around(*box[:4]), self.frame, self.depth)[0].tolist()
        return OrientedBox(x + width / 2, y + height / 2, width, height, box.angle)

    def expected(self, frame: Frame, coasting: bool) -> OrientedBox:
        seconds = min(frame.age_s - self.frame.age_s, _LONGEST_STEP_S)
        return self.unmoved(frame).shifted((self.steady if coasting else self._quick) * seconds)

    def reach(self, hidden_s: float) -> float:
        """How many sides it may go in that time."""
        speed, shaking = (abs(one) / self.box.side for one in (self.steady, self._shaking))
        return _AT_ONCE + hidden_s * max(_LEAST_SPEED, _FASTER * speed, shaking * (shaking > _SHAKEN))

    def swing(self, last: OrientedBox) -> list[OrientedBox]:
        """Where it was last seen. What was lost in a blur is likely further along the line that it was shaken on."""
        speed = abs(self._shaking) / last.side
        return [last, *(last.shifted(step * self._shaking / speed) for step in _SWING if speed > _SHAKEN)]

    def observe(self, box: OrientedBox, frame: Frame, trust: float = 1.0) -> None:
        """A box that a cover is pushing along has little trust, and does not change the speed to coast at."""
        if (seconds := frame.age_s - self.frame.age_s) > 0:
            self._steps += 1
            seen, own = ((box.middle - before.middle) / seconds for before in (self.box, self.unmoved(frame)))
            self._shaking = max(self._shaking * math.exp(-seconds / _SHAKING_S), seen, key=abs)
            self._quick += self._share(seconds, _QUICK_S) * (own - self._quick)
            self.steady += trust * self._share(seconds, _STEADY_S) * (own - self.steady)
        self.coast_to(box, frame)

    def coast_to(self, box: OrientedBox, frame: Frame) -> None:
        if (seconds := frame.age_s - self.frame.age_s) > 0 and max(abs(box.x), abs(self.box.x)) < 10 * frame.width:
            seen = (box.middle - self.box.middle) / seconds
            self.in_image += self._share(seconds, _STEADY_S / 2) * (seen - self.in_image)
        self._place(box, frame)

    def jump_to(self, box: OrientedBox, frame: Frame) -> None:
        self._place(box, frame)
        self._quick = self.steady

    def stop(self) -> None:
        self.steady, self._quick, self._steps = 0j, 0j, 0

    def _place(self, box: OrientedBox, frame: Frame) -> None:
        self.box, self.upright, self.frame = box, box.upright, frame

    def _share(self, seconds: float, time_constant: float) -> float:
        return max(1 - math.exp(-seconds / time_constant), 1 / max(self._steps, 1))
