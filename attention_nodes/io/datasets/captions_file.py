"""Pictures and their words, from a JSON or CSV file."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from attention_nodes.core.errors import AttentionError, about
from attention_nodes.io.pictures import PICTURE_SUFFIXES
from attention_nodes.long_term.captions import checked_words

_WORDS_HEADING = re.compile(r"(words?|captions?|labels?|tags?|keywords?)[ _]?\d*", re.IGNORECASE)
_SUFFIX = "|".join(map(re.escape, PICTURE_SUFFIXES))
_MOST_FAULTS = 10
_Row = tuple[str, str, list[Any]]  # where it is in the file, its picture, and the cells that hold its words


@dataclass(frozen=True)
class Captioned:
    row: str
    picture: Path
    words: tuple[str, ...]


def read_captions(path: Path) -> list[Captioned]:
    """A picture that is in several rows gets all their words. Every faulty row is reported at once."""
    with about(str(path)):
        try:
            text = path.read_bytes().decode("utf-8-sig")
            rows = list(_json_rows(text) if path.suffix.lower() == ".json" else _csv_rows(text))
        except OSError as error:
            raise AttentionError(f"it cannot be read ({error.strerror}); check the path") from error
        except (UnicodeDecodeError, json.JSONDecodeError, csv.Error) as error:
            raise AttentionError(f"it cannot be read ({error}); save it as JSON or CSV, in UTF-8") from error
        found: dict[Path, Captioned] = {}
        faults = []
        for row, name, cells in rows:
            try:
                picture, words = _picture(path.parent, name), _words(cells)
                earlier = found.get(picture, Captioned(row, picture, ()))
                found[picture] = Captioned(earlier.row, picture, checked_words(earlier.words + words))
            except AttentionError as error:
                faults.append(f"\n  {row}: {error}")
        if faults:
            raise AttentionError(
                f"nothing was learned, as {len(faults)} rows are faulty{''.join(faults[:_MOST_FAULTS])}"
            )
        if not found:
            raise AttentionError("it names no picture; write rows such as: hall.jpg,floor,door")
        return list(found.values())


def _picture(folder: Path, name: str) -> Path:
    if not name:
        raise AttentionError(f"it names no picture; give a file that ends in {', '.join(PICTURE_SUFFIXES)}")
    if not (picture := folder / name.strip().replace("\\", "/")).is_file():
        raise AttentionError(f"the picture {picture} is missing; names are relative to the file")
    return picture


def _words(cells: list[Any]) -> tuple[str, ...]:
    if not all(isinstance(cell, str) for cell in cells):
        raise AttentionError(f"its words are {cells!r}; give text")
    # The brackets and quotes are how pandas writes a list.
    words = checked_words(word.strip(" []'\"") for cell in cells for word in re.split(r"[,;|\t\r\n]", cell))
    if numbers := [word for word in words if word.isdigit()]:
        raise AttentionError(f"{numbers[0]} is a number and not a word; head the column of words with `words`")
    return words


def _is_picture(cell: Any) -> bool:
    return isinstance(cell, str) and cell.strip().lower().endswith(PICTURE_SUFFIXES)


def _json_rows(text: str) -> Iterator[_Row]:
    class Pairs(list[tuple[str, Any]]):  # not a dict, which would keep only the last of a repeated picture
        pass

    def cells(value: Any) -> list[Any]:
        return value if isinstance(value, list) else [] if value is None else [value]

    document = json.loads(text, object_pairs_hook=Pairs)
    for number, entry in enumerate(cells(document), start=1):
        if isinstance(entry, Pairs):
            words = [word for key, value in entry if _WORDS_HEADING.fullmatch(key.strip()) for word in cells(value)]
            yield f"entry {number}", next((value for _, value in entry if _is_picture(value)), ""), words
        elif isinstance(entry, (tuple, list)) and len(entry) == 2:
            yield f"entry {number}", str(entry[0]), cells(entry[1])
        else:
            raise AttentionError(f'entry {number} is {entry!r}; write {{"hall.jpg": ["floor", "door"], ...}}')


def _csv_rows(text: str) -> Iterator[_Row]:
    """The delimiter is what stands beside the first picture's name. Rows above that picture are titles and headings."""
    beside = re.search(rf'(?:{_SUFFIX})"? *([,;\t|])|([,;\t|])[^,;\t|\n]*(?:{_SUFFIX})"?\s*$', text, re.I | re.M)
    delimiter = (beside[1] or beside[2]) if beside else ","
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    heading: list[str] = []
    word_columns: set[int] = set()
    started = False
    for cells in reader:
        if not "".join(cells).strip() or cells == heading or (cells[0].startswith("#") and not _is_picture(cells[0])):
            continue
        picture = next(filter(_is_picture, cells), "")
        if started := started or bool(picture):
            # A cell under no heading continues the words, as when a caption's commas were not quoted.
            unheaded = {n for n in range(max(word_columns, default=0), len(cells)) if not "".join(heading[n : n + 1])}
            wanted = word_columns | unheaded if word_columns else range(len(cells))
            yield f"row {reader.line_num}", picture, [c for n, c in enumerate(cells) if n in wanted and c != picture]
        else:
            heading = cells
            word_columns = {n for n, cell in enumerate(cells) if _WORDS_HEADING.fullmatch(cell.strip())}
