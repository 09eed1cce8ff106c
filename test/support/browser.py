"""The console in headless Chromium."""

import contextlib
import re

import psutil
from chromium import chromium
from playwright.sync_api import expect
from system import wait_for

from attention_nodes.io.ros_messages.images import decode_image

expect.set_options(timeout=30_000)


def port_of(system):
    return int(wait_for(lambda: re.search(r"the console is at http://127.0.0.1:(\d+)/", system.log))[1])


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


def draw(page, box):
    page.locator("#stage").scroll_into_view_if_needed()
    start, end = corners(page, box)
    page.mouse.move(**start)
    page.mouse.down()
    page.mouse.move(**end)
    page.mouse.up()


def swipe(page, *fingers):
    """Each finger is its first point and its last."""
    session, (starts, ends) = page.context.new_cdp_session(page), zip(*fingers, strict=True)
    for kind, points in (("touchStart", starts), ("touchMove", ends), ("touchEnd", [])):
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": list(points)})


@contextlib.contextmanager
def stopped(process):
    process.suspend()
    try:
        yield
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.resume()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@contextlib.contextmanager
def browser():
    """Yields the function that opens a page. No page may throw an error, or ask anything of another host."""
    faults = []

    def opened(port, **options):
        page, address = launched.new_page(**options), f"http://127.0.0.1:{port}/"
        page.set_default_timeout(30_000)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith((address, "data:")) or faults.append(request.url))
        page.goto(address)
        return page

    with chromium() as launched:
        yield opened
    assert faults == []
