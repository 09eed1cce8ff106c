"""Runs one node: python -m attention_nodes.nodes NAME [--ros-args ...]"""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from typing import Any, NoReturn

from attention_nodes.errors import AttentionError
from attention_nodes.process import set_up_process
from attention_nodes.share import SHARE

_OWN_DDS_SETTINGS = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")


def main(name: str, arguments: list[str]) -> NoReturn:
    set_up_process()
    if name == "salience" and not any(map(os.environ.get, _OWN_DDS_SETTINGS)):
        os.environ[_OWN_DDS_SETTINGS[0]] = str(SHARE / "config" / "fastdds_camera.xml")
    status = 0
    try:
        _run(name, arguments)
    except KeyboardInterrupt:
        pass
    except AttentionError as error:
        print(f"{name}: {error}", file=sys.stderr)
        status = 1
    # Worker threads may be inside native code, which a normal exit would wait for or crash in. The store is atomic.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def _run(name: str, arguments: list[str]) -> None:
    import rclpy

    node_type = getattr(
        importlib.import_module(f"attention_nodes.nodes.{name}"), f"{name.title().replace('_', '')}Node"
    )
    try:
        rclpy.init(args=arguments)
    except RuntimeError as error:
        raise AttentionError(f"ROS refused its arguments or a parameter file: {error}") from error
    node = None
    try:
        node = node_type()
        node.get_logger().info("ready")
        _spin(node)
    except Exception:
        if rclpy.ok():  # otherwise a signal has pulled the context from under the node
            raise
    finally:
        with contextlib.suppress(Exception):  # the signal handler's own shutdown may be under way
            rclpy.try_shutdown()
        if node is not None:
            node.destroy_node()


def _spin(node: Any) -> None:
    from rclpy.executors import SingleThreadedExecutor

    executor = SingleThreadedExecutor()  # the multi-threaded one loses most frames under load
    executor.add_node(node)
    while node.context.ok():
        try:
            executor.spin_once()
        except Exception as error:
            node.complain(node.explain(error)[1])


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[1:])
