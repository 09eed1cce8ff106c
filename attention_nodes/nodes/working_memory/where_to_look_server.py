"""What the working-memory node offers about where to look: two services, and markers."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import task_attention.msg as ros
from task_attention.srv import ListHabits, WhereToLook
from visualization_msgs.msg import MarkerArray

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.places import Places
from attention_nodes.core.task import Keyword
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import from_message, plan_message, to_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.working_memory.place_markers import place_markers
from attention_nodes.nodes.working_memory.where_is_server import WhereIsServer
from attention_nodes.working_memory.stage import WorkingMemory

_SHOW_EVERY_S = 1.0


class WhereToLookServer:
    def __init__(
        self,
        node: StageNode,
        stage: WorkingMemory,
        where_is: WhereIsServer,
        when_known: Callable[[Callable[[], Any]], Awaitable[Any]],
    ) -> None:
        """`when_known` acts once working memory knows what is taught."""
        self._stage, self._where_is, self._when_known = stage, where_is, when_known
        self._markers = node.create_publisher(MarkerArray, "places", qos.NEWEST)
        node.serve(WhereToLook, "where_to_look", self._where_to_look)
        node.serve(ListHabits, "list_habits", self._list_habits)
        node.every(_SHOW_EVERY_S, self._show)

    async def _where_to_look(self, request: Any, reply: Any) -> str:
        keywords = [from_message(Keyword, one) for one in request.keywords]
        task = await self._when_known(lambda: self._stage.task_for(keywords or None))
        question, problem = await self._where_is.question_of(task.words or None)
        places = self._stage.seeking.places(task, question, request.with_plan, self._where_is.idle_s)
        if problem and not places:  # grounding may have seen it unasked
            raise AttentionError(problem, Code.UNAVAILABLE)
        reply.places = [to_message(ros.Place, one) for one in places]
        if places.plan:
            reply.plan = plan_message(places.plan)
        return places.summary

    async def _list_habits(self, request: Any, reply: Any) -> str:
        habits = await self._when_known(lambda: self._stage.habits(request.name))
        reply.habits = [to_message(ros.Habit, one) for one in habits]
        return f"{len(habits)} places"

    def _show(self) -> None:
        if self._markers.get_subscription_count():
            places = Places()
            with suppress(AttentionError):  # there is nothing to show until a calibrated frame has come
                places = self._stage.seeking.places(self._stage.targets.current, None, True, self._where_is.idle_s)
            self._markers.publish(place_markers(places))
