"""Quality of service, by purpose."""

from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy

from attention_nodes.core.limits import MOST_OPEN_REQUESTS

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED_BY_EACH_NODE = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
NEWEST = QoSProfile(depth=1)
RESULTS = QoSProfile(depth=10)
REQUESTS = QoSProfile(history=HistoryPolicy.KEEP_ALL)  # the default drops all but the last ten of a burst
ACTION_REQUESTS = {f"{part}_service_qos_profile": REQUESTS for part in ("goal", "result", "cancel")}
FEEDBACK = QoSProfile(depth=MOST_OPEN_REQUESTS)  # all goals of an action share the topic
TF, TF_STATIC = QoSProfile(depth=100), QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Deep enough that old frames reach the node and are counted as dropped, rather than vanish in the middleware.
RELIABLE_CAMERA = QoSProfile(depth=5)
BEST_EFFORT_CAMERA = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
