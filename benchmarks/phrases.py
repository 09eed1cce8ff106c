"""Search by words with nothing taught, beside OWL-ViT alone and DETR. DETR needs torch, timm and transformers."""

from __future__ import annotations

import argparse
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from holding import FPS, read_video
from intervals import print_table
from video import RIGHT_OVERLAP, interrupted, sift_time_ms

from attention_nodes import Attention, Box
from attention_nodes.core.geometry import centre, covered, overlaps
from attention_nodes.core.images import Array
from attention_nodes.core.settings import Settings
from attention_nodes.io.datasets.labels import read_scenes
from attention_nodes.models.profiles import load_detector

# From a picture and words to each word's boxes, the best first, and whether each passes the method's threshold.
Finder = Callable[[Array, Sequence[str]], dict[str, list[tuple[Box, bool]]]]
_OWL_LOGIT, _DETR_PROBABILITY = -2.2, 0.7  # their thresholds
_SAMPLED = 10  # OWL-ViT alone keeps no state, so every tenth frame of a video stands for them all


def _distinct(boxes: Array, scores: Array, least: float) -> list[tuple[Box, bool]]:
    kept = np.ravel(cv2.dnn.NMSBoxes(boxes.tolist(), (scores - scores.min() + 1).tolist(), 0, 0.3))[:16]
    return [(Box(*boxes[n].tolist()), bool(scores[n] >= least)) for n in kept]


def _open() -> Finder:
    attention = Attention("open")

    def find(image: Array, words: Sequence[str]) -> dict[str, list[tuple[Box, bool]]]:
        attention.set_task(dict.fromkeys(words, 2.0))
        seen = attention.look(image, 8 * len(words)).fixations
        return {word: [(one.box, one.label == word) for one in seen if one.best_label == word] for word in words}

    return find


def _owl_alone() -> Finder:
    detector, queries = load_detector(Settings("open")), dict[str, Array]()

    def find(image: Array, words: Sequence[str]) -> dict[str, list[tuple[Box, bool]]]:
        queries.update({word: detector.query(word) for word in words if word not in queries})
        regions = detector.regions(image)
        return {word: _distinct(regions.boxes, regions.logits(queries[word][None])[:, 0], _OWL_LOGIT) for word in words}

    return find


def _detr() -> Finder:
    import torch
    from transformers import DetrForObjectDetection

    torch.set_num_threads(1)
    model = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50").eval()

    def find(image: Array, words: Sequence[str]) -> dict[str, list[tuple[Box, bool]]]:
        zoom = min(800 / min(image.shape[:2]), 1333 / max(image.shape[:2]))  # as it was trained
        pixels = (cv2.resize(image, None, fx=zoom, fy=zoom)[..., ::-1] / 255 - (0.485, 0.456, 0.406)) / (
            0.229,
            0.224,
            0.225,
        )
        with torch.no_grad():
            answer = model(torch.tensor(pixels.transpose(2, 0, 1)[None], dtype=torch.float32))
        chances, boxes = answer.logits[0].softmax(-1).numpy(), answer.pred_boxes[0].numpy() * (image.shape[1::-1] * 2)
        boxes[:, :2] -= boxes[:, 2:] / 2
        return {word: _distinct(boxes, chances[:, model.config.label2id[word]], _DETR_PROBABILITY) for word in words}

    return find


_FINDERS = {"open": _open, "owlvit": _owl_alone, "detr": _detr}


def _stills(find: Finder, file: Path) -> list[float]:
    """Each scene is searched for the words in it, and for as many that are not."""
    scenes, ranks, claims, start = read_scenes(file), [], [], time.process_time()
    names = [one["name"] for one in json.loads(file.read_text())["categories"]]
    for n, (picture, objects) in enumerate(scenes.items()):
        image, truth = picture.read(), {one.name: one.boxes for one in objects}
        absent = np.random.default_rng(n).permutation([name for name in names if name not in truth])
        margin = 0.01 * max(image.shape[:2]) * np.array([-1, -1, 2, 2])
        for word, found in find(image, [*truth, *absent[: max(len(truth), 1)].tolist()]).items():
            hits = [covered(centre(box), np.reshape(truth.get(word, []), (-1, 4)) + margin).any() for box, _ in found]
            ranks += [[any(hits[:1]), any(hits[:3])]] * (word in truth)
            claims += hits[:1] * any(passes for _, passes in found[:1])
    f1, cpu_ms = 2 * sum(claims) / (len(claims) + len(ranks)), 1e3 * (time.process_time() - start) / len(scenes)
    return [*np.mean(ranks, axis=0), float(np.mean(claims)), sum(claims) / len(ranks), f1, cpu_ms]


def _video(alone: Finder | None, path: Path, other: Path) -> list[float]:
    words, cut = json.loads(path.with_suffix(".json").read_text())["words"], interrupted(path, other)
    if alone:
        cut, start = cut[::_SAMPLED], time.process_time()
        answers = [[box for box, passes in alone(image, [words])[words] if passes] for image, _ in cut]
    else:
        (attention := Attention("open")).set_task({words: 2.0})
        start = time.process_time()
        answers = [[one.box for one in attention.step(image, n / FPS).detections] for n, (image, _) in enumerate(cut)]
    cpu_ms = 1e3 * (time.process_time() - start) / len(cut)
    right = [
        (overlaps(boxes, truth) >= RIGHT_OVERLAP).any() for boxes, (_, truth) in zip(answers, cut, strict=True) if truth
    ]
    return [float(np.mean(right)), sum(right) / max(sum(map(len, answers)), 1), cpu_ms]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=Path, help="a COCO file whose categories are COCO's words")
    parser.add_argument("--videos", type=Path, help='NAME.mp4, and NAME.json with "words" and "boxes"')
    parser.add_argument("--methods", nargs="+", choices=_FINDERS, default=list(_FINDERS))
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    if arguments.scenes:
        rows = ([name, *np.round(_stills(_FINDERS[name](), arguments.scenes), 3)] for name in arguments.methods)
        print_table("Stills", ["Method", "found@1", "found@3", "Precision", "Recall", "F1", "CPU ms"], rows)
    if arguments.videos:
        paths, means = sorted(arguments.videos.glob("*.mp4")), []
        sift_ms = sift_time_ms([read_video(path, 1).frames[0] for path in paths])
        for name in (one for one in arguments.methods if one != "detr"):
            alone = _owl_alone() if name == "owlvit" else None
            figures = np.array([_video(alone, path, paths[n - 2]) for n, path in enumerate(paths)])
            by_video = [[path.stem, *np.round(row, 3)] for path, row in zip(paths, figures, strict=True)]
            print_table(name, ["Video", "Recall", "Precision", "CPU ms"], by_video)
            means.append([name, *np.round([*figures.mean(axis=0), figures[:, 2].mean() / sift_ms], 3)])
        print_table("Means", ["Method", "Recall", "Precision", "CPU ms", "Of SIFT"], means)


if __name__ == "__main__":
    main()
