"""Sends a `find` goal from a node of your own: python send_find.py NAME [--ros-args -r __ns:=/attention]"""

import sys

import rclpy
from rclpy.action import ActionClient
from task_attention.action import Find
from task_attention.msg import Keyword

rclpy.init()
node = rclpy.create_node("send_find", namespace="attention")
finder = ActionClient(node, Find, "find")
if not finder.wait_for_server(timeout_sec=30):
    sys.exit("the attention system is not running")

accepted = finder.send_goal_async(Find.Goal(keywords=[Keyword(name=sys.argv[1])], timeout=20.0))
rclpy.spin_until_future_complete(node, accepted, timeout_sec=10)
answered = accepted.result().get_result_async()
rclpy.spin_until_future_complete(node, answered, timeout_sec=30)
result = answered.result().result
if not result.success:
    sys.exit(result.message)
for found in result.found:
    print(f"{found.label} at pixel {found.box.x + found.box.width / 2:.0f} {found.box.y + found.box.height / 2:.0f}")
    if found.has_position:
        point = found.position.point
        print(f"and at {point.x:.2f} {point.y:.2f} {point.z:.2f} m in {found.position.header.frame_id}")
