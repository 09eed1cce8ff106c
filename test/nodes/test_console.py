"""The web console, in headless Chromium, against the real nodes."""

import asyncio
import http.client
import json
import os
import re
import shutil
from urllib.parse import urlencode

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from scenes import CUP_BOX, CUP_ELSEWHERE, attention_command, scene
from system import System, camera, ros_image, wait_for
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from attention_nodes.console.guards import TOKEN_VARIABLE, Guards
from attention_nodes.io.ros_messages.images import decode_image

TAUGHT_SCENE, THERE = scene(0, cup=CUP_BOX), scene(1, cup=CUP_ELSEWHERE)
NAME = '<img src=x onerror="document.title=1">cup'
TOKEN = "a long enough tökén; really"
expect.set_options(timeout=30_000)


def port_of(system):
    return int(wait_for(lambda: re.search(r"the console is at http://127.0.0.1:(\d+)/", system.log))[1])


@pytest.fixture(scope="module")
def system(node, tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    with System(
        node, folder, f"memory:={folder}/memory", "profile:=lite", "console:=true", "console_port:=0"
    ) as system:
        yield system.ready()
        assert "Traceback" not in system.log


@pytest.fixture
def open_page(system):
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    faults = []

    def opened(port=None, **options):
        page, address = browser.new_page(**options), f"http://127.0.0.1:{port or port_of(system)}/"
        page.set_default_timeout(30_000)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith((address, "data:")) or faults.append(request.url))
        page.goto(address)
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield opened
        browser.close()
    assert faults == []
    system.set_task()
    for one in system.call("list_objects").objects:
        system.call("forget", name=one.name)


def corners(page, box):
    stage = page.locator("#stage").bounding_box()
    zoom, (x, y, width, height) = stage["width"] / 640, box
    return [
        {"x": stage["x"] + left * zoom, "y": stage["y"] + top * zoom} for left, top in ((x, y), (x + width, y + height))
    ]


def freeze(page):
    page.get_by_role("button", name="Freeze to teach").click()


def example(system, name):
    taught = next(one for one in system.call("list_objects").objects if one.name == name)
    reply = system.call("get_example", name=name, example_id=taught.example_ids[0])
    return decode_image(reply.image), [(box.x, box.y, box.width, box.height) for box in reply.boxes]


def test_draw_a_box_set_the_task_see_it_found_correct_it_and_delete_it(system, open_page):
    with camera(system.node, system.camera_topic, ros_image(TAUGHT_SCENE)) as showing:
        page = open_page()
        freeze(page)
        showing[0] = ros_image(THERE[:470])  # the camera moves on
        system.next_detections(lambda message: message.image_height == 470)
        start, end = corners(page, CUP_BOX)
        page.mouse.move(**start)
        page.mouse.down()
        page.mouse.move(**end)
        page.mouse.up()
        page.keyboard.type(NAME)
        page.get_by_label("Class").fill("cup")
        page.keyboard.press("Enter")
        expect(page.locator("#gallery h3")).to_have_text(f"{NAME} in cup")
        expect(page.locator("#gallery img")).to_have_attribute("src", re.compile("^data:image/jpeg"))
        picture, boxes = example(system, NAME)
        assert np.array_equal(picture, TAUGHT_SCENE)
        assert boxes == [pytest.approx(CUP_BOX, abs=2)]

        page.get_by_label("Add a keyword").select_option("tableware")
        page.get_by_label("Relevance of tableware").fill("3")
        page.get_by_role("button", name="Set task").click()
        found = page.locator("#detections button")
        expect(found).to_contain_text(f"{NAME} #")
        start, end = corners(page, CUP_ELSEWHERE)
        assert start["x"] < (shown := found.bounding_box())["x"] + shown["width"] / 2 < end["x"]
        assert [(one.name, one.relevance) for one in system.tasks[-1].keywords] == [("tableware", 3)]
        expect(page.locator("#found")).to_contain_text("in view")
        expect(page.locator("#graph")).to_contain_text(f"includes {NAME}")
        page.locator("#verdicts summary").click()
        expect(page.get_by_text("tableware [includes] cup")).to_be_visible()
        expect(page.locator("#health")).to_contain_text(re.compile(r"[1-9]\d* frames/s\d+ ms"))
        for layer, legend in (("Salience", "not salient"), ("Relevance", "suppressed")):
            page.locator("#layers").get_by_text(layer).click()
            expect(page.locator("#legend")).to_contain_text(legend)
            expect(page.locator("#layer")).to_be_visible()

        found.click(force=True)
        page.get_by_role("button", name="It is not").click()
        expect(page.locator("#gallery")).to_contain_text("not this")
        assert len(system.call("list_objects").objects[0].negative_example_ids) == 1
        for answer, left in (("Cancel", 1), ("Delete", 0)):
            page.get_by_role("button", name=f"Delete {NAME}", exact=True).click()
            page.get_by_role("dialog").get_by_role("button", name=answer).click()
            expect(page.locator("#gallery h3")).to_have_count(left)
            assert len(system.call("list_objects").objects) == left
        assert page.title() == "Attention"


def test_touch_and_keyboard_at_a_phone_s_width(system, open_page):
    with camera(system.node, system.camera_topic, ros_image(TAUGHT_SCENE)):
        page = open_page(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
        page.get_by_role("button", name="Freeze to teach").tap()
        session, (start, end) = page.context.new_cdp_session(page), corners(page, CUP_BOX)
        for kind, points in (("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])):
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.get_by_role("button", name="Add a box").press("Enter")
        for key in ("ArrowRight", "Shift+ArrowDown"):
            page.keyboard.press(key)
        page.get_by_label("Name").fill("W" * 200)
        page.keyboard.press("Enter")
        expect(page.locator("#gallery h3")).to_have_count(1)
        assert example(system, "W" * 200)[1] == [pytest.approx(CUP_BOX, abs=3), pytest.approx((292, 216, 64, 52))]
        expect(page.locator("#add-keyword optgroup[label=Taught] option")).to_have_count(1)
        page.get_by_label("Add a keyword").press("ArrowDown")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        wait_for(lambda: system.tasks[-1].keywords)
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_captions_become_a_layer_of_words(system, open_page):
    with camera(system.node, system.camera_topic, ros_image(TAUGHT_SCENE[:400])) as showing:
        page = open_page()
        for count, (image, words) in enumerate([(TAUGHT_SCENE, "wall, Cup"), (THERE[:, :400], "wall")], start=1):
            showing[0] = ros_image(image)
            expect(page.locator("#scanpath")).to_have_attribute("viewBox", "0 0 {1} {0}".format(*image.shape))
            freeze(page)
            page.get_by_role("textbox", name="Words").fill(words)
            page.keyboard.press("Enter")
            expect(page.locator("#notice")).to_contain_text(f"Captions stored: {count}")
        page.get_by_role("button", name="Learn from captions").click()
        page.locator("#layers").get_by_text("Words").click()
        expect(page.locator("#legend")).to_contain_text("wall")


def test_it_says_what_is_missing_reconnects_and_listens_only_for_a_browser(node, open_page, known, tmp_path, system):
    def topics():
        return {name for name, _ in node.get_subscriber_names_and_types_by_node("console", partial.namespace)}

    arguments = *known, "console:=true", "nodes:=salience,biasing,working_memory"
    with System(node, tmp_path, *arguments, "console_port:=0") as partial:
        page = open_page(port := port_of(partial))
        expect(page.locator("#curtain")).to_have_text(f"No camera: nothing arrives on {partial.camera_topic}.")
        expect(page.locator("#alerts")).to_have_text("The recognition node is missing. Check that it is running.")
    expect(page.locator("#curtain")).to_contain_text("Not connected")
    with (
        System(node, tmp_path, *arguments, f"console_port:={port}") as partial,
        camera(node, partial.camera_topic, ros_image(THERE)),
    ):
        expect(page.locator("#picture")).to_be_visible()
        expect(page.locator("#gallery h3")).to_have_count(2)
        wait_for(lambda: partial.camera_topic in topics())
        assert not any("internal" in topic for topic in topics())
        page.close()
        wait_for(lambda: not topics())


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
