import importlib.util
import os

import pytest
from scenes import teach_both

from attention_nodes import Attention

# Before anything starts DDS, here or in a child process.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 40)

collect_ignore = [] if importlib.util.find_spec("rclpy") else ["ros"]


@pytest.fixture(scope="session")
def memory(tmp_path_factory):
    """A folder that knows the cup and the plate. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("memory")
    teach_both(Attention("lite", folder))
    return folder


@pytest.fixture(params=["deep", "lite"])
def taught(request):
    return teach_both(Attention(request.param))


@pytest.fixture
def lite():
    return teach_both(Attention("lite"))


def pytest_report_header():
    return None if importlib.util.find_spec("rclpy") else "ROS 2 is not installed: test/ros is left out"
