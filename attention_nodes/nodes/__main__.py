"""Runs a node, or the four stages' nodes `together`: python -m attention_nodes.nodes NAME [--ros-args ...]"""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
import threading
from typing import Any, NoReturn

from attention_nodes.bringup import REFUSED_STATUS, TOGETHER
from attention_nodes.errors import AttentionError
from attention_nodes.process import STOPPING, set_up_process
from attention_nodes.settings import NODES
from attention_nodes.share import SHARE

_OWN_DDS_SETTINGS = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")


def main(name: str, arguments: list[str]) -> NoReturn:
    set_up_process()
    names = NODES if name == TOGETHER else (name,)
    if not any(map(os.environ.get, _OWN_DDS_SETTINGS)):
        profiles = "fastdds_camera.xml" if {"salience", "console"} & set(names) else "fastdds.xml"
        os.environ[_OWN_DDS_SETTINGS[0]] = str(SHARE / "config" / profiles)
    status = 0
    try:
        _run(names, arguments)
    except KeyboardInterrupt:
        pass
    except AttentionError as error:
        print(f"{name}: {error}", file=sys.stderr)
        status = REFUSED_STATUS
    # Worker threads may be inside native code, which a normal exit would wait for or crash in. The store is atomic.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def _run(names: tuple[str, ...], arguments: list[str]) -> None:
    import rclpy

    modules = {name: importlib.import_module(f"attention_nodes.nodes.{name}") for name in names}
    try:
        rclpy.init(args=arguments)
    except RuntimeError as error:
        raise AttentionError(f"ROS refused its arguments or a parameter file: {error}") from error
    nodes: list[Any] = []
    threads: list[threading.Thread] = []
    try:
        nodes += (getattr(module, f"{name.title().replace('_', '')}Node")() for name, module in modules.items())
        for node in nodes:
            node.start()
        # An executor for each, so that a check in recognition does not hold up the camera.
        for node in nodes[1:]:
            threads.append(threading.Thread(target=_spin, args=[node], daemon=True))
            threads[-1].start()
        _spin(nodes[0])
    except Exception:
        if rclpy.ok():  # otherwise a signal has pulled the context from under the node
            raise
    finally:
        with contextlib.suppress(Exception):  # the signal handler's own shutdown may be under way
            rclpy.try_shutdown()
        for thread in threads:
            thread.join(1.0)
        for node in nodes:
            node.destroy_node()


def _spin(node: Any) -> None:
    from rclpy.executors import SingleThreadedExecutor

    executor = SingleThreadedExecutor()  # the multi-threaded one loses most frames under load
    executor.add_node(node)
    while node.context.ok():
        try:
            executor.spin_once()
        except Exception as error:
            if STOPPING.is_set() or not node.context.ok():  # inside rclpy's native code, Ctrl-C becomes another error
                return
            node.survive(error)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[1:])
