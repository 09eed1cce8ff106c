import os
import re
import shutil

from scenes import attention_command


def test_a_sound_installation_passes(memory):
    assert attention_command("prepare").returncode == 0
    result = attention_command("doctor", "--memory", memory, "--image", "")
    assert (result.returncode, "FAULT" in result.stdout) == (0, False)
    assert "holds 2 examples" in result.stdout
    assert re.search(r"CPUExecutionProvider: resnet18 [\d.]+ ms in int8, dinov2 [\d.]+ ms in int8", result.stdout)


def test_a_provider_that_does_no_work_is_a_fault(memory):
    result = attention_command("doctor", "--memory", memory, "--image", "", "--provider", "AzureExecutionProvider")
    assert result.returncode == 1
    assert re.search(r"FAULT  providers.*\n.*takes no part of resnet18.*\n *CPUExecutionProvider: ", result.stdout)


def test_each_fault_comes_with_its_remedy(memory, tmp_path):
    folder = shutil.copytree(memory, tmp_path / "memory")
    next((folder / "pictures").iterdir()).write_bytes(b"cut")
    no_cache = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    result = attention_command("doctor", "--memory", folder, "--image", "", env=no_cache)
    weights, store = (line for line in result.stdout.splitlines() if line.startswith("FAULT"))
    assert "attention prepare" in weights
    assert "forget example 1 of 'cup'" in store
    assert (result.returncode, (tmp_path / "cache").exists()) == (1, False)
