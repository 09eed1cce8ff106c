"""Runs a node, or all the stages' nodes `together`: python -m attention_nodes.nodes NAME [--ros-args ...]"""

from __future__ import annotations

import importlib
import os
import signal
import sys
import threading
import time
import traceback
from typing import Any, NoReturn

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.process import STOP_SIGNALS, set_up_process, yield_to_following
from attention_nodes.core.settings import GROUNDING, NODES
from attention_nodes.nodes.bringup.dds_profile import dds_profile
from attention_nodes.nodes.bringup.plan import REFUSED_STATUS, TOGETHER

_GRACE_S = 2.0  # to leave DDS in order; a node that is still loading or learning is cut off
_SWITCH_S = 0.0005  # following gives up the interpreter at each array operation, and needs it back soon
_STOPPING = threading.Event()


def main(name: str, arguments: list[str]) -> NoReturn:
    # One thread takes the stop signals. As exceptions, they would leave rclpy's objects half made, or get lost.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    set_up_process()
    sys.setswitchinterval(_SWITCH_S)
    executors: list[Any] = []
    threading.Thread(target=_stop_on_signal, args=[executors], daemon=True).start()
    names = NODES if name == TOGETHER else (name,)
    try:
        _run(names, arguments, executors)
    except AttentionError as error:
        print(f"{name}: {error}", file=sys.stderr)
        _exit(REFUSED_STATUS)
    except Exception:
        traceback.print_exc()
        _exit(1)
    _exit(0)


def _exit(status: int) -> NoReturn:
    # Worker threads may be inside native code, which a normal exit would wait for or crash in. The store is atomic.
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)


def _stop_on_signal(executors: list[Any]) -> NoReturn:
    signal.sigwait(STOP_SIGNALS)
    _STOPPING.set()
    for executor in executors:
        executor.create_task(lambda: None)  # ends its wait
    time.sleep(_GRACE_S)
    _exit(0)


def _run(names: tuple[str, ...], arguments: list[str], executors: list[Any]) -> None:
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    from attention_nodes.nodes.common.rclpy_internals import WatchedExecutor

    kinds = list(map(_node_class, names))
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise AttentionError(f"ROS refused its arguments or a parameter file: {error}") from error
    nodes: list[Any] = []
    try:
        with dds_profile():
            nodes += (kind() for kind in kinds)
            if names == NODES and nodes[0].settings().knows_words:
                nodes.append(_node_class(GROUNDING)())
        for node in nodes:
            node.start()
        # An executor for each, so that a check in recognition does not hold up the camera.
        executors += [WatchedExecutor() for _ in nodes]
        first, *others = zip(executors, nodes, strict=True)
        threads = [threading.Thread(target=_spin, args=pair, daemon=True) for pair in others]
        for thread in threads:
            thread.start()
        _spin(*first)
        for thread in threads:
            thread.join()
    finally:
        rclpy.shutdown()  # first, which tells the worker threads to keep quiet about what is taken from under them
        for node in nodes:
            node.destroy_node()


def _node_class(name: str) -> Any:
    return getattr(
        importlib.import_module(f"attention_nodes.nodes.{name}.node"), f"{name.title().replace('_', '')}Node"
    )


def _spin(executor: Any, node: Any) -> None:
    executor.add_node(node)
    if node.get_name() == "recognition":
        yield_to_following()
    while not _STOPPING.is_set():
        try:
            executor.spin_once()
        except Exception as error:
            node.survive(error)
    node.stop(executor)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[1:])
