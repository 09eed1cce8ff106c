"""A table of numbers, as a program writes it or a spreadsheet saves it."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from attention_nodes.core.errors import AttentionError

_NUMBER = re.compile(r"[-+]?[\d.,][\d.,'\s]*(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_EITHER = re.compile(r"-?(1\d|[1-9])[.,]\d{3}")  # 1.234 may be over a thousand. No pixel is at 21.234 thousand.
_LEAST_NUMBERS = 3  # in a row that is no title


class Table(NamedTuple):
    heading: list[str]  # the last row above the numbers; empty if there is none
    rows: list[tuple[int, list[float]]]  # each with the number of its line


def read_table(text: str) -> Table:
    heading, rows = list[str](), list[tuple[int, list[str]]]()
    for number, line in enumerate(text.splitlines(), start=1):
        if not (cells := _cells(line.strip(",; \t"))) or cells == heading:
            continue
        if rows or sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= _LEAST_NUMBERS:
            rows.append((number, cells))
        else:
            heading = cells
    mark = _decimal_mark(rows, is_plain=not re.search('[;"]|[^,]\t', text))
    return Table(heading, [(number, [_number(cell, mark, number) for cell in cells]) for number, cells in rows])


def _cells(line: str) -> list[str]:
    delimiter = ";" if ";" in line else "\t" if re.search(r"[^,]\t", line) else "," if "," in line else " "
    if delimiter == "," and re.search(r"\d +-?\d", line) and '"' not in line:
        delimiter = " "  # and the commas are decimal
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return [line]


def _decimal_mark(rows: Sequence[tuple[int, list[str]]], is_plain: bool) -> str:
    """The other of point and comma then groups thousands."""
    marked = [(number, cell) for number, cells in rows for cell in cells if "." in cell or "," in cell]
    telling = (cell for _, cell in marked if _NUMBER.fullmatch(cell) and not _EITHER.fullmatch(cell))
    if cell := next(telling, ""):
        return max(".,", key=cell.rfind)
    if not is_plain and (doubtful := [one for one in marked if _EITHER.fullmatch(one[1])]):
        number, cell = doubtful[0]
        raise AttentionError(f"line {number}: {cell} may have decimals or thousands; save it with no thousands mark")
    return "."


def _number(cell: str, mark: str, line: int) -> float:
    grouping = re.escape(",."[mark == ","])
    try:
        plain = re.sub(rf"(?<=\d)[{grouping}'\s](?=\d{{3}}(\D|$))", "", cell)
        if mark == "," and "." in plain:
            raise ValueError(cell)
        return float(plain.replace(mark, "."))
    except ValueError:
        fault = f"{cell!r} is not a number with a decimal {'comma' if mark == ',' else 'point'}, as the others are"
        raise AttentionError(f"line {line}: {fault if cell else 'a cell is empty'}") from None
