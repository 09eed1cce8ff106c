"""The console's server: who may use it, and its limits."""

import asyncio
import http.client
import json
import os
from urllib.parse import urlencode

import numpy as np
import pytest
from browser import browser, port_of, press
from playwright.sync_api import expect
from scenes import attention_command
from system import System, camera, ros_image, wait_for
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from attention_nodes.console.guards import TOKEN_VARIABLE, Guards

TOKEN = "a long enough tökén; really"


def get(port, path="/", method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request(method, path, headers=headers)
    reply = connection.getresponse()
    connection.close()
    return reply


def talk(port, *messages, **headers):
    """The reply to each message over the WebSocket; None once it is closed."""

    async def run():
        socket = await websocket_connect(HTTPRequest(f"ws://127.0.0.1:{port}/socket", headers=headers))
        replies = []
        for message in messages:
            await socket.write_message(message if isinstance(message, str) else json.dumps({"id": 1, **message}))
            replies.append((reply := await socket.read_message()) and json.loads(reply))
        socket.close()
        return replies

    return asyncio.run(run())


def test_other_origins_and_hosts_are_refused(system):
    port = port_of(system)
    assert get(port).status == get(port, Host=f"localhost:{port}").status == 200
    assert "default-src 'self'" in get(port).headers["Content-Security-Policy"]
    assert "result" in talk(port, {"ask": "status"}, Origin=f"http://127.0.0.1:{port}")[0]
    rebound = {"Host": f"other.example:{port}", "Origin": f"http://other.example:{port}"}
    for headers in ({"Origin": "http://other.example"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}, rebound):
        assert get(port, **headers).status == 403
        with pytest.raises(HTTPClientError, match="403"):
            talk(port, **headers)
    assert get(port, "/../server.py").status == 403


def test_requests_are_limited_and_bad_ones_explained(system):
    port = port_of(system)
    assert get(port, method="POST", **{"Content-Length": "70000"}).status == 400
    bad = [
        "not JSON",
        {"ask": "__init__"},
        {"ask": "forget", "with": {"name": "cup", "example_id": -1}},
        {"ask": "set_task", "with": {"keywords": [{"name": 5}]}},
        {"ask": "teach", "with": {"frame": 1, "name": "cup", "boxes": []}},
    ]
    *replies, last = talk(port, *bad, {"ask": "status", "padding": "x" * 70_000})
    assert all("error" in reply for reply in replies)
    assert "that frame is gone" in replies[-1]["error"]
    assert last is None


def test_a_browser_that_stops_reading_holds_up_nothing(system):
    async def run():
        stalled = await websocket_connect(f"ws://127.0.0.1:{port_of(system)}/socket")
        for _ in range(12):
            await stalled.write_message(json.dumps({"id": 1, "ask": "view", "with": {"layer": ""}}))
        # This blocks the client's loop, so nothing is read meanwhile.
        before = system.next_health("working_memory")["processed"]
        wait_for(lambda: system.next_health("working_memory")["processed"] > before + 30)
        stalled.close()

    with camera(
        system.node, system.camera_topic, ros_image(np.random.default_rng(0).integers(0, 256, (720, 1280, 3), np.uint8))
    ):
        asyncio.run(run())


def test_a_token_guards_the_page_and_the_socket(node, tmp_path):
    arguments = "console:=true", "nodes:=", "console_port:=0"
    with System(node, tmp_path, *arguments, env=os.environ | {TOKEN_VARIABLE: TOKEN}) as system:
        port = port_of(system)
        assert (
            get(port).status
            == get(port, "/main.js?token=wrong").status
            == get(port, Cookie="attention_token=00").status
            == 401
        )
        with pytest.raises(HTTPClientError, match="401"):
            talk(port)
        cookie = get(port, f"/?{urlencode({'token': TOKEN})}").headers["Set-Cookie"]
        assert "HttpOnly" in cookie
        assert "result" in talk(port, {"ask": "status"}, Cookie=cookie.partition(";")[0])[0]
    assert "tök" not in system.log


def test_any_address_but_loopback_needs_a_token():
    result = attention_command(
        "up", "console:=true", "nodes:=", "console_host:=0.0.0.0", env=os.environ | {TOKEN_VARIABLE: ""}
    )
    assert (result.returncode, "needs a token" in result.stderr) == (1, True)
    guards = Guards("0.0.0.0", TOKEN)
    assert [guards.expects(name) for name in ("192.168.1.7", "localhost", "other.example")] == [True, True, False]


def test_a_wrong_token_and_one_that_is_no_longer_valid_are_named(node, tmp_path):
    def console(token, port):
        return System(
            node,
            tmp_path,
            "console:=true",
            "nodes:=",
            f"console_port:={port}",
            env=os.environ | {TOKEN_VARIABLE: token},
        )

    with browser() as opened:
        with console(TOKEN, 0) as first:
            page = opened(port := port_of(first))
            page.goto(f"{page.url}?token=wrong")
            expect(page.get_by_role("alert")).to_have_text("That token is wrong.")
            expect(page).to_have_url(f"http://127.0.0.1:{port}/")
            expect(page.get_by_role("button")).to_have_css("background-color", "rgb(95, 220, 140)")
            page.get_by_label("token").fill(TOKEN)
            press(page, "Open")
            expect(page.locator("#namespace")).to_have_text(first.namespace)
            assert "token" not in page.url
        with console(TOKEN[::-1], port):
            expect(page.get_by_text("no longer valid")).to_be_visible()
