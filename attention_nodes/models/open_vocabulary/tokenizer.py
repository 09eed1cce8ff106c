"""CLIP's tokenizer, which OWL-ViT reads text with."""

from __future__ import annotations

import json

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.settings import Settings
from attention_nodes.models.backbones.owl import MOST_TOKENS
from attention_nodes.models.backbones.weights import OWL_MERGES, OWL_TOKENS, load_network
from attention_nodes.models.open_vocabulary.language import foreign_word

_START, _END = 49406, 49407
_PIECES = r"'(?:[stmd]|re|ve|ll)|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"


class Tokenizer:
    def __init__(self, settings: Settings, download: bool = True) -> None:
        try:
            import tokenizers  # here, so that the other profiles run without it
        except ImportError as error:
            raise AttentionError("`open` needs a tokenizer: `pip install 'tokenizers<1'`", Code.UNAVAILABLE) from error
        tokens, merges = (load_network(one, settings, download).model.decode() for one in (OWL_TOKENS, OWL_MERGES))
        pairs = [(first, second) for first, second in map(str.split, merges.splitlines()[1:])]
        self._bpe = tokenizers.Tokenizer(tokenizers.models.BPE(json.loads(tokens), pairs, end_of_word_suffix="</w>"))
        self._bpe.pre_tokenizer = tokenizers.pre_tokenizers.Sequence(
            [
                tokenizers.pre_tokenizers.Split(tokenizers.Regex(_PIECES), "removed", invert=True),
                tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
            ]
        )

    def ids(self, text: str) -> list[int]:
        return [_START, *self._bpe.encode(text.lower()).ids, _END]

    def check(self, text: str) -> None:
        if word := foreign_word(text, lambda own: len(self.ids(own)) == len(self.ids("a"))):  # a token of its own
            raise AttentionError(
                f"the model reads only English, and does not know the word {word!r} in {text!r}; "
                "describe the thing in common English words, or teach it from a picture"
            )
        if (count := len(self.ids(text))) > MOST_TOKENS:
            raise AttentionError(
                f"{text!r} is too long for the model: it makes {count - 2} tokens (words and parts of words), "
                f"and the limit is {MOST_TOKENS - 2}; use fewer words"
            )
