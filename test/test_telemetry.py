"""No way in lets a library report its use."""

import os
import subprocess
import sys

import pytest

# The variable must be there when ONNX Runtime loads. This stops the program at that moment, so nothing is ever sent.
_WATCHED = """
import os, runpy, sys

def on_import(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        from huggingface_hub import constants
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), constants.HF_HUB_DISABLE_TELEMETRY, flush=True)
        os._exit(0)

sys.addaudithook(on_import)
del os.environ["ORT_DISABLE_TELEMETRY"]
os.environ.pop("HF_HUB_DISABLE_TELEMETRY", None)
"""
_WAYS_IN = {
    "library": "from attention_nodes import Attention; Attention()",
    "command": "sys.argv[1:] = ['prepare']; runpy.run_module('attention_nodes', run_name='__main__')",
    "node": "sys.argv[1:] = ['recognition']; runpy.run_module('attention_nodes.nodes', run_name='__main__')",
}


@pytest.mark.parametrize("way", _WAYS_IN)
def test_telemetry_is_off_before_the_libraries_load(way):
    if way == "node":
        pytest.importorskip("rclpy")
    quiet = {name: value for name, value in os.environ.items() if name not in ("DISABLE_TELEMETRY", "DO_NOT_TRACK")}
    command = [sys.executable, "-c", _WATCHED + _WAYS_IN[way]]
    assert subprocess.run(command, env=quiet, capture_output=True, text=True, timeout=300).stdout == "1 True\n"
