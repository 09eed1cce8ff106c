"""A node's part of /diagnostics: its rate, latency and drops, its problems, and which of its peers have gone."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from std_msgs.msg import String

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.frames import Frame
from attention_nodes.core.settings import GROUNDING, NODES
from attention_nodes.nodes.common import qos

HEALTH_PERIOD_S = 1.0
_PEER_SILENT_S = 4.0  # heartbeats, because DDS takes 20 s to notice a killed process
_PEER_START_S = 20.0  # for one that is not in the ROS graph yet: a busy robot starts Python slowly
_HELD_UP_S, _BACKLOG_S = 2 * HEALTH_PERIOD_S, 0.5
REPEAT_WARNING_S = 10.0


class _Beat(NamedTuple):
    at: float
    process: str
    state: str
    steady_since: float  # when it was last found to have restarted, changed its state or been silent


_NEVER = _Beat(-math.inf, "", "", -math.inf)


class Health:
    def __init__(self, node: Any, state: Callable[[], str], grounded: bool) -> None:
        self._node, self._state, self._peers = node, state, (*NODES, GROUNDING) if grounded else NODES
        self.details: Callable[[], dict[str, object]] = dict
        # Returns a lasting problem that the log already has; or raises one that it should get.
        self.check: Callable[[], str] = str
        self.processed = self.dropped = 0
        self._last: dict[int, tuple[int, int]] = {}  # by camera
        self._latencies_ms: list[float] = []
        self._problem: tuple[bytes, str] | None = None
        self._warned_at: dict[str, float] = {}
        self._started_at = self._reported_at = self._listening_since = time.monotonic()
        self._resumed_at = -math.inf
        self.start_ns = time.time_ns()  # tells listeners of a restart
        self._heard: dict[str, _Beat] = {}
        self.on_beat: Callable[[str], object] = bool  # takes the name of an active peer
        self._reports = node.create_publisher(DiagnosticArray, "/diagnostics", qos.RESULTS)
        self._beats = node.create_publisher(String, "internal/heartbeat", qos.RESULTS)
        node.create_subscription(String, "internal/heartbeat", self._on_beat, qos.RESULTS)

    def note(self, frame: Frame, number: int) -> None:
        """This node has finished with the frame. `number` counts the epoch's frames that were sent to it."""
        if (last := self._last.get(frame.camera)) and last[0] == frame.epoch:
            self.dropped += number - last[1] - 1
        self._last[frame.camera] = frame.epoch, number
        self._latencies_ms.append((self._node.get_clock().now().nanoseconds - frame.stamp_ns) / 1e6)
        self.processed += 1

    def complain(self, problem: str, fatal: bool = False) -> None:
        """Shows in the next report, and now and then in the log. A `fatal` problem stops all results."""
        level, kind = DiagnosticStatus.ERROR if fatal else DiagnosticStatus.WARN, "".join(filter(str.isalpha, problem))
        if self._problem is None or level >= self._problem[0]:
            self._problem = level, problem
        if self._node.context.ok() and time.monotonic() >= self._warned_at.get(kind[:40], 0):
            self._warned_at[kind[:40]] = time.monotonic() + REPEAT_WARNING_S
            self._node.get_logger().warning(problem)

    def _on_beat(self, message: String) -> None:
        (peer, process, state), now = message.data.split(), time.monotonic()
        last = self._heard.get(peer, _NEVER)
        is_steady = last is _NEVER or (self.is_heard(peer) and (process, state) == (last.process, last.state))
        self._heard[peer] = _Beat(now, process, state, last.steady_since if is_steady else now)
        if state == "active":
            self.on_beat(peer)

    def heard_at(self, peer: str) -> float:
        return self._heard.get(peer, _NEVER).at

    def process_of(self, peer: str) -> str:
        """It changes at a restart. Empty until the peer has been heard."""
        return self._heard.get(peer, _NEVER).process

    def is_heard(self, peer: str) -> bool:
        return time.monotonic() - self.heard_at(peer) < _PEER_SILENT_S

    @property
    def is_catching_up(self) -> bool:
        """Whether this node has just been held up, so that what it now takes from its queues may be old."""
        now = time.monotonic()
        return now - self._reported_at > _HELD_UP_S or now - self._resumed_at < _BACKLOG_S

    def has_worked(self, peer: str, since: float) -> bool:
        last = self._heard.get(peer, _NEVER)
        return self.is_heard(peer) and last.state == "active" and last.steady_since <= since

    def _peers_starting(self, now: float) -> str:
        """Complains of those that have stopped, or were never started. All but phrases works without grounding."""
        if not (silent := [name for name in self._peers if not self.is_heard(name)]):
            return ""
        graph, namespace = self._node.get_node_names_and_namespaces(), self._node.get_namespace()
        new = [name for name in silent if name not in self._heard]
        starting = [name for name in new if (name, namespace) in graph or now - self._started_at < _PEER_START_S]
        if now - self._listening_since > _PEER_SILENT_S:
            if stopped := [name for name in silent if name not in new]:
                self.complain(
                    f"nothing is heard any more from {', '.join(stopped)}; see its log", stopped != [GROUNDING]
                )
            if absent := [name for name in new if name not in starting]:
                self.complain(
                    f"nothing is heard from {', '.join(absent)}; start it, or check ROS_DOMAIN_ID",
                    absent != [GROUNDING],
                )
        return f"waiting for {', '.join(starting)} to start" if starting else ""

    def report(self) -> None:
        node, now = self._node, time.monotonic()
        self._beats.publish(beat := String(data=f"{node.get_name()} {self.start_ns} {self._state()}"))
        self._on_beat(beat)
        if now - self._reported_at > _HELD_UP_S:  # this node was busy, and beats may be waiting for it
            self._listening_since = self._resumed_at = now
        lasting = self._peers_starting(now)
        try:
            lasting = self.check() or lasting
        except AttentionError as error:
            self.complain(str(error))
        if lasting and not self._problem:
            self._problem = DiagnosticStatus.WARN, lasting
        latencies, self._latencies_ms = self._latencies_ms, []
        values: dict[str, object] = {"state": self._state(), "started": self.start_ns}
        if node.get_name() != "biasing":
            values |= {"processed": self.processed, "dropped": self.dropped}
            values["rate_hz"] = round(len(latencies) / (now - self._reported_at), 1)
        if latencies:
            values |= {"latency_ms": round(statistics.median(latencies)), "worst_latency_ms": round(max(latencies))}
        (level, message), self._problem, self._reported_at = self._problem or (DiagnosticStatus.OK, "ok"), None, now
        status = DiagnosticStatus(
            level=level,
            name=node.get_fully_qualified_name(),
            message=message,
            hardware_id=node.get_namespace(),
            values=[KeyValue(key=key, value=str(value)) for key, value in (values | self.details()).items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = node.get_clock().now().to_msg()
        self._reports.publish(report)
