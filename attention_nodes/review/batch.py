"""Searching several recordings, side by side, so that a run that is killed can go on."""

from __future__ import annotations

import multiprocessing
import re
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.process import set_up_worker
from attention_nodes.long_term.folder import digest
from attention_nodes.review.search import Part, SearchPlan, is_part_file, search_part


def _dates(path: Path) -> list[tuple[str, int, int]]:
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return [(one.name, one.stat().st_size, one.stat().st_mtime_ns) for one in files if one.is_file()]


def parts_of(search: SearchPlan, sources: Sequence[Path], folder: Path) -> list[Part]:
    """A part's folder is named by all that its results depend on, so stale ones are never taken up."""
    memory, ontology = (
        search.settings[name] and Path(search.settings[name]).expanduser() for name in ("memory", "ontology")
    )
    inputs = [ontology, search.detector_file, *(memory and memory / name for name in ("memory.json", "words.json"))]
    common = search, [_dates(one) for one in inputs if one]
    return [Part(one, folder / digest(ascii((common, one, _dates(one))).encode())) for one in sources]


def holds_only_parts(folder: Path) -> bool:
    return folder.is_dir() and all(
        re.fullmatch("[0-9a-f]{32}", one.name) and one.is_dir() and all(map(is_part_file, one.iterdir()))
        for one in folder.iterdir()
    )


def is_finished(part: Part) -> bool:
    return not part.summary.failure


def searched(search: SearchPlan, parts: Sequence[Part], jobs: int) -> Iterator[Part]:
    """Each in turn, when it has its results."""
    waiting = [part for part in parts if not is_finished(part)]
    for part in waiting:
        shutil.rmtree(part.folder, ignore_errors=True)
    if min(jobs, len(waiting)) < 2:
        for part in parts:
            if part in waiting:
                search_part(search, part)
            yield part
        return
    pool = ProcessPoolExecutor(min(jobs, len(waiting)), multiprocessing.get_context("spawn"), set_up_worker)
    try:
        futures = {part: pool.submit(search_part, search, part) for part in waiting}
        for part in parts:
            if part in futures:
                futures[part].result()
            yield part
        pool.shutdown()  # a worker that is killed leaves its locks behind, and Python warns of them
    except BrokenProcessPool as error:
        raise AttentionError(
            "a job was killed, perhaps for lack of memory; run this again, with fewer --jobs"
        ) from error
    finally:
        for worker in multiprocessing.active_children():
            worker.kill()
        pool.shutdown(cancel_futures=True)
