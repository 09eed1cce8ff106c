"""What must hold for any input: in the decoder, the store and the task graph."""

import contextlib
import math
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from bags import image_message
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from attention_nodes import Attention, AttentionError, Keyword
from attention_nodes.core.task import checked_name
from attention_nodes.io.ros_messages.images import ENCODINGS, decode_depth, decode_image
from attention_nodes.long_term.store import Store
from attention_nodes.working_memory.ontology import COMPLEMENTS, Entity, Ontology
from attention_nodes.working_memory.ontology_file import load_ontology
from attention_nodes.working_memory.task_graph import TaskGraph

settings.register_profile(
    "repeatable", deadline=None, derandomize=True, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")
PICTURES = np.random.default_rng(0).integers(0, 256, (3, 16, 16, 3), np.uint8)
RAW, PNG = image_message(PICTURES[0]), image_message(PICTURES[0], "png")
SIZES = st.integers(0, 9)


@settings(max_examples=1500)
@given(
    st.sampled_from([*ENCODINGS, "16UC1", "32FC1", ""]),
    SIZES,
    SIZES,
    st.integers(0, 80),
    st.integers(0, 768),
    st.booleans(),
)
def test_any_header_gives_a_picture_of_its_size_or_an_explanation(encoding, width, height, step, length, big_endian):
    message = replace(
        RAW, encoding=encoding, width=width, height=height, step=step, data=RAW.data[:length], is_bigendian=big_endian
    )
    with contextlib.suppress(AttentionError):
        image = decode_image(message)
        assert (image.shape, image.dtype) == ((height, width, 3), np.uint8)
    with contextlib.suppress(AttentionError):
        assert decode_depth(message).shape == (height, width)


@given(st.sampled_from(list(ENCODINGS)), st.integers(2, 8), st.integers(2, 8), st.integers(1, 9))
def test_padding_and_byte_order_change_nothing(encoding, half_width, half_height, padding):
    image = PICTURES[1][: 2 * half_height, : 2 * half_width]
    awkward = image_message(image, encoding, padding=padding, big_endian=True)
    assert np.array_equal(decode_image(awkward), decode_image(image_message(image, encoding)))


@given(
    st.integers(0, len(PNG.data)),
    st.binary(max_size=20),
    st.sampled_from(["png", "bayer_rggb8; png", "16UC1; compressedDepth", "32FC1; compressedDepth"]),
)
def test_a_spoilt_payload_gives_the_picture_or_an_explanation(at, junk, image_format):
    data = np.frombuffer(PNG.data[:at].tobytes() + junk + PNG.data[at + 3 :].tobytes(), np.uint8)
    for decode in (decode_image, decode_depth):
        with contextlib.suppress(AttentionError):
            assert decode(replace(PNG, data=data, format=image_format)).shape[:2] == (16, 16)


class Folder(RuleBasedStateMachine):
    """Two instances change one folder, which must always hold what a dictionary would."""

    def __init__(self):
        super().__init__()
        self.path = Path(tempfile.mkdtemp())
        self.writers = [Attention("lite", self.path), Attention("lite", self.path)]
        self.examples, self.ids = {}, set()

    def teardown(self):
        shutil.rmtree(self.path)

    @rule(
        writer=st.integers(0, 1), name=st.sampled_from(["cup", "../a"]) | st.text(max_size=4), picture=st.integers(0, 2)
    )
    def teach(self, writer, name, picture):
        try:
            entry = checked_name(name), picture
        except AttentionError:
            with pytest.raises(AttentionError):
                self.writers[writer].teach(name, PICTURES[picture], [(1, 1, 8, 8)])
            return
        example_id = self.writers[writer].teach(name, PICTURES[picture], [(1, 1, 8, 8)])
        assert self.examples.get(example_id) == entry or (
            example_id not in self.ids and entry not in self.examples.values()
        )
        self.examples[example_id] = entry
        self.ids.add(example_id)

    @rule(choice=st.integers(0, 99), whole=st.booleans())
    def forget(self, choice, whole):
        if self.examples:
            key, (name, _) = list(self.examples.items())[choice % len(self.examples)]
            Attention("lite", self.path).forget(name, None if whole else key)
            self.examples = {n: one for n, one in self.examples.items() if n != key and not (whole and one[0] == name)}

    @invariant()
    def reopens_whole_with_no_stray_file(self):
        store = Store(self.path)
        assert {one.id: one.name for one in store.examples} == {n: name for n, (name, _) in self.examples.items()}
        for one in store.examples:
            assert np.array_equal(store.picture(one.picture), PICTURES[self.examples[one.id][1]])
        assert len(list(self.path.glob("pictures/*"))) == len({picture for _, picture in self.examples.values()})


TestFolder = Folder.TestCase
TestFolder.settings = settings(max_examples=20, stateful_step_count=15)
NAMES = "abcdef"
EDGES = st.lists(
    st.tuples(st.sampled_from(NAMES), st.sampled_from(list(COMPLEMENTS)), st.sampled_from(NAMES)), max_size=12
)


@given(EDGES, st.lists(st.floats(0.01, 1), min_size=6, max_size=6), st.floats(0.1, 100))
def test_relevance_falls_along_a_real_path_from_the_keyword(edges, probabilities, relevance):
    starter = load_ontology("")
    entities = {name: Entity(probability=one) for name, one in zip(NAMES, probabilities, strict=True)}
    ontology = Ontology(entities, starter.granularity, starter.decay)
    for u, relation, v in edges:
        if u != v:
            ontology.relate(u, relation, v)
    graph = TaskGraph(ontology, [Keyword("a", relevance)])
    assert (graph.explain("a").relevance, graph.explain("a").relevant) == (relevance, True)
    for name in NAMES[1:]:
        explanation, steps = graph.explain(name), graph.explain(name).steps
        if not steps:
            assert (explanation.relevance, explanation.relevant) == (0, False)
            continue
        assert ["a", *(step.target for step in steps)] == [*(step.source for step in steps), name]
        assert all(ontology.graph[step.source][step.target]["relation"] == step.relation for step in steps)
        factors = math.prod(step.granularity * step.conditional * step.decay for step in steps)
        assert explanation.relevance == pytest.approx(relevance * factors)
        assert 0 < explanation.relevance < relevance
        assert TaskGraph(ontology, [Keyword("a", 2 * relevance)]).explain(name).relevant >= explanation.relevant
