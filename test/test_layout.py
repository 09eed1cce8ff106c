"""Things that are stated in two places must agree, and the offline commands must do without ROS."""

import re
import subprocess
import sys
from dataclasses import asdict, fields
from pathlib import Path

import pytest
import yaml

from attention_nodes import AttentionError
from attention_nodes.core.settings import NODES, Settings
from attention_nodes.nodes.bringup.plan import ARGUMENTS, TOGETHER, plan_processes

ROOT = Path(__file__).parents[1]

WITHOUT = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1].split()))  # so that importing them fails
sys.argv[1:] = sys.argv[2:]
from attention_nodes.cli.main import main
sys.exit(main())
"""


def command_without(modules, *arguments):
    return subprocess.run([sys.executable, "-c", WITHOUT, modules, *arguments], capture_output=True, text=True)


def test_the_offline_commands_need_neither_ros_nor_a_neural_runtime(memory, tmp_path):
    missing = "rclpy task_attention sensor_msgs onnx onnxruntime safetensors huggingface_hub"
    run = ["run", memory / "pictures", "--memory", memory, "--find", "cup"]
    assert "cup in 1" in command_without(missing, *run, "--profile", "lite", "--bag", tmp_path / "out").stderr
    assert "needs ONNX Runtime" in command_without(missing, *run).stderr
    assert "needs ROS 2" in command_without(missing, "up").stderr


def test_the_config_file_and_the_docs_match_the_declarations():
    config = yaml.safe_load((ROOT / "config/attention.yaml").read_text())["/**"]["ros__parameters"]
    assert repr(config) == repr(asdict(Settings()))  # repr, since ROS tells 0 from 0.0
    docs = (ROOT / "docs/parameters.md").read_text()
    for setting in fields(Settings):
        default = yaml.safe_dump(setting.default).splitlines()[0]
        assert (
            f"| `{setting.name}` | {f'`{default}` ' * (setting.default != '')}| {setting.metadata['description']} |"
            in docs
        )
    assert [name for name in ARGUMENTS if f"`{name}`" not in docs.partition("## Launch")[2]] == []
    live = re.findall(r"`(\w+)`", re.search("You can change (.*?) while the system runs", docs, re.DOTALL)[1])
    assert live == [setting.name for setting in fields(Settings) if setting.metadata["live"]]
    assert f"foreach(node {' '.join(NODES)} grounding console {TOGETHER})" in (ROOT / "CMakeLists.txt").read_text()


def test_arguments_reach_only_the_nodes_that_use_them():
    plans = {
        plan.name: plan.parameters[plan.name]
        for plan in plan_processes({"memory": "~/cups", "profile": "lite", "use_sim_time": "True"})
    }
    assert plans["biasing"] == {"profile": "lite", "memory": str(Path.home() / "cups"), "use_sim_time": True}
    assert plans["working_memory"] == {"profile": "lite", "use_sim_time": True}
    assert "grounding" not in plans
    assert plan_processes({"provider": "CUDAExecutionProvider"})[0].parameters == {
        "salience": {"provider": "CUDAExecutionProvider"}
    }


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"camera": "/x"}, "no argument 'camera'"),
        ({"profile": "big"}, "deep, lite"),
        ({"image": "/my camera"}, "not a ROS name"),
        ({"params_file": "nowhere.yaml"}, "does not exist"),
        ({"nodes": "salience,eyes"}, "give some of salience,biasing"),
        ({"nodes": "salience", "single_process": "true"}, "all for single_process"),
        ({"use_sim_time": "maybe"}, "true or false"),
        ({"image": "/a,/b", "depth": "/d"}, "depth has 1 topics for 2 cameras"),
        ({"image": "/a,/b", "cameras": "left,right"}, "to each after the first"),
        ({"image": "/a,/b,/c", "detector": "/x,/y"}, "one for each of 3 cameras"),
        ({"detector": "yolo.pt"}, "not a ROS name"),
    ],
)
def test_bad_arguments_are_refused_before_any_node_starts(given, words):
    with pytest.raises(AttentionError, match=words):
        plan_processes(given)


def test_each_camera_gets_its_own_topics_and_the_first_keeps_the_plain_names():
    plan = plan_processes({"image": "/a/image, /b/image", "depth": ",/b/depth"})[0]
    assert plan.remappings == [("image", "/a/image"), ("camera2/image", "/b/image"), ("camera2/depth", "/b/depth")]
    assert plan.parameters["salience"] == {"cameras": "camera2"}


def test_grounding_starts_only_in_open_however_that_is_said(tmp_path):
    def names(**given):
        return [name for plan in plan_processes(given) for name in plan.parameters]

    (file := tmp_path / "mine.yaml").write_text("/**:\n  ros__parameters:\n    profile: 'open'\n")
    assert names() == names(profile="deep", params_file=str(file)) == [*NODES]
    assert names(profile="open") == names(params_file=str(file)) == [*NODES, "grounding"]
    assert names(profile="open", single_process="true") == [*NODES, "grounding"]
    assert names(profile="open", nodes="grounding") == ["grounding"]
    with pytest.raises(AttentionError, match="add profile:=open"):
        names(nodes="grounding")


@pytest.mark.parametrize(
    "line", ['threshold: "0.8"', "threshold: 0,8", "budget: 2.0e+5", "gaze_search: 1", "memory: 7"]
)
def test_a_value_that_ros_would_pass_over_is_refused(tmp_path, line):
    (file := tmp_path / "mine.yaml").write_text(f"/**:\n  ros__parameters:\n    {line}\n")
    with pytest.raises(AttentionError, match=f"the parameter {line.partition(':')[0]} is wrong on line 3"):
        plan_processes({"params_file": str(file)})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("/**: {ros__parameters: {treshold: 0.8}}", "did you mean threshold"),
        ("/**: {ros_parameters: {threshold: 0.8}}", "is not under a node's name and `ros__parameters:`"),
        ("salience: {ros__parameters: {max_rate: 5.0}}", "names none of the nodes"),
        ("/**/salience: {ros__parameters: {prior: 0.8}}", "is a parameter of working_memory"),
        ("attention: {recognition: {ros__parameters: {threshold: 1e-1, use_sim_time: yes}}}", None),
        ((ROOT / "config/attention.yaml").read_text(), None),
    ],
    ids=range(6),
)
def test_what_has_no_effect_in_a_parameter_file_is_reported(tmp_path, caplog, text, words):
    (file := tmp_path / "mine.yaml").write_text(text)
    plan_processes({"params_file": str(file)})
    assert [words in message for message in caplog.messages] == [True] * bool(words)
