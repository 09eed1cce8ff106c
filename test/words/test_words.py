"""Learning words from captions, and searching for them."""

import itertools
import json
import shutil

import cv2
import numpy as np
import pytest
from scenes import attention_command, captioned_rooms, contents, on, room
from word_errors import Truth, errors

from attention_nodes import Attention, AttentionError
from attention_nodes.core.patches import Patches, grid_layout
from attention_nodes.io.datasets.captions_file import read_captions
from attention_nodes.models.paper.context import Neighbourhoods
from attention_nodes.models.paper.patches import FEATURES

BALL, NEW_ROOM = (40, 165, 50, 50), room(99, ["floor", "wall", "door"], ball=(40, 165, 50, 50))


def word_at(annotation, x, y):
    rows, columns = annotation.labels.shape
    return annotation.words[annotation.labels[y * rows // 240, x * columns // 320]]


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    assert Attention("lite", folder).learn_words(captioned_rooms()).warnings == []
    return folder


@pytest.fixture
def folder(learned, tmp_path):
    return shutil.copytree(learned, tmp_path / "memory")


@pytest.mark.parametrize(
    ("profile", "recipe"),
    [
        ("deep", {}),
        ("lite", {"context": False}),
        ("paper", {}),
        ("paper", {"context": False}),
    ],
)
def test_words_land_on_their_things_with_probabilities(profile, recipe):
    attention = Attention(profile)
    assert attention.learn_words(captioned_rooms(), **recipe).words == ["ball", "door", "floor", "wall"]
    annotation = attention.annotate(NEW_ROOM)
    assert [word_at(annotation, *point) for point in ((65, 190), (160, 215), (20, 30))] == ["ball", "floor", "wall"]
    assert annotation.probabilities.sum(axis=2) == pytest.approx(1, abs=1e-4)
    assert (annotation.probabilities.argmax(axis=2) == annotation.labels).all()


def test_segments_follow_an_edge_that_the_grid_cannot():
    pytest.importorskip("skimage", "0.21")
    rooms = [(image, words) for image, words in captioned_rooms() if "ball" not in words]  # it merges with the floor
    picture, wrong = room(99, ["floor", "wall"]), {}
    is_floor = cv2.absdiff(picture, np.full_like(picture, picture[-1, 0])).max(axis=2) < 16
    for segments in (False, True):
        attention = Attention("paper")
        attention.learn_words(rooms, segments=segments)
        annotation = attention.annotate(picture)
        wrong[segments] = sum(
            word_at(annotation, 160, y) != ("wall", "floor")[int(is_floor[y, 160])] for y in range(240)
        )
    assert wrong[True] <= 3 < wrong[False]


@pytest.mark.parametrize("profile", ["deep", "lite"])
def test_a_word_from_captions_alone_is_found_sooner_than_with_no_task(profile):
    attention = Attention(profile)
    attention.learn_words(captioned_rooms())
    boxes = [(30 + 70 * n, 170, 44, 44) for n in range(4)]
    rooms = [room(50 + n, ["floor", "wall", "door"], ball=box, distractions=6) for n, box in enumerate(boxes)]

    def fixations():
        paths = (attention.look(image).fixations for image in rooms)
        return [
            next((n for n, one in enumerate(path, 1) if on(one, box)), 21)
            for path, box in zip(paths, boxes, strict=True)
        ]

    unbiased = fixations()
    attention.set_task({"ball": 2.0})
    assert fixations() == [1] * 4
    assert sum(unbiased) > 8
    assert [(one.label, on(one, BALL)) for one in attention.look(NEW_ROOM).detections] == [("ball", True)]


def test_words_that_are_not_sought_change_nothing(folder):
    plain, knowing = Attention("lite"), Attention("lite", folder)
    for attention in (plain, knowing):
        attention.teach("thing", NEW_ROOM, [BALL])
        attention.set_task({"thing": 2.0})
    assert plain.look(NEW_ROOM).fixations == knowing.look(NEW_ROOM).fixations


def test_neighbouring_words_update_the_ontology(folder):
    step = Attention("lite", folder).explain("ball", {"floor": 2.0}).steps[-1]
    assert (step.source, step.relation, step.target) == ("floor", "related", "ball")
    assert step.conditional > 0.5  # the ball is nearly always on the floor


def test_words_are_saved_serve_another_profile_and_can_be_added_to(folder):
    before = contents(folder)
    for profile in ("lite", "paper"):
        assert word_at(Attention(profile, folder).annotate(NEW_ROOM), 65, 190) == "ball"
    assert contents(folder) == before
    attention = Attention("lite", folder)
    assert "rug" in attention.learn_words([(room(n, ["rug", "wall"]), ["Rug ", "WALL"]) for n in range(4)]).words
    counts = {one.name: one.caption_count for one in Attention("lite", folder).list_objects()}
    assert (counts["rug"], counts["ball"], len(list(folder.glob("models/*")))) == (4, 12, 1)
    attention.forget("ball")
    assert Attention("lite", folder).annotate(NEW_ROOM).words == ["door", "floor", "rug", "wall"]
    with pytest.raises(AttentionError, match="'ball' is not a taught object"):
        attention.set_task({"ball": 2.0})


def test_training_is_repeatable_and_a_seed_changes_the_start():
    def probabilities(seed):
        attention = Attention("paper")
        attention.learn_words(captioned_rooms(), seed=seed)
        return attention.annotate(NEW_ROOM).probabilities

    assert (probabilities(1) == probabilities(1)).all()
    assert (probabilities(1) != probabilities(2)).any()


def test_the_priors_switch_off_a_feature_that_says_nothing(tmp_path):
    random = np.random.default_rng(0)
    colours = {"red": (30, 30, 200), "green": (30, 200, 30)}
    captions = [((random.normal(colours[word], 5, (108, 147, 3))).astype(np.uint8), [word]) for word in [*colours] * 5]
    Attention("paper", tmp_path).learn_words(captions)
    weights = dict(zip(FEATURES, np.load(next(tmp_path.glob("models/*")))["weights"], strict=True))
    assert weights["a"] > 2 * weights["height"]


def test_belief_propagation_is_exact_on_a_chain():
    random = np.random.default_rng(0)
    evidence, potentials = random.normal(size=(4, 3)), random.uniform(0.1, 1, (3, 3))
    potentials += potentials.T
    exact = np.zeros((4, 3))
    for words in itertools.product(range(3), repeat=4):
        exact[range(4), words] += np.exp(evidence[range(4), words].sum()) * potentials[words[:-1], words[1:]].prod()
    beliefs = Neighbourhoods([Patches(np.zeros((4, 1)), grid_layout(1, 4))]).beliefs(evidence, potentials)
    assert beliefs == pytest.approx(exact / exact.sum(axis=1, keepdims=True), abs=1e-3)


def test_measure_2_weights_a_small_thing_like_a_large_one():
    truth = Truth(NEW_ROOM, [], [["snow"], ["snow"], ["snow"], ["bear"]])
    assert errors([truth], [["snow"] * 4]) == (0.25, 0.5, {"snow": 1.0, "bear": 0.0})


def test_words_that_always_come_together_are_named():
    captions = [(image, [*words, "toy"] if "ball" in words else words) for image, words in captioned_rooms()]
    assert "'ball' and 'toy' are always in the same captions" in Attention("lite").learn_words(captions).warnings[0]


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ((NEW_ROOM, [" "]), "caption 2: the caption is empty"),
        ((None, ["rug"]), "caption 2: the image is NoneType"),
        ((NEW_ROOM, "rug"), "give a list"),
    ],
)
def test_a_bad_caption_changes_nothing(folder, bad, words):
    before = contents(folder)
    with pytest.raises(AttentionError, match=words):
        Attention("lite", folder).learn_words([(room(7, ["rug"]), ["rug"]), bad])
    assert contents(folder) == before


def test_requests_that_cannot_be_met():
    with pytest.raises(AttentionError, match="no words have been learned"):
        Attention("lite").annotate(NEW_ROOM)
    with pytest.raises(AttentionError, match="fewer than two words"):
        Attention("lite").learn_words([(NEW_ROOM, ["ball"])])
    with pytest.raises(AttentionError, match="`paper` profile"):
        Attention("lite").learn_words(captioned_rooms(), segments=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.csv", "a.png,floor,door handle\nb.JPG,floor\n"),
        (
            "c.csv",
            '\ufeffLab\r\n\r\nPicture;Words;Notes\r\n a.png ;"Floor; Door  Handle";dim\r\n;;\r\nb.JPG;FLOOR;\r\n',
        ),
        ("c.csv", ",words,file\n0,\"['floor', 'door handle']\",a.png\n1,floor,b.JPG"),
        ("c.csv", "image,caption\na.png,floor, door handle\nb.JPG,floor\n"),
        ("c.tsv", "a.png\tfloor\nb.JPG\tfloor\na.png\tdoor handle\n"),
        ("c.json", '{"a.png": ["floor", "door handle"], "b.JPG": "Floor"}'),
        ("c.JSON", '[{"file": "a.png", "caption": "floor; door handle"}, {"file": "b.JPG", "words": ["floor"]}]'),
    ],
)
def test_caption_files_as_people_save_them(tmp_path, name, text):
    for file, content in (("a.png", ""), ("b.JPG", ""), (name, text)):
        (tmp_path / file).write_bytes(content.encode())
    captions = [(one.picture.name, one.words) for one in read_captions(tmp_path / name)]
    assert captions == [("a.png", ("door handle", "floor")), ("b.JPG", ("floor",))]


def test_the_commands(tmp_path):
    captions = {
        f"{n}.png": words
        for n, (image, words) in enumerate(captioned_rooms())
        if cv2.imwrite(f"{tmp_path}/{n}.png", image)
    }
    (tmp_path / "captions.json").write_text(json.dumps(captions))
    options = "--memory", tmp_path / "memory", "--profile", "lite"
    assert (
        attention_command("learn-words", tmp_path / "captions.json", *options).stdout
        == "learned ball, door, floor, wall\n"
    )

    before = contents(tmp_path / "memory")
    (tmp_path / "more.csv").write_text("0.png,rug\n\ngone.png,rug\n1.png,\n")
    refusal = attention_command("learn-words", tmp_path / "more.csv", *options).stderr
    assert "row 3: the picture" in refusal
    assert "row 4: the caption is empty" in refusal
    assert contents(tmp_path / "memory") == before

    cv2.imwrite(str(tmp_path / "new.png"), NEW_ROOM)
    shares = attention_command("annotate", tmp_path / "new.png", "--output", tmp_path / "out.png", *options).stdout
    assert {line.split("\t")[0] for line in shares.splitlines()} == {"ball", "door", "floor", "wall"}
    height, width, _ = cv2.imread(str(tmp_path / "out.png")).shape
    assert (height, width > 640) == (480, True)
