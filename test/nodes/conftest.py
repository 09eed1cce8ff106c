import shutil

import pytest


@pytest.fixture(scope="module")
def node():
    from attention_nodes.nodes.client.spinning import spinning_node

    with spinning_node("test") as node:
        yield node


@pytest.fixture(scope="module")
def system(node, tmp_path_factory):
    """With the console, and nothing taught. A module that needs another defines its own."""
    from system import System

    folder = tmp_path_factory.mktemp("console")
    with System(
        node, folder, f"memory:={folder}/memory", "profile:=lite", "console:=true", "console_port:=0"
    ) as system:
        yield system.ready()
        assert "Traceback" not in system.log


@pytest.fixture
def known(memory, tmp_path):
    """Arguments for a system that knows the cup and the plate."""
    return f"memory:={shutil.copytree(memory, tmp_path / 'memory')}", "profile:=lite"
