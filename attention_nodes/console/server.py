"""Serves the page, and answers its requests over one WebSocket.

The page asks for everything, each picture too, so nothing piles up for a slow browser.
"""

from __future__ import annotations

import asyncio
import contextlib
import json
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

from tornado import httpserver, netutil, web, websocket

from attention_nodes.console.guards import Guards, same_origin
from attention_nodes.core.errors import AttentionError

MOST_REQUEST_BYTES = 65_536
_MOST_BROWSERS, _MOST_OPEN_REQUESTS = 16, 16
_COOKIE = "attention_token"
_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
_PAGE = Path(__file__).parent / "page"
_PUBLIC = ("/style.css", "/icon.svg", "/sign-in.js")  # the sign-in form needs them


class Conversation(Protocol):
    """One browser's dealings with the robot."""

    def answer(self, request: dict[str, Any]) -> object:
        """May block. Raises AttentionError for a request that cannot be met."""

    def close(self) -> None: ...


class _Guarded(web.RequestHandler):
    def set_default_headers(self) -> None:
        self.set_header("Content-Security-Policy", _POLICY)
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Cache-Control", "no-cache")

    def prepare(self) -> None:
        guards: Guards = self.settings["guards"]
        request, offered = self.request, self.get_argument("token", "")
        if not guards.expects(request.host_name.strip("[]")):
            raise web.HTTPError(403, reason="Unexpected Host: use the robot's address or its own name")
        if not same_origin(request.headers.get("Origin"), request.host):
            raise web.HTTPError(403, reason="Request from another origin")
        kept = self.get_cookie(_COOKIE) or ""
        if guards.token and offered and guards.accepts(offered):
            self.set_cookie(_COOKIE, guards.token.encode().hex(), httponly=True, samesite="Lax")
            self.redirect("/", status=303)  # so that the token leaves the address bar
        elif not guards.accepts(_from_hex(kept)) and request.path not in _PUBLIC:
            problem = "That token is wrong." if offered else "The token that you gave is no longer valid." * bool(kept)
            self.set_status(401)
            self.finish((_PAGE / "sign-in.html").read_text().replace("{problem}", problem))


def _from_hex(text: str) -> str:
    try:
        return bytes.fromhex(text).decode()
    except ValueError:
        return ""


class _Page(_Guarded, web.StaticFileHandler):
    def post(self, _: str) -> None:
        """From a sign-in form that is no longer needed."""
        self.redirect("/", status=303)


class _Socket(_Guarded, websocket.WebSocketHandler):
    _session: Conversation | None = None

    def open(self, *args: str, **kwargs: str) -> None:
        self._open_requests: set[asyncio.Task[None]] = set()
        if len(self.settings["sockets"]) >= _MOST_BROWSERS:
            self.close(1013, "too many browsers")
            return
        self.settings["sockets"].add(self)
        # Threads of its own, so that a browser that waits for teaching holds up no other.
        self._session, self._workers = self.settings["begin_session"](), ThreadPoolExecutor(_MOST_OPEN_REQUESTS)

    def on_close(self) -> None:
        if self._session:
            self.settings["sockets"].discard(self)
            self._session.close()
            self._workers.shutdown(wait=False, cancel_futures=True)

    def on_message(self, message: str | bytes) -> None:
        if len(self._open_requests) >= _MOST_OPEN_REQUESTS:
            self.close(1008, "too many open requests")
        elif self._session:
            self._open_requests.add(task := asyncio.create_task(self._answer(self._session, message)))
            task.add_done_callback(self._open_requests.discard)

    async def _answer(self, session: Conversation, message: str | bytes) -> None:
        reply: dict[str, Any] = {}
        try:
            request = json.loads(message)
            reply["id"] = request["id"]
            reply["result"] = await asyncio.wrap_future(self._workers.submit(session.answer, request))
        except AttentionError as error:
            reply["error"] = str(error)
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
            reply["error"] = f"the request is malformed ({error!r}); reload the page"
        except RuntimeError as error:  # ROS's, as the node stops under a request
            reply["error"] = f"the console cannot reach ROS ({error})"
        with contextlib.suppress(websocket.WebSocketClosedError):
            await self.write_message(json.dumps(reply))


def serve(guards: Guards, port: int, begin_session: Callable[[], Conversation]) -> int:
    """Serves from a thread of its own, and returns the port."""
    try:
        sockets = netutil.bind_sockets(port, guards.host)
    except OSError as error:
        raise AttentionError(
            f"the console cannot listen on {guards.host} port {port} ({error}); set console_host or console_port"
        ) from error
    logging.getLogger("tornado.access").disabled = True  # it would log tokens

    async def run() -> None:
        page = {"path": _PAGE, "default_filename": "index.html"}
        application = web.Application(
            [("/socket", _Socket), ("/(.*)", _Page, page)],
            guards=guards,
            begin_session=begin_session,
            sockets=set(),
            websocket_max_message_size=MOST_REQUEST_BYTES,
            websocket_ping_interval=20,
        )
        limits: dict[str, Any] = dict.fromkeys(("max_header_size", "max_body_size"), MOST_REQUEST_BYTES)
        httpserver.HTTPServer(application, idle_connection_timeout=60, **limits).add_sockets(sockets)
        await asyncio.Event().wait()

    threading.Thread(target=asyncio.run, args=[run()], daemon=True).start()
    return int(sockets[0].getsockname()[1])
