"""The experiments of Navalpakkam and Itti (2005), as Markdown tables and plots. Those on arrays need no data."""

from __future__ import annotations

import argparse
from pathlib import Path

import array_experiments
import photo_experiments
from driving_experiment import likely_places
from gaze_experiment import human_gaze


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", type=Path, help="folders with teach.json and scenes.json")
    parser.add_argument("--driving", type=Path, help="a folder with a labelled drive")
    parser.add_argument("--gaze", type=Path, help="a JSON file of pictures and their viewers' fixations")
    parser.add_argument("--trials", type=int, default=100, help="for each search and set size; 0 leaves out the arrays")
    parser.add_argument("--output", type=Path, default=Path("docs"), help="where the plots go")
    arguments = parser.parse_args()
    if arguments.trials:
        array_experiments.figure_12(arguments.trials, arguments.output)
        array_experiments.asymmetry(arguments.trials)
    if arguments.driving:
        likely_places(arguments.driving, arguments.output)
    if arguments.gaze:
        human_gaze(arguments.gaze)
    if arguments.sets:
        photo_experiments.two_targets_and_recognition(arguments.sets)
        photo_experiments.biasing(arguments.sets)
        photo_experiments.causes(arguments.sets)


if __name__ == "__main__":
    main()
