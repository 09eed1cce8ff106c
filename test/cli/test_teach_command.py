"""`attention teach`, `list` and `forget` on a memory folder."""

import json

import cv2
import numpy as np
import pytest
from scenes import CUP_BOX, PLATE_BOX, attention_command, scene

from attention_nodes.cli.keywords import name_and_relevance
from attention_nodes.io.pictures import read_mask
from attention_nodes.long_term.store import Store


@pytest.fixture
def command(tmp_path):
    for n in range(3):
        cv2.imwrite(str(tmp_path / f"{n}.png"), scene(n, cup=CUP_BOX, plate=PLATE_BOX))

    def run(name, *arguments):
        profile = ["--profile", "lite"] if name == "teach" else []
        return attention_command(name, *arguments, "--memory", "memory", *profile, cwd=tmp_path)

    return run


def coco():
    return {
        "images": [{"id": n, "file_name": f".\\{n}.png"} for n in range(3)],
        "categories": [{"id": 1, "name": "cup"}, {"id": 2, "name": "plate"}, {"id": 3, "name": "unused"}],
        "annotations": [
            *({"image_id": n, "category_id": 1, "bbox": CUP_BOX} for n in range(3)),
            {"image_id": 2, "category_id": 2, "bbox": PLATE_BOX},
            {"image_id": 0, "category_id": 2, "bbox": [0, 0, 600, 400], "iscrowd": 1},
        ],
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_coco_with_shots_and_again_without_doubling(command, tmp_path, encoding):
    (tmp_path / "labels.json").write_text(json.dumps(coco()), encoding=encoding)
    for _ in range(2):
        assert command("teach", "--labels", "labels.json", "--shots", 2).returncode == 0
    assert command("list").stdout == "cup\texamples 1 2\nplate\texamples 3\n"


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda d: d["annotations"][2].update(bbox=[5, 5, 0, 0]), "annotation number 3"),
        (lambda d: d["annotations"][3].update(bbox=[900, 5, 9, 9]), "'plate' in 2.png"),
        (lambda d: d["annotations"][3].update(image_id=9), "image_id 9"),
        (lambda d: d["images"][2].update(file_name="gone.png"), "gone.png, which is missing"),
        (lambda d: d.pop("categories"), "lacks 'categories'"),
    ],
)
def test_a_faulty_coco_file_teaches_nothing(command, tmp_path, spoil, words):
    spoil(document := coco())
    (tmp_path / "labels.json").write_text(json.dumps(document))
    result = command("teach", "--labels", "labels.json")
    assert result.returncode == 1
    assert words in result.stderr
    assert not (tmp_path / "memory").exists()


def test_box_mask_and_forget(command, tmp_path):
    cv2.imwrite(str(tmp_path / "mask.png"), cv2.rectangle(np.zeros((480, 640), np.uint8), PLATE_BOX, 255, -1))
    assert "example 1" in command("teach", "cup", "--image", "0.png", "--box", *CUP_BOX).stdout
    assert "example 2" in command("teach", "plate", "--image", "0.png", "--mask", "mask.png").stdout
    assert [example.boxes for example in Store(tmp_path / "memory").examples] == [(CUP_BOX,), (PLATE_BOX,)]
    assert command("forget", "cup").returncode == 0
    assert command("list").stdout == "plate\texamples 2\n"


def test_masks_as_people_save_them(tmp_path):
    truth = cv2.circle(np.zeros((60, 80), np.uint8), (40, 30), 15, 1, -1)
    cut_out = np.dstack([np.full((60, 80, 3), 200, np.uint8), truth * 255])
    red = np.dstack([truth * 0, truth * 0, truth * 128])
    forms = {"labels.png": truth, "deep.png": truth.astype(np.uint16), "drawn.jpg": truth * 255, "cut.png": cut_out}
    for name, picture in {**forms, "red.png": red}.items():
        cv2.imwrite(str(tmp_path / name), picture)
        assert np.array_equal(read_mask(tmp_path / name), truth), name


def test_keywords_with_equals_signs():
    parsed = dict(map(name_and_relevance, ["cup", "plate=1.5", "e=mc", "a=1=3"]))
    assert parsed == {"cup": 2, "plate": 1.5, "e=mc": 2, "a=1": 3}


def test_a_class_an_instance_and_a_named_region(command):
    command("teach", "stripy", "--image", "0.png", "--box", *CUP_BOX, "--parent", "mug", "--instance", "mine")
    assert command("list").stdout == "stripy\texamples 1\tparent mug\tinstances mine\n"
    assert "stripy is relevant" in command("explain", "stripy", "--action", "drink").stdout
    run = "run", "1.png", "--profile", "lite"
    assert "stripy in 1" in command(*run, "--action", "drink", "--at", "left").stderr
    assert "found nothing" in command(*run, "--find", "stripy", "--instance", "stripy", "mine", "--at", "right").stderr
