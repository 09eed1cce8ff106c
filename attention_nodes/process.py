"""Set-up that the command and the nodes share. It must run before NumPy is imported."""

import os
import signal
import threading
from functools import partial
from types import FrameType

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
STOPPING = threading.Event()


def _stop(owner: int, number: int, frame: FrameType | None) -> None:
    if os.getpid() != owner:  # a child between fork and exec, where an exception would print a traceback
        os._exit(128 + number)
    # A terminal and `ros2 launch` each send a signal, and the second must not break into the clean-up.
    for other in _STOP_SIGNALS:
        signal.signal(other, lambda *_: None)
    STOPPING.set()
    raise KeyboardInterrupt


def set_up_process() -> None:
    """SIGINT and SIGTERM raise KeyboardInterrupt once, and the linear algebra keeps to one thread."""
    for number in _STOP_SIGNALS:
        signal.signal(number, partial(_stop, os.getpid()))
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # we report unreadable files ourselves
