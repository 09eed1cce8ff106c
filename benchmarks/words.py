"""Learning words from captions: Figures 5 and 7 of Carbonetto and de Freitas (2003), the profiles, and scaling."""

from __future__ import annotations

import argparse
import itertools
import multiprocessing
import resource
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from intervals import print_table
from matplotlib.figure import Figure
from word_errors import errors, read_truth, said_at

from attention_nodes import Annotation, Attention
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Recipe
from attention_nodes.core.model import Parameters
from attention_nodes.core.settings import PROFILES
from attention_nodes.io.datasets.captions_file import read_captions
from attention_nodes.io.pictures import read_picture
from attention_nodes.models.paper.patches import FEATURES
from attention_nodes.models.paper.translator import PaperTranslator


def _captions(folder: Path) -> list[tuple[Array, tuple[str, ...]]]:
    return [(read_picture(one.picture), one.words) for one in read_captions(folder / "captions.json")]


def _trials(folder: Path, recipe: Recipe, trials: int) -> Iterator[tuple[Parameters, float, float, dict[str, float]]]:
    """From random starts, as in the paper. The pictures are cut into patches only once."""
    translator, captions, truths = PaperTranslator(), _captions(folder), read_truth(folder)
    words = sorted({word for _, own in captions for word in own})
    present = np.array([[word in own for word in words] for _, own in captions])
    training = [translator.patches(image, recipe, for_training=True) for image, _ in captions]
    tests = [translator.patches(truth.image, recipe, for_training=False) for truth in truths]
    for seed in range(1, trials + 1):
        fitted, said = translator.fit(training, present, replace(recipe, seed=seed), lambda _: None), []
        for picture, truth in zip(tests, truths, strict=True):
            beliefs = translator.beliefs(picture, translator.evidence(picture, fitted), fitted, recipe)[picture.layout]
            said.append(said_at(Annotation(words, beliefs.argmax(axis=2), beliefs), truth))
        yield fitted, *errors(truths, said)


def figures_5_and_7(folder: Path, trials: int, output: Path) -> None:
    measures, weights = defaultdict(list), []
    precisions: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for segments, context in itertools.product((True, False), (False, True)):
        model = f"{'tMRF' if context else 'tInd'}, {'segments' if segments else 'grid'}"
        for fitted, first, second, by_word in _trials(folder, Recipe(context, segments), trials):
            if context and not segments:
                weights.append(fitted["weights"])
            measures[model].append((first, second))
            for word, precision in by_word.items():
                precisions[word][model].append(precision)
    rows = [
        [model, *(f"{np.median(one):.2f} ({one.min():.2f} to {one.max():.2f})" for one in np.transpose(values))]
        for model, values in measures.items()
    ]
    print_table("Figure 7: median and range", ["Model", "Error 1", "Error 2"], rows)
    grids = [model for model in measures if model.endswith("grid")]
    rows = [[word, *(f"{np.mean(own[model]):.2f}" for model in grids)] for word, own in sorted(precisions.items())]
    rows.append(["all", *(f"{1 - np.mean(measures[model], axis=0)[1]:.2f}" for model in grids)])
    print_table("Figure 5: precision", ["Word", *grids], rows)
    print_table("Feature weights: median", FEATURES, [[f"{weight:.2f}" for weight in np.median(weights, axis=0)]])
    figure = Figure(figsize=(9, 3), layout="constrained")
    for n, axes in enumerate(figure.subplots(1, 2, sharey=True)):
        axes.boxplot([np.array(values)[:, n] for values in measures.values()])
        axes.set(title=f"Error measure {n + 1}", xticklabels=[model.replace(", ", "\n") for model in measures])
    figure.savefig(output / "word_errors.png", dpi=90)


def profiles(folders: list[Path]) -> None:
    rows = []
    for folder, profile in itertools.product(folders, PROFILES):
        captions, truths, row = _captions(folder), read_truth(folder), [folder.name, profile]
        for context in (False, True):
            attention, start = Attention(profile), time.process_time()
            attention.learn_words(captions, context=context)
            seconds = time.process_time() - start
            said = [said_at(attention.annotate(truth.image), truth) for truth in truths]
            row += [f"{error:.3f}" for error in errors(truths, said)[:2]]
        rows.append([*row, f"{seconds:.0f}"])
    head = ["Error 1, no context", "Error 2, no context", "Error 1", "Error 2", "Training, CPU s"]
    print_table("Profiles", ["Set", "Profile", *head], rows)


def _cost(folder: Path, profile: str, count: int) -> tuple[float, float]:
    captions = _captions(folder)

    def varied() -> Iterator[tuple[Array, tuple[str, ...]]]:
        for n in range(count):  # each copy is shifted, or the store would take it for the same picture
            image, words = captions[n % len(captions)]
            yield cv2.copyMakeBorder(image, 0, 0, n // len(captions), 0, cv2.BORDER_REFLECT), words

    with tempfile.TemporaryDirectory() as memory:
        attention, start = Attention(profile, memory), time.process_time()
        attention.learn_words(varied())
        return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def scaling(folder: Path) -> None:
    rows = []
    for profile in PROFILES:
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            few, many = (pool.apply(_cost, (folder, profile, count)) for count in (300, 3000))
        rows.append(
            [
                profile,
                *(text for a, b in zip(few, many, strict=True) for text in (f"{a:.0f}", f"{b:.0f}", f"{b / a:.1f}")),
            ]
        )
    print_table("Scaling", ["Profile", "CPU s, 300", "3,000", "Ratio", "Peak MB, 300", "3,000", "Ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=("paper", "profiles", "scaling"))
    parser.add_argument("sets", nargs="+", type=Path, help="folders with captions.json and a labelled test/")
    parser.add_argument("--trials", type=int, default=12)
    parser.add_argument("--output", type=Path, default=Path("docs"), help="where the plot goes")
    arguments = parser.parse_args()
    if arguments.job == "paper":
        figures_5_and_7(arguments.sets[0], arguments.trials, arguments.output)
    elif arguments.job == "profiles":
        profiles(arguments.sets)
    else:
        scaling(arguments.sets[0])


if __name__ == "__main__":
    main()
