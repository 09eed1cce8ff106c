"""A node with a thread of its own, for the client and for programs that are not nodes themselves."""

from __future__ import annotations

import itertools
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import rclpy
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

_numbers = itertools.count()


@contextmanager
def spinning_node(name: str, context: Any = None, on_end: Callable[[], object] = bool) -> Iterator[Any]:
    """By default in a context of its own, which leaves signals to the caller. `on_end` is the thread's last act."""
    with ExitStack() as stack:
        if context is None:
            rclpy.init(args=[], context=(context := rclpy.Context()), signal_handler_options=SignalHandlerOptions.NO)
            stack.callback(context.try_shutdown)
        options = {"context": context, "start_parameter_services": False, "use_global_arguments": False}
        node = rclpy.create_node(f"{name}_{os.getpid()}_{next(_numbers)}", **options)
        stack.callback(node.destroy_node)
        executor, stop = SingleThreadedExecutor(context=context), threading.Event()
        stack.callback(executor.shutdown)
        executor.add_node(node)

        def spin() -> None:
            with ExitStack() as last:
                last.callback(on_end)
                while not stop.is_set() and context.ok():
                    try:
                        executor.spin_once(timeout_sec=0.1)
                    except InvalidHandle:  # the caller's thread has just destroyed a publisher or a subscription
                        pass
                    except Exception:
                        if context.ok():  # rclpy has several ways to say that it has been shut down
                            raise

        (thread := threading.Thread(target=spin, daemon=True)).start()
        try:
            yield node
        finally:
            stop.set()
            thread.join()
