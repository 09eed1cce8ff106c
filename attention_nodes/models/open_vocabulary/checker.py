"""SigLIP 2, which takes a closer look at one box than the detector can."""

from __future__ import annotations

import json
from unicodedata import normalize

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, whole_pixels
from attention_nodes.core.images import Array
from attention_nodes.core.phrases import COLOURS
from attention_nodes.core.settings import Settings
from attention_nodes.models.backbones import siglip
from attention_nodes.models.backbones.network import checked_session
from attention_nodes.models.backbones.runtime import INPUT
from attention_nodes.models.backbones.transformer import as_patches
from attention_nodes.models.backbones.weights import (
    SIGLIP_TEXT,
    SIGLIP_TOKENS,
    SIGLIP_VISION,
    SIGLIP_WORDS,
    load_network,
    mapped,
)
from attention_nodes.models.learned.pooling import unit_rows
from attention_nodes.models.open_vocabulary.queries import cached_queries, everyday_words

_CONTEXT, _BLANK = 1.4, 128  # times the box; and a grey level
_END = 1  # the token that ends a text


class SiglipChecker:
    def __init__(self, settings: Settings, download: bool = True) -> None:
        import tokenizers  # here, so that the other profiles run without it

        tokens, merges = json.loads(load_network(SIGLIP_TOKENS, settings, download).model)
        self._bpe = tokenizers.Tokenizer(tokenizers.models.BPE(tokens, list(map(tuple, merges))))
        self._words = mapped(SIGLIP_WORDS, settings, download).view(siglip.WORD_ROW)
        self._vision, self._text = (
            checked_session(load_network(source, settings, download), settings.threads, settings.provider)
            for source in (SIGLIP_VISION, SIGLIP_TEXT)
        )
        texts = [*(f"{colour} object" for colour in COLOURS), *everyday_words()]
        self.colours, self.everyday = np.split(cached_queries(SIGLIP_TEXT, texts, (), self.query), [len(COLOURS)])

    def embedding(self, image: Array, box: Box) -> Array:
        """It is padded to a square: stretching would misshape the thing, and widening would let in its neighbours."""
        x, y, width, height = whole_pixels(box, _CONTEXT, image.shape[1], image.shape[0])
        zoom, crop = siglip.SIDE / max(width, height), np.full((siglip.SIDE, siglip.SIDE, 3), _BLANK, np.uint8)
        across, down = (max(round(zoom * side), 1) for side in (width, height))
        left, top = (siglip.SIDE - across) // 2, (siglip.SIDE - down) // 2
        crop[top : top + down, left : left + across] = cv2.resize(
            image[y : y + height, x : x + width],
            (across, down),
            interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR,
        )
        return unit_rows(self._vision.run(None, {INPUT: as_patches(crop, siglip.PATCH)})[0].ravel())

    def query(self, text: str) -> Array:
        ids = self._bpe.encode(normalize("NFKD", text).replace(" ", "\u2581")).ids[: siglip.TOKENS - 1]
        rows = self._words[np.pad([*ids, _END], (0, siglip.TOKENS - 1 - len(ids)))]
        words = (rows["codes"] * rows["step"][:, None])[None, None]
        return np.asarray(siglip.TEMPERATURE * unit_rows(self._text.run(None, {INPUT: words})[0].ravel()))
