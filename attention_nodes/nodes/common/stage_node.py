"""What the stages' nodes have in common: their life cycle, replies and waiting."""

from __future__ import annotations

import concurrent.futures
import contextlib
import threading
import time
import traceback
from collections.abc import Awaitable, Callable, Collection, Iterator
from typing import Any, TypeVar

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidHandle
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.qos import QoSProfile
from rclpy.task import Future

from attention_nodes.core.errors import AttentionError, Code, Ending
from attention_nodes.core.limits import MOST_OPEN_REQUESTS, within_limit
from attention_nodes.core.process import yield_to_following
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.health import HEALTH_PERIOD_S, REPEAT_WARNING_S, Health
from attention_nodes.nodes.common.leases import Leases, ServedGoal
from attention_nodes.nodes.common.live_settings import LiveSettings
from attention_nodes.nodes.common.parameters import declared_settings
from attention_nodes.nodes.common.rclpy_internals import destroy_state_machine, refuse_invalid_transitions
from attention_nodes.nodes.common.waiting import CHECK_PERIOD_S, PEER_WAIT_S, set_outcome, successful

_Result = TypeVar("_Result")
_POLL_S, _LAST_WORDS_S = 0.01, 1.0


class StageNode(LifecycleNode):
    """Runs on a single-threaded executor. Requests that have to wait are coroutines, so they hold up nothing.

    All is loaded before the node is configured. Only while it is active does it take frames and requests.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._name = name  # `get_name` fails once the node is destroyed, which worker threads outlive
        self.state, self._open_requests = "unconfigured", 0
        self._open_goals, self._goal_ended_at = 0, 0.0
        self.waiting_group = ReentrantCallbackGroup()
        self._wall_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._polls: dict[float, tuple[Any, dict[Any, Callable[[], object]]]] = {}  # by period: a timer, and who waits
        self.settings, self._leases = declared_settings(self), Leases(self)
        self.live_settings = LiveSettings(self)
        self.cameras = self.settings().camera_prefixes
        self.newest_of_each = QoSProfile(depth=len(self.cameras))  # for a topic that all cameras share
        self.health = Health(self, lambda: self.state, self.settings().knows_words)
        self.every(HEALTH_PERIOD_S, self.health.report)
        self.complain = self.health.complain
        refuse_invalid_transitions(
            self, lambda number: self.get_logger().warning(f"transition {number} is not possible from {self.state}")
        )

    @property
    def active(self) -> bool:
        return self.state == "active"

    def start(self) -> None:
        if self.settings().autostart:
            self.trigger_configure()
            self.trigger_activate()
        self._leases.offer()
        self.get_logger().info("ready")

    def stop(self, executor: Any) -> None:
        """Ends the open goals, since a client may have no other way to learn that the node has gone."""
        self.state, deadline = "finalized", time.monotonic() + _LAST_WORDS_S
        # A result is sent a few turns after its goal has ended.
        while time.monotonic() < (deadline if self._open_goals else self._goal_ended_at + CHECK_PERIOD_S):
            executor.spin_once(_POLL_S)

    def destroy_node(self) -> None:
        """rclpy leaves these two. They would keep the node in the graph, and its files in /dev/shm."""
        for waitable in list(self.waitables):
            waitable.destroy()
        super().destroy_node()
        destroy_state_machine(self)

    def on_configure(self, _: Any) -> Any:
        return self._enter("inactive")

    def on_activate(self, _: Any) -> Any:
        return self._enter("active")

    def on_deactivate(self, _: Any) -> Any:
        return self._enter("inactive")

    def on_cleanup(self, _: Any) -> Any:
        return self._enter("unconfigured")

    def on_shutdown(self, _: Any) -> Any:
        return self._enter("finalized")

    def _enter(self, state: str) -> Any:
        self.state = state
        return TransitionCallbackReturn.SUCCESS

    @contextlib.contextmanager
    def _admitted(self) -> Iterator[None]:
        if not self.active:
            raise AttentionError(f"the {self.get_name()} node is {self.state}; activate it", Code.UNAVAILABLE)
        within_limit(self._open_requests + 1, MOST_OPEN_REQUESTS, "requests at once", Code.UNAVAILABLE)
        self._open_requests += 1
        try:
            yield
        finally:
            self._open_requests -= 1

    def client_of(self, service_type: Any, name: str) -> Any:
        return self.create_client(service_type, name, qos_profile=qos.REQUESTS)

    def every(self, seconds: float, callback: Callable[[], object], group: Any = None) -> Any:
        """A timer on wall time, which also runs while a simulated clock stands still."""
        return self.create_timer(seconds, callback, group, clock=self._wall_clock)

    def subscribe_on_demand(
        self, outputs: list[Any], topics: dict[str, Any], receive: Callable[[Any], None], profile: Any
    ) -> None:
        """Subscribes to the topics, given with their types, only while one of the outputs has a subscriber."""
        subscriptions: list[Any] = []

        def follow() -> None:
            if not any(one.get_subscription_count() for one in outputs):
                while subscriptions:
                    self.destroy_subscription(subscriptions.pop())
            elif not subscriptions:
                subscriptions.extend(self.create_subscription(topics[name], name, receive, profile) for name in topics)

        self.every(CHECK_PERIOD_S, follow)

    def serve(self, service_type: Any, name: str, handler: Callable[[Any, Any], Awaitable[str]]) -> None:
        """The handler fills the reply and returns its message, or raises."""

        async def answer(request: Any, reply: Any) -> Any:
            try:
                with self._admitted():
                    return set_outcome(reply, Code.OK, await handler(request, reply))
            except Exception as error:
                return set_outcome(reply, *self.explain(error))

        self.create_service(service_type, name, answer, qos_profile=qos.REQUESTS, callback_group=self.waiting_group)

    def offer(self, action_type: Any, name: str, run: Callable[[ServedGoal, Any], Awaitable[Ending]]) -> None:
        """Accepts every goal, because a rejection cannot say why. A bad goal aborts with a code and a message."""

        async def execute(handle: Any) -> Any:
            result = action_type.Result()
            self._open_goals += 1
            try:
                with self._admitted():
                    code, message = await run(ServedGoal(self, name, handle, self._leases), result)
            except Exception as error:
                code, message = self.explain(error)
            is_canceled = code is Code.CANCELED and handle.is_cancel_requested  # ROS allows that status only on request
            (handle.succeed if code is Code.OK else handle.canceled if is_canceled else handle.abort)()
            self._open_goals, self._goal_ended_at = self._open_goals - 1, time.monotonic()
            return set_outcome(result, code, message)

        options = {"callback_group": self.waiting_group, "cancel_callback": lambda _: CancelResponse.ACCEPT}
        ActionServer(
            self, action_type, name, execute, **options, **qos.ACTION_REQUESTS, feedback_pub_qos_profile=qos.FEEDBACK
        )

    def explain(self, error: BaseException) -> Ending:
        if isinstance(error, AttentionError):
            return error.code, str(error)
        if self.context.ok():
            self.get_logger().error("".join(traceback.format_exception(error)), throttle_duration_sec=REPEAT_WARNING_S)
        return Code.INTERNAL_ERROR, f"{self._name} failed ({error!r}); see its log, and please report this"

    def warn(self, text: str) -> None:
        if self.context.ok():
            self.get_logger().warning(text)

    def survive(self, error: Exception, consequence: str = "") -> None:
        self.complain(f"{consequence}: " * bool(consequence) + self.explain(error)[1])

    def attempt(self, job: Callable[[], object], consequence: str = "") -> None:
        """For worker threads, whose failures nothing else would report."""
        try:
            job()
        except Exception as error:
            self.survive(error, consequence)

    def in_background(self, work: Callable[[], object]) -> Callable[[], None]:
        """Returns a call that has a thread of low priority do the work. Calls made while it works count as one."""
        news = threading.Event()

        def run() -> None:
            yield_to_following()
            while news.wait() and self.context.ok():
                news.clear()
                self.attempt(work)

        threading.Thread(target=run, daemon=True).start()
        return news.set

    async def until(
        self, condition: Callable[[], object], timeout_s: float = float("inf"), poll_s: float = _POLL_S
    ) -> bool:
        """Polls, because rclpy's futures have no timeout and do not wake the executor from another thread."""
        deadline, over = time.monotonic() + timeout_s, Future()
        if not condition():
            if poll_s not in self._polls:  # shared, since each timer that fires costs a turn of the executor
                self._polls[poll_s] = self.every(poll_s, lambda: self._poll(poll_s)), {}
            self._polls[poll_s][1][over] = lambda: condition() or time.monotonic() > deadline
            await over
        return bool(condition())

    def _poll(self, poll_s: float) -> None:
        timer, waiting = self._polls[poll_s]
        for over, is_over in list(waiting.items()):
            try:
                if is_over():
                    over.set_result(None)
            except Exception as error:
                over.set_exception(error)
            if over.done():
                del waiting[over]
        if not waiting:
            del self._polls[poll_s]
            self.destroy_timer(timer)

    async def result_of(self, job: concurrent.futures.Future[_Result]) -> _Result:
        """Does not poll, which would take the interpreter from the thread that does the job."""
        over = Future()
        wake = self.create_guard_condition(lambda: over.done() or over.set_result(None))

        def on_done(_: object) -> None:
            with contextlib.suppress(InvalidHandle):  # the node has stopped meanwhile
                wake.trigger()

        job.add_done_callback(on_done)
        await over
        self.destroy_guard_condition(wake)
        return job.result()

    async def ask(self, client: Any, request: Any, peer: str, wait_s: float = PEER_WAIT_S) -> Any:
        """Another node's reply. Its failure is raised as our own."""
        return (await self.ask_together(client, [request], peer, wait_s))[0]

    async def ask_together(self, client: Any, requests: list[Any], peer: str, wait_s: float) -> list[Any]:
        """If the peer restarts meanwhile they are sent once more, so they must be safe to repeat."""
        absent = AttentionError(f"the {peer} node does not answer; check that it is running", Code.UNAVAILABLE)
        start = time.monotonic()

        def is_silent() -> bool:
            return time.monotonic() - max(start, self.health.heard_at(peer)) > PEER_WAIT_S

        async def replies() -> list[Any] | None:
            process, futures = self.health.process_of(peer), list(map(client.call_async, requests))

            def is_answered() -> bool:
                return all(future.done() for future in futures)

            def has_restarted() -> bool:
                return process not in ("", self.health.process_of(peer))

            await self.until(lambda: is_answered() or is_silent() or has_restarted(), wait_s)
            for future in futures:
                client.remove_pending_request(future)
            if is_answered():
                return [successful(future.result()) for future in futures]
            if has_restarted():
                return None
            raise absent

        for _ in range(2):
            await self.until(lambda: client.service_is_ready() or is_silent(), wait_s)
            if not client.service_is_ready():
                break
            if (answers := await replies()) is not None:
                return answers
        raise absent

    async def blamed(self, ending: Ending, peers: Collection[str], since: float) -> Ending:
        """The ending of a goal that has failed; or, if one of the peers has been down since then, the real cause."""
        now, health = time.monotonic(), self.health
        await self.until(lambda: all(health.heard_at(one) > now or not health.is_heard(one) for one in peers))
        suspects = peers if health.has_worked(self._name, since) else [self._name]  # held up, it heard none of them
        if not (down := [one.replace("_", " ") for one in suspects if not health.has_worked(one, since)]):
            return ending
        nodes = f"{' and '.join(down)} node{'s were' if down[1:] else ' was'}"
        return Code.UNAVAILABLE, f"the {nodes} down or restarting during the goal; see the log, and send it again"
