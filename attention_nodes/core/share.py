"""Where config/ and msg/ are: copied into the package when it is installed, or beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
SHARE = _PACKAGE / "shared_files" if (_PACKAGE / "shared_files").is_dir() else _PACKAGE.parent
