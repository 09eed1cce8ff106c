"""The entry point. Modules load only when their command runs, so that the offline commands need no ROS."""

from __future__ import annotations

import importlib
import io
import logging
import os
import sys

from attention_nodes.cli.arguments import build_parser
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.process import set_up_process

_INTERRUPTED = 130


def main() -> int:
    set_up_process()
    (handler := logging.StreamHandler()).setFormatter(logging.Formatter("attention: %(message)s"))
    logging.getLogger("attention_nodes").addHandler(handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the terminal's encoding
    try:
        arguments = build_parser().parse_args()
        module, function = arguments.handler.split(":")
        getattr(importlib.import_module(f"attention_nodes.cli.{module}"), function)(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (AttentionError, OSError) as error:
        print(f"attention: {error}", file=sys.stderr)
        return 1
    return 0
