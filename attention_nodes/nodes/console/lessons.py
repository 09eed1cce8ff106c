"""Teaching and correcting, with all that the page has to say afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from attention_nodes.biasing.advice import contradicted_example
from attention_nodes.console.pictures import thumbnail_url
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.nodes.client.client import Client


def taught(
    client: Client, name: str, image: Array, boxes: Sequence[Any], parent: str = "", instance: str = ""
) -> dict[str, Any]:
    advice, is_sought = client.advice(client.teach(name, image, boxes, parent=parent, instance=instance)), False
    with suppress(AttentionError):  # it is taught, whether or not working memory answers
        verdict = client.explain(name)
        is_sought = verdict.relevant and not verdict.cue
    return {"advice": advice, "is_sought": is_sought}


def corrected(client: Client, name: str, image: Array, box: Any) -> dict[str, Any] | None:
    """Returns the taught picture that contradicts the correction, if one does."""
    for note in client.advice(client.teach(name, image, [box], negative=True)):
        if example_id := contradicted_example(note):
            return {"example_id": example_id, "picture": thumbnail_url(*client.get_example(name, example_id))}
    return None
