"""Limits far above real use. They are checked before any work is done, so a mistake fails fast."""

from attention_nodes.core.errors import AttentionError, Code

MOST_PIXELS = 64_000_000
LONGEST_NAME = 200
MOST_OBJECTS = 1_000
MOST_EXAMPLES = 20_000
MOST_BOXES = 1_000
MOST_CAPTIONS = 50_000
MOST_WORDS = 500
MOST_KEYWORDS = 200
MOST_TRACKS = 64
MOST_LIGHT_TRACKS = 256
MOST_CAMERAS = 16
MOST_NAMED_ENTRIES = 10_000
MOST_OPEN_REQUESTS = 200
MOST_ENTITIES = 10_000
MOST_ONTOLOGY_BYTES = 2_000_000


def within_limit(count: int, limit: int, what: str, code: Code = Code.INVALID_REQUEST) -> None:
    if count > limit:
        raise AttentionError(f"that makes {count:,} {what}, and the limit is {limit:,}; use fewer", code)
