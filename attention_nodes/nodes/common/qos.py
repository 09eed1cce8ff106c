"""Quality of service, by purpose."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
NEWEST = QoSProfile(depth=1)
RESULTS = QoSProfile(depth=10)
# Deep enough that old frames reach the node and are counted as dropped, rather than vanish in the middleware.
RELIABLE_CAMERA = QoSProfile(depth=5)
BEST_EFFORT_CAMERA = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
