"""explain: the path from a task to an entity, and each factor on it."""

from __future__ import annotations

from argparse import Namespace

from attention_nodes.attention import Attention
from attention_nodes.cli.connecting import connected, existing_memory
from attention_nodes.cli.keywords import given_keywords
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.results import Explanation
from attention_nodes.core.settings import NAMESPACE, Settings
from attention_nodes.io.class_names import class_names


def explain(arguments: Namespace) -> None:
    keywords = given_keywords(arguments)
    if keywords and arguments.namespace is None:
        memory = arguments.memory and existing_memory(arguments.memory)
        profile = "open" if Settings(arguments.profile).knows_words else "lite"  # the others explain alike
        labels = [*class_names(arguments.detector_labels).values()]
        attention = Attention(
            profile, memory, weights=arguments.weights, ontology=arguments.ontology, external_labels=labels
        )
        explanation = attention.explain(arguments.entity, keywords)
    elif arguments.memory or arguments.ontology or arguments.detector_labels:
        raise AttentionError(
            "--detector-labels, --memory and --ontology are for offline use; give keywords, and no --namespace"
        )
    else:
        with connected(arguments.namespace or NAMESPACE) as client:
            explanation = client.explain(arguments.entity, keywords)
    print(_text(explanation))


def _text(explanation: Explanation) -> str:
    verdict = "relevant" if explanation.relevant else "irrelevant"
    lines = [f"{explanation.entity} is {verdict} ({explanation.relevance:.2f}): {explanation.reason}"]
    for step in explanation.steps:
        before = step.relevance / (step.granularity * step.conditional * step.decay)
        lines.append(f"  {step.source} [{step.relation}] {step.target}")
        lines.append(
            f"    {before:.2f} x granularity {step.granularity:.2f} x conditional {step.conditional:.2f} "
            f"x decay {step.decay:.2f} = {step.relevance:.2f}"
        )
    return "\n".join(lines)
