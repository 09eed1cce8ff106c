"""A cached copy of what was last learned from a memory folder, so that a restarted node need not wait to relearn it."""

from __future__ import annotations

import contextlib
import hashlib
import io
import json
import zipfile
from pathlib import Path

import numpy as np
from filelock import FileLock

from attention_nodes.biasing.stage import Knowledge
from attention_nodes.core.files import cache_folder, write_atomically
from attention_nodes.core.messages import ObjectModel, ObjectModels
from attention_nodes.long_term.store import Store

_MOST_KEPT = 8


class HeadStart:
    """It only bridges the time until the examples have been learned again, so losing it loses nothing."""

    def __init__(self, store: Store, version: str) -> None:
        self._store, self._version = store, version
        self._path: Path = cache_folder() / "learned" / f"{_digest(store.folder.path)}-{version}.npz"

    def load(self) -> Knowledge | None:
        try:
            with np.load(self._path, allow_pickle=False) as arrays:
                index = json.loads(str(arrays["index"]))
                if index["examples"] != self._examples():
                    return None
                models = tuple(
                    ObjectModel(name, parent, tuple(arrays[f"model{n}_{part}"] for part in range(parts)))
                    for n, (name, parent, parts) in enumerate(index["models"])
                )
                gains = {(name, instance): arrays[f"gains{n}"] for n, (name, instance) in enumerate(index["gains"])}
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None
        return Knowledge(ObjectModels(self._version, models), gains)

    def save(self, knowledge: Knowledge) -> None:
        models = knowledge.models.models
        names = [(one.name, one.parent, len(one.matrices)) for one in models]
        arrays = {f"model{n}_{part}": one for n, model in enumerate(models) for part, one in enumerate(model.matrices)}
        arrays |= {f"gains{n}": one for n, one in enumerate(knowledge.gains.values())}
        arrays["index"] = np.array(
            json.dumps({"examples": self._examples(), "models": names, "gains": list(knowledge.gains)})
        )
        np.savez(content := io.BytesIO(), **arrays)  # type: ignore[arg-type]
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._path.parent / ".lock"):
                write_atomically(self._path, content.getvalue())
                for old in sorted(self._path.parent.glob("*.npz"), key=lambda one: -one.stat().st_mtime)[_MOST_KEPT:]:
                    old.unlink()

    def _examples(self) -> str:
        return _digest((self._store.examples, self._store.vocabulary.learned.examples))


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]
