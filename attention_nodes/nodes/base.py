"""What the four nodes have in common: parameters, replies, waiting and health."""

from __future__ import annotations

import time
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import fields
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.task import Future

from attention_nodes.errors import AttentionError, Code
from attention_nodes.nodes import qos
from attention_nodes.settings import Settings

_POLL_S = 0.01
PEER_WAIT_S = 10.0
_REPEAT_WARNING_S = 10.0


def set_outcome(reply: Any, code: Code, message: str) -> Any:
    reply.success, reply.code, reply.message = code is Code.OK, int(code), message
    return reply


class StageNode(Node):
    """Runs on a single-threaded executor. Requests that have to wait are coroutines, so they hold up nothing."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.waiting_group = ReentrantCallbackGroup()
        self._wall_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._warned_at: dict[object, float] = {}
        self._problem = ""
        self._setting_names = [setting.name for setting in fields(Settings) if name in setting.metadata["nodes"]]
        for setting in fields(Settings):
            if setting.name in self._setting_names:
                self._declare(setting.name, setting.default, **setting.metadata)

    def settings(self) -> Settings:
        return Settings(**{name: self.get_parameter(name).value for name in self._setting_names})

    def every(self, seconds: float, callback: Callable[[], None]) -> Any:
        """A timer on wall time, which also runs while a simulated clock stands still."""
        return self.create_timer(seconds, callback, clock=self._wall_clock)

    def serve(self, service_type: Any, name: str, handler: Callable[[Any, Any], Awaitable[str]]) -> None:
        """The handler fills the reply and returns its message, or raises."""

        async def answer(request: Any, reply: Any) -> Any:
            try:
                return set_outcome(reply, Code.OK, await handler(request, reply))
            except Exception as error:
                return set_outcome(reply, *self.explain(error))

        self.create_service(service_type, name, answer, callback_group=self.waiting_group)

    def offer(self, action_type: Any, name: str, run: Callable[[Any, Any], Awaitable[tuple[Code, str]]]) -> None:
        """Accepts every goal, because a rejection cannot say why. A bad goal aborts with a code and a message."""

        async def execute(handle: Any) -> Any:
            result = action_type.Result()
            try:
                code, message = await run(handle, result)
            except Exception as error:
                code, message = self.explain(error)
            {Code.OK: handle.succeed, Code.CANCELED: handle.canceled}.get(code, handle.abort)()
            return set_outcome(result, code, message)

        options = {"callback_group": self.waiting_group, "cancel_callback": lambda _: CancelResponse.ACCEPT}
        ActionServer(self, action_type, name, execute, **options)

    def explain(self, error: BaseException) -> tuple[Code, str]:
        if isinstance(error, AttentionError):
            return error.code, str(error)
        if self.context.ok():
            self.get_logger().error("".join(traceback.format_exception(error)), throttle_duration_sec=_REPEAT_WARNING_S)
        return Code.INTERNAL_ERROR, f"{self.get_name()} failed ({error!r}); see its log, and please report this"

    def complain(self, problem: str) -> None:
        """Logs a problem that may come with every frame, now and then, and shows it in the next health report."""
        self._problem, kind = problem, "".join(filter(str.isalpha, problem))[:40]
        if self.context.ok() and time.monotonic() >= self._warned_at.get(kind, 0):
            self._warned_at[kind] = time.monotonic() + _REPEAT_WARNING_S
            self.get_logger().warning(problem)

    def report_health(self, values: Callable[[], dict[str, object]]) -> None:
        publisher = self.create_publisher(DiagnosticArray, "/diagnostics", qos.RESULTS)

        def publish() -> None:
            pairs = [KeyValue(key=key, value=str(value)) for key, value in values().items()]
            problem, self._problem = self._problem, ""
            status = DiagnosticStatus(
                level=DiagnosticStatus.WARN if problem else DiagnosticStatus.OK,
                name=self.get_fully_qualified_name(),
                message=problem or "ok",
                hardware_id=self.get_namespace(),
                values=pairs,
            )
            report = DiagnosticArray(status=[status])
            report.header.stamp = self.get_clock().now().to_msg()
            publisher.publish(report)

        self.every(1.0, publish)

    async def until(self, condition: Callable[[], object], timeout_s: float = float("inf")) -> bool:
        """Polls, because rclpy's futures have no timeout and do not wake the executor from another thread."""
        deadline, over = time.monotonic() + timeout_s, Future()

        def check() -> None:
            if not over.done() and (condition() or time.monotonic() > deadline):
                over.set_result(None)

        if not condition():
            timer = self.every(_POLL_S, check)
            await over
            self.destroy_timer(timer)
        return bool(condition())

    async def ask(self, client: Any, request: Any, peer: str) -> Any:
        """Another node's reply. Its failure is raised as our own."""
        future = client.call_async(request) if await self.until(client.service_is_ready, PEER_WAIT_S) else None
        if future is None or not await self.until(future.done, PEER_WAIT_S):
            if future is not None:
                client.remove_pending_request(future)
            raise AttentionError(f"the {peer} node does not answer; check that it is running", Code.UNAVAILABLE)
        if not (reply := future.result()).success:
            raise AttentionError(reply.message, Code(reply.code))
        return reply

    def _declare(
        self, name: str, default: Any, description: str, limits: tuple[Any, Any] | None, live: bool, nodes: object
    ) -> None:
        descriptor = ParameterDescriptor(description=description, read_only=not live)
        if limits and isinstance(default, int):
            descriptor.integer_range = [IntegerRange(from_value=limits[0], to_value=limits[1])]
        elif limits:
            descriptor.floating_point_range = [FloatingPointRange(from_value=limits[0], to_value=limits[1])]
        try:
            self.declare_parameter(name, default, descriptor)
        except ParameterException as error:
            bounds = f" from {limits[0]} to {limits[1]}" if limits else ""
            raise AttentionError(
                f"the parameter {name} is wrong ({error}); give a value{bounds} written like {default!r}"
            ) from error
