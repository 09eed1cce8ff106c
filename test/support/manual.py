"""The README and docs/ as data: their links, their headings, and the commands in their code blocks."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
_BLOCK = re.compile(r"^(<!-- not run: .*? -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Step(NamedTuple):
    """One command. A block of Python is `python -c CODE`."""

    words: list[str]
    shown: list[str]  # the lines of output that the page gives for it
    in_background: bool
    is_run: bool  # false under a comment <!-- not run: REASON -->


def prose(page):
    return _BLOCK.sub("", page.read_text())


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", prose(page))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


def section(heading):
    """Of the README, up to the next heading of any level."""
    return re.search(rf"^#+ {heading}\n(.*?)^#", (ROOT / "README.md").read_text(), re.MULTILINE | re.DOTALL)[1]


def steps(text):
    """A block of `sh` has only commands. In one of `console` they follow a $, and the other lines are output."""
    found = []
    for excuse, language, body in _BLOCK.findall(text):
        if language == "python":
            found.append(Step(["python", "-c", body], [], False, not excuse))
        for line in body.replace("\\\n", " ").splitlines() if language in ("sh", "console") else ():
            if language == "console" and not line.startswith("$ "):
                found[-1].shown.append(line)
            elif words := shlex.split(line.removeprefix("$ "), comments=True):
                in_background = words[-1] == "&"
                found.append(Step(words[: -1 if in_background else None], [], in_background, not excuse))
    return found


def agrees(shown, output):
    """Numbers and spacing may differ, and three dots stand for any lines, or within a line for any words."""

    def plain(line):
        return " ".join(re.sub(r"-?\d+(\.\d+)?(e-?\d+)?", "0", line).split()) + "\n"

    lines = (".*".join(map(re.escape, plain(line).split("..."))) for line in shown)
    pattern = "".join(r"(.*\n)*" if line == ".*" + re.escape("\n") else line for line in lines)
    return bool(re.fullmatch(pattern, "".join(map(plain, output.splitlines()))))
