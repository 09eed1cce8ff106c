"""The handles of requests and goals. Their methods may be called from any thread."""

from __future__ import annotations

import concurrent.futures
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from typing import Any, Generic, Protocol, TypeVar

from rclpy.task import Future

from attention_nodes.core.errors import AttentionError, Code

Result = TypeVar("Result")
Update = TypeVar("Update")
_CANCEL_WAIT_S = 1.0
_UPDATES_KEPT = 100  # for a reader that falls behind


class Carrier(Protocol):
    """What a handle needs of the client's connection."""

    def wake(self) -> None: ...

    def for_the_user(self, callback: Callable[[], object]) -> Callable[[], None]: ...


class Pending(Generic[Result]):
    """A request that is under way. It always ends: with its result, or with a `code` that says why not."""

    def __init__(self, carrier: Carrier) -> None:
        self._carrier, self._news = carrier, threading.Condition()
        self._ended = concurrent.futures.Future[Result]()
        self.code: Code | None = None  # until it is done
        self.message = ""
        self.is_cancel_requested = False

    @property
    def done(self) -> bool:
        return self._ended.done()

    def wait(self, timeout_s: float | None = None) -> bool:
        """Returns whether it is done. It goes on if it is not."""
        return bool(concurrent.futures.wait([self._ended], timeout_s).done)

    def result(self, timeout_s: float | None = None) -> Result:
        """Waits for it, and raises `AttentionError` if it has failed. At the timeout it is canceled."""
        try:
            is_late = not self.wait(timeout_s)
        finally:  # also at Ctrl-C, or a goal would go on without us
            self.cancel()
        if is_late and (not self.wait(_CANCEL_WAIT_S) or self.code is Code.CANCELED):
            raise AttentionError(
                f"there was no result within {timeout_s:g} s; {self.message}".rstrip("; "), Code.CANCELED
            )
        return self._ended.result()

    def cancel(self) -> None:
        """Returns at once. The handle ends with `CANCELED`, unless its result was already on its way."""
        if not self.done:
            self.is_cancel_requested = True
            self._carrier.wake()

    def add_done_callback(self, callback: Callable[[Pending[Result]], object]) -> None:
        """It is called with this handle by the executor of the client's `node`, like any callback of that node."""
        call = self._carrier.for_the_user(lambda: callback(self))
        self._ended.add_done_callback(lambda _: call())

    def __await__(self) -> Generator[Any, None, Result]:
        """For an `async` callback of the client's `node`."""
        self.add_done_callback((future := Future()).set_result)
        yield from future.__await__()
        return self._ended.result()

    def _end(self, code: Code, message: str, result: Any = None) -> None:
        """For the connection. Only the first ending counts."""
        with self._news:
            if not self.done:
                self.code, self.message = code, message
                if code is Code.OK:
                    self._ended.set_result(result)
                else:
                    self._ended.set_exception(AttentionError(message, code))
            self._news.notify_all()


class PendingGoal(Pending[Result], Generic[Result, Update]):
    """A goal that is under way, with its feedback."""

    def __init__(self, carrier: Carrier, read: Callable[[Any], Update]) -> None:
        super().__init__(carrier)
        self._read, self._unread = read, deque[Any](maxlen=_UPDATES_KEPT)
        self._latest: Any = None

    @property
    def feedback(self) -> Update | None:
        """The latest, which stays after the goal has ended."""
        return None if (latest := self._latest) is None else self._read(latest)

    def updates(self) -> Iterator[Update]:
        """Yields each feedback as it comes, until the goal has ended."""
        while True:
            with self._news:
                self._news.wait_for(lambda: self._unread or self.done)
                if not self._unread:
                    return
                message = self._unread.popleft()
            yield self._read(message)

    def _hear(self, feedback: Any) -> None:
        with self._news:
            if not self.done:
                self._latest = feedback
                self._unread.append(feedback)
                self._news.notify_all()
