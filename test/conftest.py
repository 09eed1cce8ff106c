import copy
import functools
import importlib.util
import os

import pytest
from scenes import teach_both

from attention_nodes import Attention

# Before anything starts DDS, here or in a child process.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 20 * 2 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 2)

collect_ignore = [] if importlib.util.find_spec("rclpy") else ["nodes"]


@pytest.fixture(scope="session")
def memory(tmp_path_factory):
    """A folder that knows the cup and the plate. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("memory")
    teach_both(Attention("lite", folder))
    return folder


@functools.cache
def _learned(profile):
    attention = teach_both(Attention(profile))
    attention.set_task({})
    return attention


def _copy_of(attention):
    """Learning is most of a test's time. The features hold no state, and their networks cannot be copied."""
    features = attention._profile.scanner._features
    return copy.deepcopy(attention, {id(features): features})


@pytest.fixture(params=["deep", "lite"])
def taught(request):
    return _copy_of(_learned(request.param))


@pytest.fixture
def lite():
    return _copy_of(_learned("lite"))


def pytest_report_header():
    return None if importlib.util.find_spec("rclpy") else "ROS 2 is not installed: test/nodes is left out"
