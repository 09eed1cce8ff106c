import shutil

import pytest


@pytest.fixture(scope="module")
def node():
    from attention_nodes.nodes.client.spinning import spinning_node

    with spinning_node("test") as node:
        yield node


@pytest.fixture
def known(memory, tmp_path):
    """Arguments for a system that knows the cup and the plate."""
    return f"memory:={shutil.copytree(memory, tmp_path / 'memory')}", "profile:=lite"
