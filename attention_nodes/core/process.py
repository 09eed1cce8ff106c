"""Set-up that the command and the nodes share. It must run before NumPy is imported."""

import ctypes
import os
import platform
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# Linux then gives it 0.4 of an ordinary thread's share. With less, the robot's other programs starve the sources.
_SEARCH_NICENESS = 4
_PR_SET_PDEATHSIG = 1
_signalled = _deferring = False


def _stop(number: int, frame: FrameType | None) -> None:
    global _signalled
    # A terminal and a supervisor may each send a signal, and the second must not break into the clean-up.
    first, _signalled = not _signalled, True
    if first and not _deferring:
        raise KeyboardInterrupt


def set_up_process() -> None:
    """SIGINT and SIGTERM raise KeyboardInterrupt once, and the linear algebra keeps to one thread."""
    for number in STOP_SIGNALS:
        signal.signal(number, _stop)
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # we report unreadable files ourselves


def end_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def set_up_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # its parent ends it
    end_with_parent()


def yield_to_following() -> None:
    """Lowers the calling thread's priority. Linux keeps one for each thread."""
    if sys.platform == "linux":
        os.nice(_SEARCH_NICENESS)


def return_freed_memory() -> None:
    """glibc would keep what each of learning's threads has freed."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds KeyboardInterrupt back until the block ends. Fork handlers would swallow it, and rclpy would garble it."""
    global _deferring
    try:
        _deferring = True
        yield
    finally:
        _deferring = False
    if _signalled:
        raise KeyboardInterrupt
