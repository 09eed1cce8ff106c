"""Remembered objects as RViz markers and, on request, as TF frames."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import TransformStamped
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from attention_nodes.core.cuboids import Cuboid
from attention_nodes.core.optics import Vector
from attention_nodes.core.results import Recollection
from attention_nodes.io.ros_messages.fields import cuboid_fields
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, optional_messages
from attention_nodes.nodes.common.stage_node import StageNode

_IN_VIEW, _OUT_OF_VIEW = ColorRGBA(r=0.3, g=0.9, b=0.3, a=0.7), ColorRGBA(r=1.0, g=0.75, b=0.2, a=0.7)
_UNSURE = ColorRGBA(r=0.6, g=0.6, b=0.6, a=0.7)
_UNMEASURED_M, _THINNEST_M, _TEXT_M = 0.08, 0.01, 0.08
_TF_EVERY_S = 0.1  # a listener cannot look up a time after the last one


class MapMarkers:
    def __init__(self, node: StageNode) -> None:
        self._node, self._markers = node, node.create_publisher(MarkerArray, "markers", qos.NEWEST)
        self._links: list[Any] = []
        self._tf: Any = None

    @property
    def is_wanted(self) -> bool:
        return bool(self._markers.get_subscription_count() or self._links or self._node.settings().object_frames)

    def publish(self, objects: Sequence[Recollection]) -> None:
        """Each has a place in a fixed frame."""
        if self._markers.get_subscription_count():
            shown = [marker for one in objects for marker in _markers(one)]
            self._markers.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL), *shown]))
        wanted = self._node.settings().object_frames and self._start_tf()
        self._links = [_link(one, self._node.get_namespace()) for one in objects if wanted]

    def _start_tf(self) -> bool:
        if not (tf := optional_messages("tf2_msgs")):
            self._node.complain("object_frames needs tf2_msgs, which is not installed; install it")
        elif self._tf is None:
            self._tf = self._node.create_publisher(tf.TFMessage, "/tf", qos.TF)
            self._node.every(_TF_EVERY_S, self._send_links)
        return self._tf is not None

    def _send_links(self) -> None:
        now = self._node.get_clock().now().to_msg()
        for link in self._links:
            link.header.stamp = now
        if self._links and self._node.active:
            self._tf.publish(self._tf.msg_type(transforms=self._links))


def _box(seen: Recollection) -> dict[str, Any]:
    """A Cuboid message, with a stamp of zero, so that RViz uses the latest transform."""
    assert seen.position
    unmeasured = Cuboid(seen.position, (0.0, 0.0, 0.0, 1.0), Vector(*[_UNMEASURED_M] * 3))
    return dict(cuboid_fields(seen.cuboid or unmeasured, 0)["cuboid"])


def _markers(seen: Recollection) -> list[Any]:
    box, colour = (
        _box(seen),
        _IN_VIEW if seen.in_view else _UNSURE if seen.restored or seen.unconfirmed else _OUT_OF_VIEW,
    )
    common, middle = {"header": box["header"], "id": seen.id % 2**31, "color": colour}, box["centre"]["position"]
    body = {"pose": box["centre"], "scale": {axis: max(length, _THINNEST_M) for axis, length in box["size"].items()}}
    above = {**middle, "z": middle["z"] + box["size"]["z"] / 2 + _TEXT_M}
    text = f"{seen.label}{f' ({seen.instance})' if seen.instance else ''} #{seen.id}"
    return [
        filled(Marker(ns="objects", type=Marker.CUBE if seen.cuboid else Marker.SPHERE), common | body),
        filled(
            Marker(ns="labels", type=Marker.TEXT_VIEW_FACING, text=text),
            common | {"pose": {"position": above}, "scale": {"z": _TEXT_M}},
        ),
    ]


def _link(seen: Recollection, namespace: str) -> Any:
    box, name = _box(seen), re.sub("[^A-Za-z0-9]+", "_", seen.label).strip("_") or "object"
    transform = {"translation": box["centre"]["position"], "rotation": box["centre"]["orientation"]}
    child = f"{namespace}/{name}_{seen.id}".lstrip("/")
    return filled(TransformStamped(child_frame_id=child), {"header": box["header"], "transform": transform})
