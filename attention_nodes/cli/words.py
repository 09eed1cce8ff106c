"""learn-words, caption and annotate."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence

from tqdm import tqdm

from attention_nodes.attention import Attention
from attention_nodes.cli.connecting import connected, existing_memory
from attention_nodes.cli.outputs import check_outputs, tell, write_picture
from attention_nodes.core.errors import about
from attention_nodes.core.images import Array, checked_image
from attention_nodes.io.datasets.captions_file import Captioned, read_captions
from attention_nodes.io.drawing import commonest_words, word_overlay
from attention_nodes.io.pictures import read_picture


def _loaded(captions: Sequence[Captioned]) -> Iterator[tuple[Array, tuple[str, ...]]]:
    for caption in tqdm(captions, desc="reading", unit="picture", disable=None):
        with about(caption.row):
            image = checked_image(read_picture(caption.picture))
        yield image, caption.words


def learn_words(arguments: Namespace) -> None:
    captions = read_captions(arguments.file) if arguments.file else []
    recipe = {"context": not arguments.no_context, "segments": arguments.segments, "seed": arguments.seed}
    if arguments.memory:
        attention = Attention(arguments.profile, arguments.memory, weights=arguments.weights)
        learned = attention.learn_words(_loaded(captions), **recipe)
    else:
        for _ in _loaded(captions):  # all are checked before the first is sent
            pass
        with connected(arguments.namespace) as client:
            learned = client.learn_words(_loaded(captions), **recipe)
    tell(*learned.warnings)
    print(f"learned {', '.join(learned.words)}")


def caption(arguments: Namespace) -> None:
    with connected(arguments.namespace) as client:
        print(f"{client.caption(arguments.words, None)} captions are stored; `attention learn-words` learns from them")


def annotate(arguments: Namespace) -> None:
    check_outputs({"annotate --output": arguments.output}, [arguments.image], arguments.memory)
    image = read_picture(arguments.image)
    attention = Attention(arguments.profile, existing_memory(arguments.memory), weights=arguments.weights)
    annotation = attention.annotate(image)
    write_picture("annotate --output", arguments.output, word_overlay(image, annotation))
    for n, share in commonest_words(annotation.labels):
        print(f"{annotation.words[n]}\t{share:.0%}")
