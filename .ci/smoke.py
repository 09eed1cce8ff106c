"""Teaches and finds an object with the `attention` command installed under the given prefix, live and offline."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import cv2
import task_attention

import attention_nodes
from attention_nodes.models.backbones.dead_leaves import dead_leaves

prefix = Path(sys.argv[1])
for package in (attention_nodes, task_attention):
    assert Path(str(package.__file__)).is_relative_to(prefix), f"{package} is not the one installed in {prefix}"
os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(60 + os.getpid() % 40)}
assert Path(attention_nodes.__file__).with_name("console").joinpath("page", "index.html").is_file()
for installed in ("ament_index/resource_index/packages/task_attention", "task_attention/resource/attention.rviz"):
    assert (prefix / "share" / installed).is_file(), f"{installed} is not installed"
command = str(prefix / "bin" / "attention")
cv2.imwrite("scene.png", cv2.circle(dead_leaves(5, 320), (100, 200), 25, (255, 0, 255), -1))


def attention(arguments: str) -> str:
    return subprocess.run([command, *arguments.split()], check=True, stdout=subprocess.PIPE, text=True).stdout


attention("teach ball --image scene.png --box 75 175 50 50 --memory memory")
attention("run scene.png --memory memory --find ball --jsonl out.jsonl --bag out")
assert json.loads(Path("out.jsonl").read_text())["detections"][0]["label"] == "ball"
with ExitStack() as stack:
    log = stack.enter_context(Path("log").open("w"))
    stack.callback(lambda: print(Path("log").read_text()))
    for arguments in ("up memory:=memory", "play scene.png --loop"):
        stack.callback(stack.enter_context(subprocess.Popen([command, *arguments.split()], stderr=log)).terminate)
    assert attention("find ball --timeout 60").startswith("ball")
    assert "Traceback" not in Path("log").read_text(), "a node has failed"
print(f"the installation in {prefix} works")
