"""Figure 12, and the search asymmetry of Figure 9."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

import numpy as np
from intervals import interval, print_table, stated
from matplotlib.figure import Figure
from search_arrays import SEARCHES, Display, RaoModel, display, model_fixations, random_fixations, taught_on

from attention_nodes import Attention

_SIDES = (2, 3, 4, 5, 6)
_POP_OUT = ("colour", "orientation")
_MODELS = ("random", "unbiased", "biased", "Rao et al.")


def _displays(search: str, side: int, count: int, random: np.random.Generator) -> list[Display]:
    return [display(*SEARCHES[search], side, random) for _ in range(count)]


def _unbiased_and_biased(samples: list[Display], shown: list[Display]) -> list[list[int]]:
    biased = taught_on(samples)
    biased.set_task({"target": 2.0})
    return [[model_fixations(attention, one) for one in shown] for attention in (Attention("paper"), biased)]


def figure_12(trials: int, folder: Path) -> None:
    random, searches = np.random.default_rng(0), (*_POP_OUT, "conjunction")
    counts: dict[tuple[str, str], list[list[int]]] = defaultdict(list)
    distances = {}
    for search in searches:
        samples = _displays(search, 4, 5, random)
        rao = RaoModel(samples)
        for side in _SIDES:
            shown = _displays(search, side, trials, random)
            counts[search, "random"].append([random_fixations(one, random) for one in shown])
            for model, values in zip(("unbiased", "biased"), _unbiased_and_biased(samples, shown), strict=True):
                counts[search, model].append(values)
            distances[search, side] = [rao.distances(one) for one in shown]

    def rao_counts(search: str, temperature: float) -> list[list[int]]:
        return [[RaoModel.fixations(one, temperature, random) for one in distances[search, side]] for side in _SIDES]

    # As in the paper: the softest softmax under which both pop-out searches take constant time.
    def grows(temperature: float) -> bool:
        return any(np.ptp(np.mean(rao_counts(search, temperature), axis=1)) > 0.5 for search in _POP_OUT)

    temperature = next((value for value in 2.0 ** np.arange(16, 0, -1) if not grows(value)), 1.0)
    counts |= {(search, "Rao et al."): rao_counts(search, temperature) for search in searches}

    sizes = [side**2 for side in _SIDES]
    rows = [
        [search, model, *(f"{mean:.2f}" for mean in means), f"{np.polyfit(sizes, means, 1)[0]:.2f}"]
        for search in searches
        for model in _MODELS
        for means in [np.mean(counts[search, model], axis=1)]
    ]
    print_table(f"Figure 12 (Rao's temperature: {temperature:.0f})", ["Search", "Model", *sizes, "Slope"], rows)

    figure = Figure(figsize=(9, 3), layout="constrained")
    for axes, search in zip(figure.subplots(1, 3, sharey=True), searches, strict=True):
        for model, marker in zip(_MODELS, "xso^", strict=True):
            mean, low, high = np.transpose([interval(values) for values in counts[search, model]])
            axes.errorbar(sizes, mean, [mean - low, high - mean], marker=marker, fillstyle="none", label=model)
        axes.set(title=search, xlabel="items", xticks=sizes)
    figure.axes[0].set_ylabel("fixations")
    figure.axes[0].legend()
    figure.savefig(folder / "search_arrays.png", dpi=100)


def asymmetry(trials: int) -> None:
    random, rows = np.random.default_rng(1), []
    for search in [name for name in SEARCHES if "circle" in name]:
        unbiased, biased = _unbiased_and_biased(_displays(search, 4, 5, random), _displays(search, 5, trials, random))
        rows.append([search, stated(unbiased), stated(biased)])
    print_table("Figure 9: asymmetry, 25 items", ["Search", "Unbiased", "Biased"], rows)
