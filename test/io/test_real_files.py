"""Photographs, videos and labels as the usual tools save them, and files that would cost too much."""

import json
import resource
import signal
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image
from scenes import CUP_BOX, attention_command, scene, sideways_jpeg

from attention_nodes import Attention, AttentionError
from attention_nodes.io.datasets.labels import read_examples, read_scenes
from attention_nodes.io.pictures import read_picture
from attention_nodes.io.recordings.recording import BagTopics
from attention_nodes.io.recordings.sources import open_recording

IMAGE = scene(0, cup=CUP_BOX)
JPEG = cv2.imencode(".jpg", IMAGE)[1].tobytes()
ROW = "0 0.19375 0.3125 0.075 0.125"
VOC = """<annotation><filename>{}</filename><size><width>640</width><height>480</height></size><object><name>cup</name>
<part><bndbox><xmin>1</xmin></bndbox></part>
<bndbox><xmin>101</xmin><ymin>121</ymin><xmax>148.0</xmax><ymax>180</ymax></bndbox></object></annotation>"""


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / next(iter(files))


def coco(file_name, **more):
    box = {"image_id": 1, "category_id": 1, "bbox": CUP_BOX, **more}
    images = [{"id": 1, "file_name": file_name}]
    return json.dumps({"images": images, "categories": [{"id": 1, "name": "cup"}], "annotations": [box]})


def test_a_phone_s_photograph_is_read_upright_and_no_file_is_passed_over_in_silence(tmp_path):
    pillow_heif.register_heif_opener()
    turned = Image.fromarray(np.rot90(IMAGE[..., ::-1]))
    (exif := turned.getexif())[0x112] = 6
    turned.save(tmp_path / "a.HEIC", exif=exif.tobytes(), enc_params={"preset": "ultrafast"}, quality=80)
    Image.fromarray(IMAGE[..., ::-1]).save(tmp_path / "b.gif")
    written(tmp_path, {"c.jfif": JPEG, "d.CR2": b"raw", "more/e.jpg": JPEG})
    with open_recording(tmp_path, BagTopics()) as recording:
        assert [cv2.absdiff(frame.load(), IMAGE).mean() < 8 for frame in recording.frames] == [True] * 3
        assert recording.warnings == ["left out, as they are not named as pictures: d.CR2, more"]
    written(tmp_path, {"a.HEIC": (tmp_path / "a.HEIC").read_bytes()[:2000]})
    with pytest.raises(AttentionError, match=r"a\.HEIC is not a picture or is damaged"):
        read_picture(tmp_path / "a.HEIC")


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("side", [10_000, 60_000])
def test_too_many_pixels_are_refused_by_the_header(tmp_path, side):
    content = bytearray(cv2.imencode(".png", IMAGE)[1])
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(AttentionError, match=r"huge\.png: .*64,000,000"):
        read_picture(written(tmp_path, {"huge.png": bytes(content)}))


def video(path, count):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, (160, 120))
    for n in range(count):
        writer.write(scene(n, size=(160, 120)))
    writer.release()
    return path


def test_a_video_that_was_trimmed_by_its_edit_list_is_whole(tmp_path):
    content = bytearray(video(tmp_path / "a.mp4", 60).read_bytes())
    for kind, offset in ((b"mvhd", 20), (b"tkhd", 24), (b"elst", 12)):  # their durations, in milliseconds
        struct.pack_into(">I", content, content.rindex(kind) + offset, 500)
    result = attention_command("run", written(tmp_path, {"a.mp4": bytes(content)}), "--profile", "lite")
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 15)


@pytest.mark.parametrize("name", ["out.mp4", "out.avi", "out.mkv"])
def test_a_video_that_does_not_fit_on_the_disk_is_an_error(tmp_path, name):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    options = "--profile", "lite", "--video", tmp_path / name
    result = attention_command("run", video(tmp_path / "a.mp4", 20), *options, preexec_fn=fill_the_disk)
    assert (result.returncode, "its disk has room" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    "files",
    [
        {"data.yaml": "train: images/t\nnames: {0: cup}", "images/t/a.jpg": JPEG, "labels/t/a.txt": ROW},
        {
            "data.yaml": "train: ../t/images\nnames: [cup]",
            "t/images/a.jpg": JPEG,
            "t/labels/a.txt": f"{ROW} 0.9\r\n\r\n",
        },
        {"d.yml": "path: /home/x\ntrain: t.txt\nnames: [cup]", "t.txt": "data/a.jpg", "a.jpg": JPEG, "a.txt": ROW},
        {"data.yaml": "train: .\nnames: [cup]\nkpt_shape: [1, 2]", "a.jpg": JPEG, "a.txt": f"{ROW} 0.2 0.3"},
        {"classes.txt": "\ufeffcup\r\n", "a.jpg": sideways_jpeg(IMAGE), "a.txt": f"\ufeff{ROW}"},
        {"classes.txt": "cup", "a.png": JPEG, "a.txt": "0 0.15625 0.25 0.23125 0.25 0.23125 0.375 0.15625 0.375"},
        {
            "data.yaml": "Train: T.txt\nnames: [cup]",
            "T.txt": "data/images/T/a.jpg",
            "images/T/a.jpg": JPEG,
            "labels/T/a.txt": ROW,
        },
        {"classes.txt": "cup", "a.jpg": JPEG, "labels/a.txt": ROW},
        {"labels/classes.txt": "cup", "a.jpg": JPEG, "labels/a.txt": ROW},
        {"data.yaml": "default: default.txt\nnames: [cup]", "default.txt": "a.jpg", "a.jpg": JPEG, "a.txt": ROW},
        {"obj.names": "cup", "JPEGImages/a.jpg": JPEG, "labels/a.txt": ROW},
        {"_darknet.labels": "cup", "a.jpg": JPEG, "a.txt": ROW},
        {"shelf.yaml": "valid: .\nnames: [cup]", "a.jpg": JPEG, "a.txt": ROW},
        {"Annotations/a.xml": VOC.format("b.jpg"), "JPEGImages/b.jpg": JPEG},
        {"a.xml": VOC.format("old name.png"), "a.JPG": JPEG},
        {"result.json": coco("/label-studio/data/media/upload/1/a.jpg"), "images/a.jpg": JPEG},
        {"result.json": coco("/data/local-files/?d=shelf/a%20b.jpg"), "shelf/a b.jpg": JPEG, "a b.jpg": b""},
        {"result.json": coco("C:\\Users\\x\\a.jpg"), "a.jpg": JPEG},
    ],
)
def test_every_format_gives_the_same_example(tmp_path, files):
    index = written(tmp_path, files)
    for path in [index, *[tmp_path] * (index.suffix not in (".json", ".yml"))]:
        (example,) = read_examples(path)
        image, boxes, _ = example.shown()
        assert (example.name, image.shape, list(boxes[0])) == ("cup", IMAGE.shape, pytest.approx(CUP_BOX))


OUTLINE = "0 0.15625 0.25 0.23125 0.25 0.23125 0.375 0.15625 0.375"


def yolo_boxes(folder, *rows):
    (example,) = read_examples(written(folder, {"classes.txt": "cup", "a.jpg": JPEG, "a.txt": "\n".join(rows)}))
    return example.boxes


@pytest.mark.parametrize(
    "rows",
    [
        [f"{ROW} 7"],
        [f"{ROW} 0.91 1"],
        [f"{ROW} 0.91 0"],
        [f"{ROW} 0.91 12"],
        [f"{ROW} 0.91", f"{ROW} 0.91 1.000000"],
        [f"{OUTLINE} 0.91"],
        [f"{OUTLINE} 0.91 1", f"{OUTLINE} 0.91 2"],
        [f"{ROW} 0.2 0.3 2 0 0 0 0.18 0.35 1"],
        [ROW, OUTLINE],
    ],
)
def test_what_a_tracker_or_a_pose_model_adds_to_a_yolo_row_is_no_corner(tmp_path, rows):
    assert yolo_boxes(tmp_path, *rows) == [pytest.approx(CUP_BOX)] * len(rows)


@pytest.mark.parametrize("rows", [["0 0.5 0.5 0.75 0.5 0.75 1 0.5 1"], ["0 0.5 0.5 0.75 0.5 0.6 1", OUTLINE]])
def test_a_polygon_that_ends_on_the_picture_s_edge_keeps_its_last_corner(tmp_path, rows):
    assert yolo_boxes(tmp_path, *rows)[0] == pytest.approx((320, 240, 160, 240))


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (f"{OUTLINE} 0.91 1", "could be a corner, or a confidence and a track's id"),
        (f"{ROW} 0.17 0.27 0.22 0.36 0.22 0.27 0.17 0.36", "box and keypoints"),
        (f"{ROW} 0.17 0.27 0.9 0.22 0.36 0.8 0.22 0.27 0.7 0.17 0.36 0.95 0.85", "box and keypoints"),
        ("0.98 0.5 0.5 0.1 0.1", "give a class's number"),
    ],
)
def test_a_yolo_row_whose_kind_is_not_clear_is_refused(tmp_path, row, words):
    with pytest.raises(AttentionError, match=rf"a\.txt, line 1: .*{words}"):
        yolo_boxes(tmp_path, row)


def test_yolo_teaches_from_train_and_evaluates_on_val(tmp_path):
    files = {"data.yaml": "train: t\nval: v\nnames: [no]", "t/a.jpg": JPEG, "t/a.txt": ROW, "v/b.jpg": JPEG}
    index = written(tmp_path, files)
    assert [(one.name, one.picture.path.name) for one in read_examples(index)] == [("no", "a.jpg")]
    assert [(picture.path.name, objects) for picture, objects in read_scenes(index).items()] == [("b.jpg", [])]


def test_a_box_that_cvat_has_turned_is_turned(tmp_path):
    (example,) = read_examples(written(tmp_path, {"a.json": coco("a.jpg", attributes={"rotation": 90}), "a.jpg": JPEG}))
    assert example.boxes[0] == pytest.approx((94, 126, 60, 48))


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"classes.txt": "cup", "a.jpg": JPEG, "a.txt": "\n0 124 150 48 60"}, r"a\.txt, line 2: .*shares"),
        ({"classes.txt": "cup", "a.jpg": JPEG, "a.txt": "1" + ROW[1:]}, "no class 1"),
        ({"data.yaml": "train: t"}, "not a YOLO data file"),
        ({"data.yaml": "train: t\nnames: [cup]"}, "names t, which is missing"),
        ({"a.xml": VOC.replace("<xmax>148.0</xmax>", "")}, "no xmax"),
        ({"a.xml": VOC[:50]}, "not a Pascal VOC file"),
    ],
)
def test_bad_labels_are_explained(tmp_path, files, words):
    with pytest.raises(AttentionError, match=words):
        read_examples(written(tmp_path, files))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)), "aliases"),
        ("objects: " + "[" * 2000 + "]" * 2000, "levels of nesting"),
        ("objects: {a: {is a: b}, b: {is a: c}, c: {is a: a}}", "leads back to itself"),
    ],
    ids=["aliases", "brackets", "circle"],
)
def test_an_ontology_that_would_cost_too_much_is_refused(tmp_path, text, words):
    with pytest.raises(AttentionError, match=words):
        Attention("lite", ontology=written(tmp_path, {"mine.yaml": text}))


@pytest.mark.parametrize("name", ["\u200b", "cup\u202egnp", "a\u2028b", "\u200d", "cup\x07"])
def test_a_name_or_a_caption_that_would_not_show_as_it_is_is_refused(lite, name):
    with pytest.raises(AttentionError, match=r"invisible|printable"):
        lite.teach(name, IMAGE, [CUP_BOX])
    with pytest.raises(AttentionError, match=r"invisible|printable"):
        lite.learn_words([(IMAGE, ["wall", name.replace("\u2028", "\u2066")])])
    assert lite.teach("\u0645\u06cc\u200c\u0632", IMAGE, [CUP_BOX])  # Persian is spelled with a non-joiner


@pytest.mark.parametrize("stamp", [1e300, 10**400, float("nan")], ids=["float", "int", "nan"])
def test_an_impossible_stamp_is_refused(lite, stamp):
    with pytest.raises(AttentionError, match="the stamp is"):
        lite.step(IMAGE, stamp)
