"""Set-up that the command and the nodes share. It must run before NumPy is imported."""

import os
import signal
from types import FrameType

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def _stop(number: int, frame: FrameType | None) -> None:
    # A terminal and `ros2 launch` each send a signal, and the second must not break into the clean-up.
    for other in _STOP_SIGNALS:
        signal.signal(other, lambda *_: None)
    raise KeyboardInterrupt


def set_up_process() -> None:
    """SIGINT and SIGTERM raise KeyboardInterrupt once, and the linear algebra keeps to one thread."""
    for number in _STOP_SIGNALS:
        signal.signal(number, _stop)
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # we report unreadable files ourselves
