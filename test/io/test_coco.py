"""COCO files as labelling tools export them, and `attention evaluate`."""

import json

import cv2
import numpy as np
import pytest
from scenes import CUP_BOX, CUP_ELSEWHERE, PLATE_BOX, PLATE_ELSEWHERE, attention_command, scene, sideways_jpeg

from attention_nodes import AttentionError
from attention_nodes.io.datasets.labels import read_examples

IMAGE = scene(0, cup=CUP_BOX)
RING = np.pad(np.pad(np.zeros((40, 30), bool), 3, constant_values=True), [(100, 334), (200, 404)])
PACKED_RING = "Tkm2^1b=0000eNfC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<0fC0Z<[10000lXm5"  # by pycocotools  # noqa: E501


def write_coco(path, pictures):
    """`pictures` maps file names to lists of (name, fields of the annotation)."""
    names = sorted({name for marks in pictures.values() for name, _ in marks})
    document = {
        "images": [{"id": file, "file_name": file, "width": 640, "height": 480} for file in pictures],
        "categories": [{"id": n, "name": name} for n, name in enumerate(names)],
        "annotations": [
            {"image_id": file, "category_id": names.index(name), **fields}
            for file, marks in pictures.items()
            for name, fields in marks
        ],
    }
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def shown(folder, fields, content=None):
    (folder / "a.jpg").write_bytes(content or cv2.imencode(".png", IMAGE)[1].tobytes())
    return read_examples(write_coco(folder / "labels.json", {"a.jpg": [("cup", fields)]}))[0].shown()


@pytest.mark.parametrize("box", [{}, {"bbox": []}, {"bbox": CUP_BOX}])
def test_a_polygon_that_fills_its_box_is_taught_as_the_box(tmp_path, box):
    _, boxes, mask = shown(tmp_path, {"segmentation": [[100, 120, 148, 120, 148, 180, 100, 180]], **box})
    assert (boxes, mask) == ([pytest.approx(CUP_BOX, abs=1)], None)


@pytest.mark.parametrize("packed", [False, True])
def test_run_lengths_give_the_mask(tmp_path, packed):
    edges = np.flatnonzero(np.diff(RING.T.ravel())) + 1
    counts = PACKED_RING if packed else np.diff([0, *edges, RING.size]).tolist()
    as_cvat_does = {"iscrowd": 1, "attributes": {}, "bbox": (200, 100, 36, 46)}
    assert np.array_equal(
        shown(tmp_path, {"segmentation": {"size": [480, 640], "counts": counts}, **as_cvat_does})[2], RING
    )
    with pytest.raises(AttentionError, match="do not cover the 640x480"):
        shown(tmp_path, {"segmentation": {"size": [480, 640], "counts": counts[:-9]}})


def test_a_picture_is_read_as_the_tool_showed_it(tmp_path):
    assert cv2.absdiff(shown(tmp_path, {"bbox": CUP_BOX}, sideways_jpeg(IMAGE))[0], IMAGE).mean() < 4
    tag_ignored = sideways_jpeg(np.rot90(IMAGE, -1))
    assert cv2.absdiff(shown(tmp_path, {"bbox": CUP_BOX}, tag_ignored)[0], IMAGE).mean() < 4
    with pytest.raises(AttentionError, match="is 320x240, but was labelled at 640x480"):
        shown(tmp_path, {"bbox": CUP_BOX}, cv2.imencode(".png", IMAGE[::2, ::2])[1].tobytes())


def test_pictures_are_found_in_an_export_s_folders(tmp_path):
    (tmp_path / "images/default").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "images/default/a.png"), IMAGE)
    labels = write_coco(tmp_path / "annotations/instances_default.json", {"a.png": [("cup", {"bbox": CUP_BOX})]})
    assert np.array_equal(read_examples(labels)[0].shown()[0], IMAGE)


@pytest.fixture
def evaluate(tmp_path):
    pictures = {
        "taught.png": scene(0, cup=CUP_BOX, plate=PLATE_BOX),
        "right.png": scene(1, cup=CUP_ELSEWHERE, plate=PLATE_ELSEWHERE),
        "unlabelled.png": scene(2, cup=CUP_ELSEWHERE),
        "empty.png": scene(2),
    }
    for file, image in pictures.items():
        cv2.imwrite(str(tmp_path / file), image)
    write_coco(tmp_path / "teach.json", {"taught.png": [("cup", {"bbox": CUP_BOX}), ("plate", {"bbox": PLATE_BOX})]})
    right = [("cup", {"bbox": CUP_ELSEWHERE}), ("plate", {"bbox": PLATE_ELSEWHERE}), ("fork", {"bbox": PLATE_BOX})]
    write_coco(
        tmp_path / "scenes.json",
        {"right.png": right, "unlabelled.png": [], "empty.png": [("cup", {"bbox": (0, 0, 3, 3)})]},
    )
    return lambda *options: attention_command(
        "evaluate", "scenes.json", "--teach", "teach.json", "--profile", "lite", *options, cwd=tmp_path
    )


def test_evaluate_counts_hits_wrong_finds_and_misses(evaluate, tmp_path):
    result = evaluate("--json", "figures.json", "--sheet", "worst.png")
    assert "not taught, so left out: fork" in result.stderr
    assert [line.split()[:3] for line in result.stdout.splitlines()[1:]] == [
        ["cup", "2", "0.500"],
        ["plate", "1", "1.000"],
        ["(all)", "3", "0.667"],
    ]
    figures = json.loads((tmp_path / "figures.json").read_text())
    assert [figures["objects"]["cup"][key] for key in ("precision", "recall", "f1")] == [0.5, 0.5, 0.5]
    assert figures["all"]["iou"] > 0.6
    wrong, missed = np.split(cv2.imread(str(tmp_path / "worst.png")), 2)
    assert wrong[:220, :220, 2].mean() > missed[:220, :220, 2].mean() + 5  # the red cup is in the first row


def test_evaluate_overwrites_no_input(evaluate):
    for options in (("--sheet", "taught.png"), ("--json", "scenes.json")):
        assert "is an input" in evaluate(*options).stderr
