"""How long the nodes and their clients wait for each other, and what they make of a reply."""

from __future__ import annotations

import threading
from typing import Any

from attention_nodes.core.errors import AttentionError, Code

CHECK_PERIOD_S = 0.2  # between looks at what sends no event, such as the ROS graph; a person hardly notices it
BRIEF_WAIT_S = 3.0  # for a reply that is asked for again, or whose absence someone is waiting to hear of
PEER_WAIT_S = 10.0  # after which a node that does not answer, or sends nothing, is given up
LEASE_S = 15.0  # after which a goal whose client has gone is canceled
LEARNING_WAIT_S = 120.0  # for a reply that may have to wait until pictures are learned


def ending(future: Any) -> threading.Event:
    """For a thread other than the executor's to wait on."""
    done = threading.Event()
    future.add_done_callback(lambda _: done.set())
    return done


def set_outcome(reply: Any, code: Code, message: str) -> Any:
    reply.success, reply.code, reply.message = code is Code.OK, int(code), message
    return reply


def successful(reply: Any) -> Any:
    if not reply.success:
        raise AttentionError(reply.message, Code(reply.code))
    return reply
