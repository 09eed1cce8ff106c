"""The five nodes on a 640x480 camera at 30 Hz, with a phrase as the task: the first find, the rate, and memory."""

from __future__ import annotations

import argparse
import time

import numpy as np
import psutil
from intervals import print_table
from live import cpu_shares
from live_system import RIGHT, camera, system
from task_attention.msg import Detections

from attention_nodes.io.ros_messages.images import stamp_ns

_PHRASES = ["motorcycle", "red motorcycle", "motorbike", "red motorbike", "big motorcycle", "parked motorcycle"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--single-process", action="store_true")
    arguments, results, finds_s = parser.parse_args(), dict[int, tuple[int, bool]](), []
    with system(profile="open", single_process=str(arguments.single_process)) as (nodes, node, client):
        node.create_subscription(
            Detections,
            "/attention/detections",
            lambda one: results.update({stamp_ns(one.header.stamp): (time.time_ns(), bool(one.detections))}),
            100,
        )
        processes = {name: psutil.Process(process.pid) for name, process in nodes.items()}
        with camera(node, RIGHT, best_effort=False) as stamps:
            client.find({"wheel": 2.0}, None, False, 120)  # all have started
            time.sleep(10)  # biasing gets ready to teach
            for n, phrase in enumerate(_PHRASES):  # each is new to the model, and meets its looks at another phase
                time.sleep(2 + n / len(_PHRASES))
                start = time.monotonic()
                client.find({phrase: 2.0}, None, False, 30)
                finds_s.append(time.monotonic() - start)
            client.set_task({_PHRASES[1]: 2.0})
            time.sleep(3)
            first = len(stamps)
            shares, sent = cpu_shares(processes, arguments.seconds), stamps[first:]
            resident = {name: process.memory_info().rss / 1e6 for name, process in processes.items()}
            time.sleep(0.5)  # the last results arrive
    answered = [stamp for stamp in sent if stamp in results]
    latencies = np.percentile([(results[stamp][0] - stamp) / 1e6 for stamp in answered], [50, 99])
    print(f"seconds to the first find: median {np.median(finds_s):.2f}, each {np.round(finds_s, 2)}")
    print(f"results per second: {len(answered) / arguments.seconds:.1f}")
    print(f"frames with the object: {np.mean([results[stamp][1] for stamp in answered]):.1%}")
    print("latency: median {:.0f} ms, 99th percentile {:.0f} ms".format(*latencies))
    rows = [[name, round(shares[name]), round(resident[name])] for name in processes]
    totals = ["all", round(sum(shares.values())), round(sum(resident.values()))]
    print_table("Nodes", ["Node", "CPU %", "RSS MB"], [*rows, totals])


if __name__ == "__main__":
    main()
