"""The profile `open` through its five nodes."""

import contextlib

import cv2
import pytest
from browser import browser, example, port_of
from diagnostic_msgs.msg import DiagnosticStatus
from manual import section, steps
from photographs_by_words import CAT_AT, CUP_AT, require_detector, wall
from playwright.sync_api import expect
from scenes import attention_command, on
from system import System, camera, ros_image, wait_for
from task_attention.msg import Keyword

from attention_nodes import Client, Code

BOTH = wall(cup=CUP_AT, cat=CAT_AT)


@pytest.fixture(scope="module")
def system(node, tmp_path_factory):
    require_detector()
    folder = tmp_path_factory.mktemp("grounding")
    with (
        System(
            node, folder, "profile:=open", f"memory:={folder / 'memory'}", "console:=true", "console_port:=0"
        ) as system,
        camera(node, system.ready().camera_topic, ros_image(BOTH), rate=5),
    ):
        wait_for(lambda: system.call("where_is", name="cat").success)
        yield system


def command(system, *words):
    return attention_command(*words, "--namespace", system.namespace)


def test_what_nobody_asked_for_is_recalled_with_a_thumbnail(system, tmp_path):
    assert system.call("where_is", name="giraffe").code == Code.NOT_FOUND
    (line,) = command(system, "where-is", "the cup", "--thumbnails", tmp_path).stdout.splitlines()
    assert line.startswith("the cup\t")
    assert [max(cv2.imread(str(one)).shape) for one in tmp_path.iterdir()] == [96]
    assert command(system, "where-is", "cup", "--clear").stdout == "forgot 1 place\n"
    health = system.next_health("working_memory")
    assert (health["entries"] > 0, health["record_bytes"] > 0) == (True, True)


def test_a_phrase_is_a_goal_and_a_task_and_can_be_corrected(system):
    (found,) = system.find("the cup left of the cat", timeout=60.0).found
    assert (found.label, on(found, CUP_AT)) == ("the cup left of the cat", True)
    assert "too long" in system.call("set_task", keywords=[Keyword(name="old " * 15 + "old cup")]).message
    assert "(read as 'cup' not near ('cat'))" in command(system, "task", "cups not near a cat").stderr
    task_id = system.set_task("cup")
    (cup,) = system.next_detections(lambda message: message.task_id == task_id and message.detections).detections
    assert system.call("teach", name="cup", boxes=[cup.box], negative=True).success
    system.next_detections(lambda message: not message.detections)
    assert system.call("forget", name="cup").success
    system.next_detections()


def test_the_readme_s_start_by_words(system):
    up, *requests = steps(section("By words"))
    assert (up.words, bool(requests)) == (["attention", "up", "profile:=open"], True)
    for request in requests:
        assert command(system, *request.words[1:]).stdout.startswith(request.words[2])


def test_the_console_finds_a_typed_phrase_and_keeps_the_find(system):
    with browser() as opened:
        page = opened(port_of(system))
        page.get_by_label("What to ask the map for").fill("a kitten")
        page.keyboard.press("Enter")
        (cat,) = wait_for(lambda: system.call("where_is", name="a kitten").instances)
        expect(page.locator("#found b")).to_have_text([f"a kitten #{cat.id}"])
        page.get_by_label("A phrase to find").fill("a kitten")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Keep a kitten").click()
        expect(page.locator("#gallery h3")).to_have_text("a kitten")
    assert example(system, "a kitten")[1] == [pytest.approx(CAT_AT, abs=60)]
    assert system.call("forget", name="a kitten").success


@pytest.mark.parametrize("is_killed", [True, False], ids=["killed", "stopped"])
def test_goals_end_truthfully_when_grounding_goes_in_their_middle(system, is_killed):
    with Client(namespace=system.namespace, patience_s=60) as client, contextlib.ExitStack() as fault:
        assert client.where_is("the cat")
        follow, find = client.start.follow(CAT_AT), client.start.find("teapot", timeout_s=8.0)
        wait_for(lambda: follow.feedback and find.feedback)
        if is_killed:
            fault.enter_context(system.without("grounding"))
        else:
            (process := system.process_of("grounding")).suspend()
            fault.callback(process.resume)
        assert find.wait(25)
        assert (find.code, "grounding" in find.message) == (Code.UNAVAILABLE, True), find.message
        assert not follow.done
    wait_for(lambda: system.call("where_is", name="giraffe").code == Code.NOT_FOUND)


def test_the_rest_goes_on_without_grounding_and_it_comes_back(system):
    assert "taught 'tom'" in command(system, "teach", "tom", "--find", "cat").stdout
    (before,) = system.call("where_is", name="cat").instances
    with system.without("grounding"):
        health = wait_for(lambda: "from grounding" in (one := system.next_health())["message"] and one)
        assert health["level"] == DiagnosticStatus.WARN
        assert on(system.find("tom", timeout=60.0).found[0], CAT_AT)
        assert system.find("teapot", timeout=1.0).code == Code.UNAVAILABLE
        assert "grounding node does not answer" in system.call("where_is", name="teapot").message
        assert system.call("pause", paused=True).success  # so that only the map can know of the cat
    wait_for(lambda: f"id {before.id}\t" in command(system, "where-is", "cat").stdout)
    system.process_of("working_memory").kill()
    wait_for(lambda: system.log.count("working_memory]: ready") == 2)
    assert f"id {before.id}\t" in command(system, "where-is", "cat").stdout
    assert system.call("pause", paused=False).success
    # By a new client, since ours may still know only the killed server, and would send its goal there.
    assert command(system, "find", "red cup on the left", "cup", "--timeout", 60).returncode == 0
