"""Between a find goal's needs and the fields of Find.action."""

from __future__ import annotations

from typing import Any

from attention_nodes.core.cuboids import Cuboid
from attention_nodes.core.optics import Position, Vector
from attention_nodes.io.ros_messages.fields import cuboid_fields, point_fields
from attention_nodes.io.ros_messages.poses import xyz
from attention_nodes.working_memory.needs import Needs

_PLAIN = {"find_all": bool, "positioned": bool} | dict.fromkeys(("within", "still_for", "max_age", "hold_for"), float)


def needs_fields(needs: Needs) -> dict[str, Any]:
    fields: dict[str, Any] = {name: kind(getattr(needs, name)) for name, kind in _PLAIN.items()}
    fields |= {"count": int(needs.count), "exclude": list(map(int, needs.exclude))}
    if near := needs.near:
        fields["near"] = point_fields(Position(*Vector(*map(float, near[:3])), near.frame_id), 0)
    if volume := needs.volume:
        fields["volume"] = cuboid_fields(Cuboid.of(volume.numbers, volume.centre.frame_id), 0)["cuboid"]
    return fields


def needs_of(goal: Any) -> Needs:
    """A point or a volume that lacks its frame is kept, so that it is refused and not passed over."""
    box, turn = goal.volume, goal.volume.centre.orientation
    near = Position(*xyz(goal.near.point), goal.near.header.frame_id)
    volume = Cuboid.of([*xyz(box.centre.position), *xyz(turn), turn.w, *xyz(box.size)], box.header.frame_id)
    return Needs(
        **{name: getattr(goal, name) for name in _PLAIN},
        count=goal.count or 1,
        exclude=tuple(goal.exclude),
        near=near if any(near) else None,
        volume=volume if any(volume.centre) or any(volume.size) else None,
    )
