"""The web console, in headless Chromium, against the real nodes."""

import re
import time

import numpy as np
import pytest
from browser import browser, corners, draw, example, freeze, port_of, press, stopped, swipe
from playwright.sync_api import expect
from scenes import CUP_BOX, CUP_ELSEWHERE, PLATE_BOX, room, scene
from system import System, camera, ros_image, wait_for
from task_attention.msg import Box, Keyword, Region

from attention_nodes import Attention, Code
from attention_nodes.nodes.common.waiting import PEER_WAIT_S

TAUGHT_SCENE, THERE = scene(0, cup=CUP_BOX), scene(1, cup=CUP_ELSEWHERE)
BALL = (60, 165, 50, 50)
# The button's five seconds could be over before a busy machine has pressed Stop.
TEACH_FOR_LONG = """async () => {
    const [{ ask }, { viewer }] = await Promise.all([import("./robot.js"), import("./viewer.js")]);
    const labels = { name: "tumbler", parent: "", instance: "" };
    await ask("teach_by_following", { frame: viewer.view.frame, box: [410, 90, 48, 60], seconds: 600, ...labels });
}"""
NAME = '<img src=x onerror="document.title=1">cup'


@pytest.fixture
def open_page(system):
    with browser() as opened:
        yield lambda port=None, **options: opened(port or port_of(system), **options)
    system.call("clear_remembered")
    system.set_task()
    for one in system.call("list_objects").objects:
        system.call("forget", name=one.name)


def teach(system, name, image, box, **fields):
    assert system.call(
        "teach",
        name=name,
        image=ros_image(image),
        boxes=[Box(**dict(zip(("x", "y", "width", "height"), map(float, box), strict=True)))],
        **fields,
    ).success


def set_task(system, *keywords, **fields):
    assert system.call(
        "set_task", keywords=[Keyword(name=name, relevance=relevance) for name, relevance in keywords], **fields
    ).success


def test_draw_a_box_set_the_task_see_it_found_correct_it_and_delete_it(system, open_page):
    with camera(system.node, system.camera_topic, ros_image(TAUGHT_SCENE)) as showing:
        page = open_page()
        freeze(page)
        showing[0] = ros_image(THERE[:470])  # the camera moves on
        system.next_detections(lambda message: message.image_height == 470)
        draw(page, CUP_BOX)
        page.keyboard.type(NAME)
        page.get_by_label("Parent").fill("cup")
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
        expect(found).to_contain_text("· search")
        expect(page.locator("#graph")).to_contain_text(f"includes {NAME}")
        page.locator("#verdicts summary").click()
        expect(page.get_by_text("tableware [includes] cup")).to_be_visible()
        expect(page.locator("#health")).to_contain_text(re.compile(r"[1-9]\d* frames/s\d+ ms"))
        for layer, legend in (("Salience", "not salient"), ("Relevance", "suppressed")):
            page.locator("#layers").get_by_text(layer).click()
            expect(page.locator("#legend")).to_contain_text(legend)
            expect(page.locator("#layer")).to_be_visible()

        found.click(force=True)
        assert page.locator("#choice").bounding_box()["y"] > corners(page, (0, 0, 640, 470))[1]["y"]
        showing[0] = ros_image(scene(1)[:470])  # or a cup that is just like the taught one might be found again
        system.next_detections(lambda message: not message.detections)
        press(page, "It is not")
        expect(page.locator("#found li")).to_have_count(0)
        assert system.call("where_is", name=NAME).code == Code.NOT_FOUND
        expect(page.locator("#gallery")).to_contain_text("not this")
        assert len(system.call("list_objects").objects[0].negative_example_ids) == 1
        for answer, left in (("Cancel", 1), ("Delete", 0)):
            page.get_by_role("button", name=f"Delete {NAME}", exact=True).click()
            page.get_by_role("dialog").get_by_role("button", name=answer).click()
            expect(page.locator("#gallery h3")).to_have_count(left)
            assert len(system.call("list_objects").objects) == left
        assert page.title() == "Attention"
        assert page.evaluate("document.activeElement.tagName") == "SECTION"


def test_touch_and_keyboard_at_a_phone_s_width(system, open_page):
    with camera(system.node, system.camera_topic, ros_image(TAUGHT_SCENE)):
        page = open_page(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
        page.get_by_role("button", name="Freeze to teach").tap()
        swipe(page, corners(page, CUP_BOX))
        press(page, "Add a box")
        swipe(page, corners(page, (320, 240, 100, 50)))
        swipe(page, corners(page, (458, 320, 40, 20)))  # by its corner
        moved = page.evaluate("import('./boxes.js').then(({ boxes }) => boxes)")
        assert moved == [pytest.approx(CUP_BOX, abs=3), pytest.approx((388, 266, 104, 68), abs=3)]
        press(page, "Remove box 2")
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
        controls = [
            one.bounding_box() for one in page.locator("button:visible:not(#stage *), select:visible, summary").all()
        ]
        assert min(min(box["width"], box["height"]) for box in controls) >= 44


def test_captions_become_a_layer_of_words(system, open_page):
    with camera(system.node, system.camera_topic, ros_image(TAUGHT_SCENE[:400])) as showing:
        page = open_page()
        for count, (image, words) in enumerate([(TAUGHT_SCENE, "wall Cup"), (THERE[:, :400], "wall")], start=1):
            showing[0] = ros_image(image)
            expect(page.locator("#scanpath")).to_have_attribute("viewBox", "0 0 {1} {0}".format(*image.shape))
            freeze(page)
            page.get_by_role("textbox", name="Words").fill(words)
            page.keyboard.press("Enter")
            expect(page.locator("#notice")).to_contain_text(f"Captions stored: {count}")
            expect(page.locator("#words")).to_be_empty()
            expect(page.locator("#caption-count")).to_have_text(["1 caption", "2 captions"][count - 1])
        page.get_by_role("button", name="Learn from captions").click()
        page.locator("#layers").get_by_text("Words").click()
        expect(page.locator("#legend")).to_contain_text("wall")
        expect(page.locator("#notice")).to_contain_text("Learned")
        located = [one.name for one in system.call("list_objects").objects]
        assert page.locator("#notice").text_content().startswith(f"Learned {', '.join(located)}.")

        newest, oldest = page.get_by_label("Caption", exact=True).all()
        assert (newest.input_value(), oldest.input_value()) == ("wall", "cup, wall")
        newest.fill("wall, fire door")
        newest.press("Enter")
        expect(page.get_by_role("button", name="Delete the caption fire door, wall")).to_be_visible()
        expect(newest).to_be_focused()
        press(page, "Delete the caption cup, wall")
        page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        wait_for(lambda: [one.words for one in system.call("list_captions").captions] == [["fire door", "wall"]])
        press(page, "Delete wall")
        expect(page.get_by_role("dialog")).to_contain_text("every caption that has the word")
        assert "out of 1 of the captions" in system.call("forget", name="wall").message
        (left,) = system.call("list_captions").captions
        assert (system.call("edit_caption", id=left.id).success, system.call("edit_caption", id=left.id).success) == (
            True,
            False,
        )


def test_no_caption_s_words_are_lost_and_those_that_go_are_gone_everywhere(system, open_page):
    def captions():
        return [one.words for one in system.call("list_captions").captions]

    def learn(known):
        press(page, "Learn from captions")
        expect(page.locator("#notice")).to_contain_text(known)

    for n, (words, ball) in enumerate([(["floor", "ball"], BALL), (["floor"], None), (["wall"], None)]):
        assert system.call("caption", words=words, image=ros_image(room(n, words, ball))).success
    page, last = open_page(), room(3, ["wall", "door"])
    page.clock.install()
    with camera(system.node, system.camera_topic, ros_image(last)):
        for words, stored in (("wall", ["wall"]), ("door", ["door", "wall"])):
            freeze(page)
            page.get_by_role("textbox", name="Words").fill(words)
            page.keyboard.press("Enter")
            expect(page.locator("#words")).to_be_empty()
            assert (len(captions()), captions()[0]) == (4, stored)

    fields = page.get_by_label("Caption", exact=True)
    expect(fields.first).to_have_value("door, wall")
    fields.first.fill("door, handle, wall")
    expect(page.get_by_text("not saved").first).to_be_visible()
    learn("Learned ball")
    assert captions()[0] == ["door", "handle", "wall"]
    expect(page.get_by_text("not saved").first).to_be_hidden()
    page.clock.fast_forward(60_000)
    expect(page.locator("#notice")).not_to_have_class("shown")
    expect(page.locator("#advice")).to_contain_text("'door' and 'handle' are always in the same captions")
    press(page, "Dismiss the advice")
    expect(page.locator("#advice")).to_be_empty()

    teach(system, "ball", last, BALL, negative=True)
    system.set_task("ball")
    expect(page.locator("#keywords b")).to_have_text(["ball "])
    fields.last.fill("floor")
    learn("Learned")
    wait_for(lambda: not system.tasks[-1].keywords)
    teach(system, "ball", room(0, ["floor"], BALL), BALL)
    assert not next(one for one in system.call("list_objects").objects if one.name == "ball").negative_example_ids

    for one in system.call("list_captions").captions:
        assert system.call("edit_caption", id=one.id).success
    learn("No word is known now.")
    assert [one.name for one in system.call("list_objects").objects] == ["ball"]


def test_each_phrase_is_sent_and_answered_and_a_repeat_is_one_keyword(system, open_page):
    def enter(*phrases):
        for phrase in phrases:
            page.get_by_label("A phrase to find").fill(phrase)
            page.keyboard.press("Enter")

    teach(system, "cup", TAUGHT_SCENE, CUP_BOX)
    page = open_page()
    lines = page.locator("#phrases li")
    expect(page.locator("#current-task")).to_contain_text("No task")
    press(page, "Set task")
    expect(page.locator("#notice")).to_contain_text("There is no task")
    with stopped(system.process_of("console")):
        enter("red cup", "the", "Red Cup", "the leftmost cup")
        expect(lines.last).to_have_text("Sending “the leftmost cup”…")
        expect(page.locator("#notice")).to_be_empty()
    expect(lines).to_contain_text(["“red cup” is now", "“the” is not added", "already, as “red cup”", "cup” is now"])
    wait_for(lambda: [one.name for one in system.tasks[-1].keywords] == ["red cup", "the leftmost cup"])
    expect(page.locator("#keywords .reading").last).to_have_text("Read as 'cup', and of those the leftmost")
    enter("cup that sings")
    expect(lines.last).to_contain_text(re.compile("The word '(that|sings)' in 'cup that sings' is not understood"))
    page.get_by_label("Relevance of red cup").fill("")
    enter("cup")
    expect(lines.last).to_contain_text("The relevance of “red cup” is blank")


def test_what_is_held_shows_its_present_state_and_a_follow_outlasts_a_pause(system, open_page):
    teach(system, "cup", TAUGHT_SCENE, CUP_BOX)
    set_task(system, ("cup", 2.0))
    page = open_page()
    boxes, track, goal = (page.locator(one) for one in ("#detections button", "#tracks .tag", "#goals .tag"))
    with camera(system.node, system.camera_topic, ros_image(THERE), rate=5):
        expect(track).to_have_text("tracking")
        with stopped(system.process_of("working_memory")):
            expect(boxes).to_contain_text("late")
            expect(boxes).to_have_css("border-top-style", "dashed")
            expect(track).to_have_text("late")
        draw(page, (200, 200, 150, 150))
        press(page, "Only follow")
        expect(goal).to_have_text("tracking")
        freeze(page)
        press(page, "Pause")
        expect(goal).to_have_text("paused")
        paused_at = time.monotonic()
        expect(track).to_have_text("paused")
        wait_for(lambda: system.next_health() and time.monotonic() > paused_at + PEER_WAIT_S)
        press(page, "Resume")
        expect(goal).to_have_text("tracking")
        expect(goal).to_be_visible()
    expect(goal).to_have_text("no camera")
    expect(track).to_have_text("no camera")
    page.locator("#goals button").click()
    expect(goal).to_have_count(0)


def test_a_raised_threshold_and_a_correction_say_why_a_find_stays(system, open_page):
    teach(system, "cup", TAUGHT_SCENE, CUP_BOX)
    set_task(system, ("cup", 2.0))
    with camera(system.node, system.camera_topic, ros_image(scene(2, plate=PLATE_BOX)), rate=5):
        page = open_page()
        freeze(page)
        draw(page, PLATE_BOX)
        page.keyboard.type("cup")
        page.keyboard.press("Enter")
        expect(page.locator("#notice")).to_have_text("Taught “cup”. The task looks for it.")
        expect(page.locator("#tracks .tag", has_text="tracking")).to_have_count(1)  # the last test's may be listed too
        threshold = page.get_by_label("Threshold")
        try:
            threshold.press("ArrowUp")
            expect(page.locator("#notice")).to_contain_text(re.compile(r"is 0\.55,.*What is held already stays"))
            threshold.fill("1")
            threshold.press("Enter")
            expect(page.locator("#tracks")).to_contain_text("is under the threshold, but a held find needs less")
        finally:
            threshold.fill("0.5")
            threshold.press("Enter")
            wait_for(lambda: system.next_health("recognition")["threshold"] == "0.5")

        page.locator("#detections button").click(force=True)
        press(page, "It is not")
        expect(page.locator("#advice").get_by_role("img", name="The picture that was taught as cup")).to_be_visible()
        right, _ = system.call("list_objects").objects[0].example_ids
        press(page, "Delete this picture")
        page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        expect(page.locator("#advice img")).to_have_count(0)
        assert list(system.call("list_objects").objects[0].example_ids) == [right]
        expect(page.locator("#detections button")).to_have_count(0)


def test_it_says_what_is_missing_reconnects_and_listens_only_for_a_browser(node, open_page, known, tmp_path, system):
    def topics():
        return {name for name, _ in node.get_subscriber_names_and_types_by_node("console", partial.namespace)}

    arguments = *known, "console:=true", "nodes:=salience,biasing,working_memory"
    with System(node, tmp_path, *arguments, "console_port:=0") as partial:
        page = open_page(port := port_of(partial))
        expect(page.locator("#curtain")).to_have_text(f"No camera: nothing arrives on {partial.camera_topic}.")
        expect(page.locator("#alerts")).to_have_text("The recognition node is missing. Check that it is running.")
    expect(page.locator("#curtain")).to_contain_text("Not connected")
    expect(page.locator("#current-task")).to_contain_text("Waiting for the robot")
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


def test_the_form_edits_the_standing_task_and_keeps_its_region(system, open_page):
    teach(system, "cup", TAUGHT_SCENE, CUP_BOX)
    set_task(system, ("cup", 2.0), region=Region(name="right"))
    goal, page = system.start_find("tableware"), open_page()
    expect(page.locator("#current-task")).to_contain_text("On a find goal for tableware")
    expect(page.locator("#keywords b")).to_have_text(["cup "])
    page.get_by_label("Add a keyword").select_option("drink")
    page.get_by_label("Relevance of drink").fill("1")
    press(page, "Set task")
    expect(page.locator("#notice")).to_have_text("The task is set.")
    expect(page.get_by_role("button", name="Set task")).to_be_focused()
    goal.cancel_goal_async()
    task = wait_for(lambda: not system.tasks[-1].errand and system.tasks[-1])
    assert ([(one.name, one.relevance) for one in task.keywords], task.region.name) == (
        [("cup", 2), ("drink", 1)],
        "right",
    )

    with camera(system.node, system.camera_topic, ros_image(THERE)):
        freeze(page)
        draw(page, (300, 40, 250, 200))
        press(page, "Search only there")
        wait_for(lambda: system.tasks[-1].region.box.width == pytest.approx(250, abs=3))
        expect(page.locator("#region div")).to_be_visible()
    press(page, "Search everywhere")
    wait_for(lambda: not system.tasks[-1].region.box.width and len(system.tasks[-1].keywords) == 2)
    expect(page.locator("#open-hint")).to_contain_text("any phrase")


def test_tabs_and_reasons_follow_teaching_and_deleting(system, open_page):
    teach(system, "cup", TAUGHT_SCENE, CUP_BOX)
    teach(system, "cup", THERE, CUP_BOX, negative=True)
    teach(system, "toy", scene(0, plate=PLATE_BOX), PLATE_BOX)
    set_task(system, ("cup", 2.0), ("tableware", 10.0), ("toy", 2.0))
    first, second = open_page(), open_page()
    second.get_by_label("Relevance of cup").fill("4")
    graphs = second.locator("#graph > li")
    expect(graphs).to_have_count(3)
    assert max(map(float, re.findall(r"\d+\.\d+", graphs.first.text_content()))) == 2
    assert second.locator("#graph").evaluate("graph => graph.scrollHeight <= graph.clientHeight")
    teach(system, "plate", scene(0, plate=PLATE_BOX), PLATE_BOX)
    expect(graphs.nth(1)).to_contain_text("includes plate")

    press(first, f"Delete picture {system.call('list_objects').objects[0].example_ids[0]} of cup")
    expect(first.get_by_role("dialog")).to_contain_text("its corrections go too")
    first.get_by_role("dialog").get_by_role("button", name="Delete").click()
    wait_for(lambda: [one.name for one in system.tasks[-1].keywords] == ["tableware", "toy"])
    assert system.call("forget", name="toy").success  # by another client, which leaves the task alone
    for page in (first, second):
        expect(page.locator("#keywords b")).to_have_text(["tableware "])
        expect(page.locator("#verdicts b")).to_have_text(["plate"])
    press(second, "Set task")
    expect(second.locator("#notice")).to_have_text("The task is set.")
    teach(system, "cup", TAUGHT_SCENE, CUP_BOX)
    assert not system.call("list_objects").objects[0].negative_example_ids


def test_work_goes_on_while_teaching_runs_and_a_stray_box_can_be_removed(system, open_page):
    with camera(system.node, system.camera_topic, ros_image(TAUGHT_SCENE)):
        page = open_page(viewport={"width": 420, "height": 900})
        expect(page.locator("#open-hint")).to_be_visible()
        expect(page.locator("#picture")).to_be_visible()
        place = page.locator("#task").bounding_box()
        freeze(page)
        for box in ((300, 300, 8, 8), CUP_BOX):
            draw(page, box)
        expect(page.locator("#drawn span")).to_have_text(["1", "2"])
        assert page.locator("#task").bounding_box() == place
        press(page, "Remove box 1")
        page.get_by_label("Name").fill("mug")
        with stopped(system.process_of("biasing")):
            page.keyboard.press("Enter")
            expect(page.get_by_role("progressbar", name="Teaching “mug”")).to_be_visible()
        draw(page, (400, 300, 10, 10))
        page.keyboard.type("Mug")
        expect(page.locator("#name-hint")).to_contain_text("“mug” is taught already")
        expect(page.get_by_role("progressbar")).to_have_count(0)
        expect(page.get_by_label("Name")).to_have_value("Mug")
        assert (page.locator("#drawn div").count(), example(system, "mug")[1]) == (1, [pytest.approx(CUP_BOX, abs=4)])
        page.keyboard.press("Enter")
        expect(page.locator("#advice")).to_contain_text("“Mug”: the box is tiny")


def test_following_a_box_and_a_find_inside_it_and_teaching_by_following(system, open_page):
    teach(system, "cup", TAUGHT_SCENE, CUP_BOX)
    set_task(system, ("cup", 2.0))
    with camera(system.node, system.camera_topic, ros_image(THERE)) as showing:
        page = open_page()
        expect(page.locator("#detections button")).to_have_count(1)
        expect(page.locator("#found img")).to_have_attribute("src", re.compile("^data:image/jpeg"))
        draw(page, (380, 50, 150, 150))
        showing[0] = ros_image(np.roll(THERE, -20, axis=1))  # the camera moves on
        system.next_detections(lambda message: message.detections and message.detections[0].box.x < 420)
        press(page, "Only follow")
        expect(page.locator("#goals")).to_contain_text("tracking")
        outer = system.next_detections(lambda message: len(message.detections) == 2).detections[1]
        assert (outer.label, outer.box.x) == ("unknown", pytest.approx(360, abs=8))
        expect(page.locator("#detections button")).to_have_count(2)
        page.mouse.click(**corners(page, (434, 120, 0, 0))[0])
        expect(page.locator("#choice-text")).to_contain_text("cup #")
        press(page, "Follow it")
        expect(page.locator("#goals .tag")).to_have_text(["tracking"] * 2)
        for left in (1, 0):
            page.get_by_role("button", name="Stop").first.click()
            expect(page.locator("#goals > li")).to_have_count(left)

        freeze(page)
        page.evaluate(TEACH_FOR_LONG)
        expect(page.get_by_role("img", name="View 1")).to_be_visible()
        press(page, "Stop")
        expect(page.locator("#goals")).to_contain_text("Stopped teaching 'tumbler', and discarded its views.")

        draw(page, (410, 90, 48, 60))
        page.keyboard.type("beaker")
        press(page, "Teach by following")
        expect(page.get_by_role("img", name="View 1")).to_be_visible()
        advice = page.locator("#advice li")
        expect(advice).to_contain_text(re.compile(r"Taught 'beaker' from 1 view\..*hardly changed.*taken for 'cup'"))
        expect(advice).to_be_in_viewport(ratio=1)
        expect(page.locator("#gallery h3")).to_have_count(2)


def test_the_threshold_and_notes_that_stay_when_frozen(system, open_page):
    teach(system, "cup", TAUGHT_SCENE, CUP_BOX)
    page = open_page()
    expect(page.get_by_label("Threshold")).to_have_value("0.5")
    try:
        page.get_by_label("Threshold").fill("1")
        page.keyboard.press("Enter")
        wait_for(lambda: system.next_health("recognition")["threshold"] == "1.0")
        set_task(system, ("cup", 2.0))
        with camera(system.node, system.camera_topic, ros_image(THERE)):
            while True:
                expect(page.locator("#notes")).to_contain_text("too low: cup")
                page.locator("#freeze").click()
                if page.locator("#fixations span:visible").count():
                    break
                page.locator("#freeze").click()  # not every frame has a note, so go back to live for another
            expect(page.locator("#legend")).to_contain_text("Frozen")
    finally:
        page.get_by_label("Threshold").fill("0.5")
        page.keyboard.press("Enter")
        wait_for(lambda: system.next_health("recognition")["threshold"] == "0.5")


def test_outages_show_under_a_frozen_picture_and_the_page_recovers(system, open_page):
    teach(system, "cup", TAUGHT_SCENE, CUP_BOX)
    page = open_page()
    with camera(system.node, system.camera_topic, ros_image(THERE)):
        freeze(page)
    expect(page.locator("#alerts")).to_contain_text("No camera")
    page.get_by_label("Add a keyword").select_option("cup")
    with system.without("working_memory"):
        press(page, "Set task")
        expect(page.locator("#notice")).to_contain_text("The working memory node does not answer")
        expect(page.locator("#alerts")).to_contain_text("The working memory node is missing")
    expect(page.locator("#alerts")).not_to_contain_text("working memory")
    press(page, "Set task")
    expect(page.locator("#current-task")).to_have_text("Looking for cup.")

    press(page, "Pause")
    expect(page.locator("#alerts")).to_contain_text("paused")
    started = system.next_health()["started"]
    system.process_of("salience").kill()
    # As the page hears it: each process discovers the new one in its own time.
    heard = "import('./state.js').then(({ state }) => state.status.nodes.salience)"
    restarted = wait_for(lambda: (health := page.evaluate(heard)) and health["started"] != str(started) and health)
    assert restarted["paused"] == "true"
    when = page.evaluate("started => new Date(started / 1e6).toLocaleTimeString()", restarted["started"])
    expect(page.locator("#advice")).to_contain_text(f"The salience node restarted at {when}.")
    expect(page.locator("#health")).to_contain_text(f"salience ↻ {when}")
    press(page, "Resume")
    wait_for(lambda: system.next_health()["paused"] == "false")
    with stopped(system.process_of("console")):
        expect(page.locator("#alerts")).to_contain_text("Not connected")


def test_another_folder_s_pictures_replace_those_with_the_same_ids(node, open_page, tmp_path):
    page, port, shown = None, 0, []
    for n, box in enumerate((CUP_BOX, PLATE_BOX)):
        Attention("lite", tmp_path / str(n)).teach("thing", scene(0, CUP_BOX, PLATE_BOX), [box])
        arguments = f"memory:={tmp_path / str(n)}", "profile:=lite", "nodes:=biasing", "console:=true"
        with System(node, tmp_path, *arguments, f"console_port:={port}") as system:
            page = page or open_page(port := port_of(system))
            for old in shown:
                expect(page.locator("#gallery img")).not_to_have_attribute("src", old)
            expect(page.locator("#gallery img")).to_have_attribute("src", re.compile("^data:"))
            shown.append(page.locator("#gallery img").get_attribute("src"))
