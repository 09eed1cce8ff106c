"""Who may use the console."""

from __future__ import annotations

import hmac
import ipaddress
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from attention_nodes.core.errors import AttentionError

TOKEN_VARIABLE = "ATTENTION_CONSOLE_TOKEN"  # not a parameter, which anyone on the ROS graph could read
_SHORTEST_TOKEN = 16


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    return name == "localhost" or bool((address := _address(name)) and address.is_loopback)


@dataclass(frozen=True)
class Guards:
    host: str  # that the server listens on
    token: str

    def __post_init__(self) -> None:
        if (self.token or not _is_loopback(self.host)) and len(self.token) < _SHORTEST_TOKEN:
            raise AttentionError(
                f"a console on {self.host!r} needs a token of at least {_SHORTEST_TOKEN} characters; "
                f"run `export {TOKEN_VARIABLE}=$(openssl rand -hex 16)` first"
            )

    def expects(self, name: str) -> bool:
        """Whether a request may name this host. Another site can point a name of its own here, but not an address."""
        if _is_loopback(self.host):
            return _is_loopback(name)
        own = socket.gethostname().lower()
        return bool(_address(name)) or name in ("localhost", self.host.lower(), own, f"{own}.local")

    def accepts(self, token: str) -> bool:
        return not self.token or hmac.compare_digest(token.encode(), self.token.encode())


def same_origin(origin: str | None, host: str) -> bool:
    """A program that is no browser sends no origin."""
    return origin is None or urlsplit(origin).netloc.lower() == host.lower()
