"""The Fast DDS settings that the nodes and the commands apply."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from attention_nodes.nodes.bringup.dds_profile import dds_profile

OWN_NETWORK = ["unshare", "--user", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
# Prints how many bytes cross the loopback interface for each byte that is published.
SENDER = """
import array, subprocess, sys, time
import psutil
from rclpy.duration import Duration
from sensor_msgs.msg import Image
from attention_nodes.nodes.bringup.dds_profile import dds_profile
from attention_nodes.nodes.client.spinning import spinning_node

if sys.argv[1:]:
    with dds_profile(), spinning_node("reader") as node:
        node.create_subscription(Image, "/frames", lambda _: print(flush=True), 5)
        sys.exit(sys.stdin.read() or 0)
reader = subprocess.Popen([sys.executable, sys.argv[0], "read"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
with reader, dds_profile(), spinning_node("writer") as node:
    publisher = node.create_publisher(Image, "/frames", 5)
    while not publisher.get_subscription_count():
        time.sleep(0.05)
    sent = []
    for _ in range(20):
        sent.append(psutil.net_io_counters().bytes_sent)
        publisher.publish(Image(data=array.array("B", bytes(50_000))))
        publisher.wait_for_all_acked(Duration(seconds=0.05))
    reader.stdout.readline()
    reader.stdin.close()
    reader.stdout.read()
print(min(after - before for before, after in zip(sent, sent[1:])) / 50_000)
"""


@pytest.mark.parametrize("more", [{}, {"ROS_LOCALHOST_ONLY": "1", "ROS_DOMAIN_ID": "232"}], ids=["range", "only"])
def test_a_sample_is_sent_once_when_discovery_keeps_to_this_host(tmp_path, more):
    if subprocess.run([*OWN_NETWORK, "true"], capture_output=True).returncode:
        pytest.skip("a network namespace cannot be made here")
    (script := tmp_path / "sender.py").write_text(SENDER)
    command = [*OWN_NETWORK, sys.executable, script]
    result = subprocess.run(command, env=os.environ | more, stdout=subprocess.PIPE, timeout=120, check=True)
    assert float(result.stdout) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("domain", "lowest", "highest"), [(0, 7531, 7649), (232, 65411 + 2 * 20, 65535)])
def test_the_ports_are_the_domain_s_own_and_exist(monkeypatch, domain, lowest, highest):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
    ports = set()
    for _ in range(200):
        with dds_profile():
            profile = Path(os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"]).read_text()
            ports.add(int(re.search(r"<port>(\d+)", profile)[1]))
    assert (lowest <= min(ports), max(ports) <= highest, len(ports) > 15) == (True, True, True)
