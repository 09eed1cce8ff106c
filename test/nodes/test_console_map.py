"""The map in the console, with 200 things from a detector, a depth camera with a pose, and a second camera."""

import array
import contextlib
import itertools
import re
import threading

import numpy as np
import pytest
from browser import browser, example, port_of, press, swipe
from geometry_msgs.msg import PoseStamped
from halls import view
from playwright.sync_api import expect
from rooms import LENS, MATRIX, quaternion
from scenes import CUP_BOX, scene
from sensor_msgs.msg import CameraInfo, Image
from system import System, camera, ros_image, wait_for

from attention_nodes import Attention, Box
from attention_nodes.core.geometry import overlaps
from attention_nodes.nodes.common.convert import filled

LABELS = "cupboard", "a tin with a very long name indeed", "<i>crate</i>"
THINGS = 200
CUP, PLAIN_CARTON = ((("red", 2.0, 0.0),), (("plain", 2.0, 0.0),))
LABEL_BOXES = "[...document.querySelectorAll('#map .label, #map .pin circle')].map(one => one.getBoundingClientRect())"


def stock(folder):
    """Teaches the cup, and has a detector report things on the floor of a store room, which lies behind the robot."""
    attention = Attention("lite", folder, external_labels=LABELS, stable_frame="map")
    attention.teach("cup", scene(0, cup=CUP_BOX), [CUP_BOX])
    boxes = [(40 + 120 * column, 50 + 110 * row, 40, 40) for row in range(4) for column in range(5)]
    stamps, depth = itertools.count(1000), np.full((480, 640), 4.0, np.float32)
    for bay in range(THINGS // len(boxes)):
        pose = np.diag([1.0, -1.0, -1.0, 1.0])  # looking down
        pose[:3, 3] = -6 - 6 * (bay % 3), 5 * (bay // 3), 4
        found = [(LABELS[n % 3], box, 0.6 + (n * 7 + bay) % 40 / 100) for n, box in enumerate(boxes)]
        geometry = {"calibration": LENS, "depth": depth, "pose": pose}
        for _ in range(2):
            attention.step(scene(bay), next(stamps) / 10, frame_id=f"bay{bay}", detections=found, **geometry)
    attention.save()


@contextlib.contextmanager
def head(node):
    """Yields a list whose only item is what it sees: an image, its depth and a pose."""
    kinds = {"image": Image, "depth": Image, "info": CameraInfo, "pose": PoseStamped}
    publishers = {name: node.create_publisher(kind, f"/head/{name}", 5) for name, kind in kinds.items()}
    showing, stop = [view(CUP)], threading.Event()

    def stream():
        while not stop.wait(0.2):
            (image, metres, pose), stamp = showing[0], node.get_clock().now().to_msg()
            depth = array.array("B", metres[::4, ::4].tobytes())
            turn = dict(zip("xyzw", quaternion(pose), strict=True))
            place = dict(zip("xyz", pose[:3, 3].tolist(), strict=True))
            messages = {
                "info": CameraInfo(width=640, height=480, k=MATRIX.ravel()),
                "pose": filled(PoseStamped(), {"pose": {"orientation": turn, "position": place}}),
                "depth": Image(height=120, width=160, encoding="32FC1", step=640, data=depth),
                "image": ros_image(image),
            }
            for name, message in messages.items():
                message.header.stamp, message.header.frame_id = stamp, "map" if name == "pose" else "eye"
                publishers[name].publish(message)

    (thread := threading.Thread(target=stream)).start()
    try:
        yield showing
    finally:
        stop.set()
        thread.join()


@pytest.fixture(scope="module")
def system(node, tmp_path_factory):
    stock((folder := tmp_path_factory.mktemp("map")) / "memory")
    topics = "image:=/head/image,/rear/image", "depth:=/head/depth,", "camera_info:=/head/info,", "pose:=/head/pose,"
    detector = "detector:=/boxes,", f"detector_labels:={','.join(LABELS)}"
    options = f"memory:={folder}/memory", "profile:=lite", "stable_frame:=map", "console:=true", "console_port:=0"
    with System(node, folder, *topics, *detector, *options, "single_process:=true") as system:
        yield system.ready()
        assert "Traceback" not in system.log


@pytest.fixture(scope="module")
def launched():
    with browser() as opened:
        yield opened


@pytest.fixture
def open_page(system, launched):
    with contextlib.ExitStack() as pages:
        yield lambda **options: pages.enter_context(launched(port_of(system), **options))


def ask(page, question):
    page.get_by_label("What to ask the map for").fill(question)
    page.keyboard.press("Enter")
    expect(page.locator("#answer")).not_to_have_text("Asking the robot…")


def names(system, question=""):
    return [f"{one.label} #{one.id}" for one in system.call("where_is", name=question).instances]


def place_of(page, thing_id):
    """The middle and the width of its outline on the screen, once the plan has been drawn again."""
    return page.evaluate(
        """async id => {
            await new Promise(requestAnimationFrame);
            const box = document.querySelector(`#map g[data-id="${id}"] polygon`).getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2, box.width];
        }""",
        thing_id,
    )


def covered_labels(page):
    boxes = page.evaluate(LABEL_BOXES)
    assert len(boxes) > 5
    return [
        (a, b)
        for a, b in itertools.combinations(boxes, 2)
        if min(a["right"], b["right"]) > max(a["left"], b["left"]) + 0.5
        and min(a["bottom"], b["bottom"]) > max(a["top"], b["top"]) + 0.5
    ]


def test_all_things_can_be_reached_and_the_page_agrees_with_the_robot(system, open_page):
    page = open_page()
    rows = page.locator("#found b")
    expect(page.locator("#answer")).to_have_text(f"{THINGS} things, the surest first.")
    for shown in range(50, THINGS, 50):
        expect(rows).to_have_count(shown)
        page.get_by_role("button", name="Show more").click()
    expect(rows).to_have_text(names(system))
    expect(page.locator("#found img").last).to_have_attribute("src", re.compile("^data:image/jpeg"))
    ask(page, "cup")
    expect(page.locator("#answer")).to_have_text("Nothing that is remembered fits “cup”.")
    ask(page, "The Cupboards")
    expect(rows).to_have_text(names(system, "The Cupboards")[:50])
    expect(page.locator("#answer")).to_have_text("70 things, the surest first. Read as 'cupboard'.")
    ask(page, "cupboard without")
    expect(page.locator("#answer")).to_contain_text("The word 'without' in 'cupboard without' is not understood")


def test_the_plan_has_each_thing_once_at_its_size_and_can_be_moved_by_mouse_keys_and_fingers(system, open_page):
    page = open_page(has_touch=True)
    expect(page.locator("#map .thing")).to_have_count(THINGS)
    page.locator("#map").scroll_into_view_if_needed()
    assert covered_labels(page) == []
    things = system.call("where_is").objects
    thing = min(
        things, key=lambda one: np.hypot(one.detection.position.point.x + 12, one.detection.position.point.y - 5)
    )
    own, other = thing.detection, min(things, key=lambda one: one.detection.position.point.x).detection
    x, y, width = place_of(page, own.id)
    pixels_a_metre = (x - place_of(page, other.id)[0]) / (own.position.point.x - other.position.point.x)
    assert width / pixels_a_metre == pytest.approx(thing.cuboid.size.x, rel=0.2)

    page.mouse.move(x, y)
    page.mouse.wheel(0, -400)
    wait_for(lambda: place_of(page, own.id) == pytest.approx([x, y, width * np.e], abs=3))
    page.mouse.down()
    page.mouse.move(x + 30, y - 20)
    page.mouse.up()
    page.keyboard.press("ArrowLeft")
    assert place_of(page, own.id)[:2] == pytest.approx([x + 70, y - 20], abs=3)
    expect(page.get_by_role("dialog")).to_have_count(0)
    still = {"x": x + 70, "y": y - 20}
    swipe(page, (still, still), ({"x": x + 20, "y": y - 20}, {"x": x - 30, "y": y - 20}))
    wait_for(lambda: place_of(page, own.id)[2] == pytest.approx(2 * width * np.e, abs=3))
    assert covered_labels(page) == []

    page.mouse.click(*place_of(page, own.id)[:2])
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(f"#{own.id}.*close-up.*not yet seen again", re.S))
    press(page, "Remove from the map")
    press(page, "Remove")
    expect(page.locator(f'#map [data-id="{own.id}"]')).to_have_count(0)
    assert names(system) == [f"{one.detection.label} #{one.detection.id}" for one in things if one is not thing]
    press(page, "Fit the whole plan")
    expect(page.locator("#map .thing")).to_have_count(THINGS - 1)


def test_another_camera_can_be_watched(system, open_page):
    system.set_task("cup")
    page = open_page()
    with camera(system.node, "/rear/image", ros_image(view(CUP)[0][:400]), rate=5, frame_id="rear"):
        page.get_by_label("Which camera to watch").select_option("/rear/image")
        expect(page.locator("#scanpath")).to_have_attribute("viewBox", "0 0 640 400")
        expect(page.locator("#detections button")).to_contain_text(re.compile(r"cup #\d+ [\d.]+ · search"))
        expect(page.locator("#tracks")).to_contain_text("cup")
        expect(page.get_by_role("button", name="Only follow")).to_be_disabled()
        page.get_by_label("Which camera to watch").select_option("/head/image")
        expect(page.locator("#curtain")).to_contain_text(re.compile("Waiting for the camera|No camera"))
    system.set_task()
    assert system.call("clear_remembered", name="cup").success


def test_what_was_seen_before_a_browser_opened_is_shown_in_its_surroundings(system, open_page):
    system.set_task("cup")
    with head(system.node):
        wait_for(lambda: names(system, "cup"))
    system.set_task()
    page = open_page()
    ask(page, "cup")
    page.locator("#found button").first.click()
    expect(page.locator("#entry-picture")).to_have_js_property("naturalWidth", 640)
    assert system.call("clear_remembered", name="cup").success


def test_a_find_in_its_surroundings_where_to_look_and_naming_and_correcting_it(system, open_page):
    page = open_page(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    system.set_task("cup")
    with head(system.node) as showing:
        ask(page, "cup")
        expect(page.locator("#map .label.in-view")).to_contain_text("cup #")
        expect(page.locator("#map .camera polygon")).to_have_count(1)
        expect(page.locator("#map image")).to_have_attribute("href", re.compile("^data:image/png"))
        expect(page.locator("#found img")).to_have_js_property("naturalWidth", 200)
        expect(page.locator("#ground")).to_contain_text("searched")
        expect(page.locator("#places li").first).to_contain_text(re.compile("cup.*% likely"))
        expect(page.locator("#map .pin title").first).to_contain_text("cup")
        showing[0] = view(PLAIN_CARTON)  # depth still shows something there
        expect(page.locator("#found .tag")).to_have_text("unconfirmed")
    expect(page.locator("#map .label.unconfirmed")).to_have_text(re.compile(r"cup #\d+ \?"))
    expect(page.locator("#map [data-standing=unconfirmed] polygon")).not_to_have_css("stroke-dasharray", "none")

    page.locator("#found button").tap()
    expect(page.locator("#entry-picture")).to_have_js_property("naturalWidth", 640)
    expect(page.locator("#entry-facts")).to_contain_text(
        re.compile(r"seen in \d+ frames?, with a mean score.*m in map")
    )
    expect(page.get_by_role("list", name="History")).to_contain_text(re.compile("Seen .* ago at .*First seen"))
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_label("Call it").fill("beaker")
    press(page, "Teach it")
    expect(page.locator("#notice")).to_have_text("Taught “beaker”. Add it to the task to search for it.")
    picture, (box,) = example(system, "beaker")
    assert (picture.shape, overlaps(Box(*box), Box(296, 283, 48, 62))[0, 0] > 0.4) == ((480, 640, 3), True)
    page.locator("#found button").tap()
    press(page, "It is not “cup”")
    expect(page.locator("#answer")).to_have_text("Nothing that is remembered fits “cup”.")
    assert len(system.call("list_objects").objects[-1].negative_example_ids) == 1


def test_habits_are_shown_and_forgotten(system, open_page):
    page = open_page()
    ask(page, LABELS[1])
    expect(page.locator("#habits li").first).to_contain_text(re.compile(r"found here in 1 of \d+ finds"))
    press(page, "Forget these habits")
    press(page, "Forget")
    expect(page.locator("#habits li")).to_have_count(0)
    assert names(system, LABELS[1])
