"""The README and the guides, followed as a reader would: each command is run, and prints what the page shows.

The README's start "By words" is in test_grounding.py, which has the profile `open` running.
"""

import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from detectors import colour_detector
from forked import run_forked
from manual import ROOT, agrees, section, steps
from scenes import COMMAND
from system import wait_for

SAMPLES = ["python", "examples/samples.py"]
NOT_HERE = {"source", "ros2"}  # the tests run in that environment already, and it has no `ros2`


@contextmanager
def in_background(arguments):
    is_up, log = arguments[0] == "up", Path(f"{arguments[0]}.log")
    with log.open("w") as file:  # one process starts for less CPU than four
        process = subprocess.Popen([*COMMAND, *arguments, *["single_process:=true"] * is_up], stdout=file, stderr=file)
    try:
        wait_for(lambda: not is_up or log.read_text().count("]: ready") >= 4 or process.poll() is not None)
        yield
        assert process.poll() is None
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(30)
        print(log.read_text())
    assert "Traceback" not in log.read_text()


def follow(*texts):
    """In one terminal. A later `up` or `play` takes the place of an earlier one, unless they are the same."""
    todo = [one for text in texts for one in steps(text) if one.is_run and one.words[0] not in NOT_HERE]
    assert todo
    with ExitStack() as terminal:
        jobs, last_id = {verb: terminal.enter_context(ExitStack()) for verb in ("play", "up")}, ""
        started = []
        for step in todo:
            program, *arguments = step.words
            if step.words == SAMPLES or arguments in started:
                continue
            if step.in_background:
                jobs[arguments[0]].close()
                jobs[arguments[0]].enter_context(in_background(arguments))
                started.append(arguments)
                continue
            if arguments[0] == "follow":  # a reader copies the id from the last answer
                arguments[1] = last_id
            if program == "attention":
                result = run_forked(arguments)
            else:
                command = [sys.executable if program == "python" else program, *arguments]
                result = subprocess.run(command, capture_output=True, text=True, timeout=120)
            print("$", *step.words, f"\n{result.stdout}{result.stderr}")
            assert result.returncode == 0
            outputs = result.stdout, result.stdout + result.stderr  # a page may leave out the warnings
            assert not step.shown or any(agrees(step.shown, one) for one in outputs), f"the page shows {step.shown}"
            last_id = [last_id, *re.findall(r"\bid (\d+)", result.stdout)][-1]


def page(name):
    return (ROOT / f"docs/{name}.md").read_text()


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    subprocess.run([sys.executable, ROOT / SAMPLES[1]], cwd=(folder := tmp_path_factory.mktemp("manual")), check=True)
    yield folder / "samples"
    shutil.rmtree(folder)  # the bag is large


@pytest.fixture(autouse=True)
def _in_a_folder_with_the_samples(samples, tmp_path, monkeypatch):
    (tmp_path / "samples").symlink_to(samples)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROS_HOME", str(tmp_path))


def test_the_start_with_a_detector():
    colour_detector("yolo11n.onnx", ["cup"])  # stands in for the reader's own, and takes any red patch for a cup
    follow(section("Three ways to start"), section("With my detector"))


def test_the_start_by_showing_and_then_following_a_person():
    follow(section("Three ways to start"), section("By showing"), page("following"))


def test_on_a_robot_and_then_fetching_and_searching():
    follow(page("deployment"), page("fetching"), page("searching").replace("cup", "mug"))


def test_the_pages_that_need_no_nodes():
    follow(*map(page, ("recordings", "detector", "python", "ontology")))
