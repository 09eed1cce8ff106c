"""Biased salience: feature maps weighted by each target's gains (Navalpakkam and Itti 2005, section 6)."""

from __future__ import annotations

import cv2
import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import NO_BOX, Box, covered, decoded_boxes, scaled
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.messages import Gains
from attention_nodes.core.model import ScanRequest
from attention_nodes.core.peaks import NO_PEAKS, Peaks, cell_grid
from attention_nodes.core.relevance_map import map_shape
from attention_nodes.models.learned.features import Features
from attention_nodes.models.learned.pooling import over_neighbours
from attention_nodes.models.learned.tiles import Tile, whole_level

# Salience is a gentle logistic of the log odds, so that strong peaks still differ and relevance can reorder them.
_ODDS_PER_UNIT = 2.0
_MOST_MAPS = 3  # in a stream, many targets share the peaks of so many maps, which bounds their cost


def _salience(log_odds: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / (2 * _ODDS_PER_UNIT)))


def log_odds(salience: float) -> float:
    return float(2 * _ODDS_PER_UNIT * np.arctanh(np.clip(2 * salience - 1, -0.9999, 0.9999)))


class BiasedSalience:
    """One frame's salience map and peaks, built up tile by tile."""

    def __init__(self, features: Features, gains: Gains, pyramid: Pyramid, frame: Frame, request: ScanRequest) -> None:
        self._features, self._pyramid, self._still = features, pyramid, frame.still
        self._matrices = [model.matrix for model in gains.models]
        self._odds = np.column_stack([matrix[:, 0] for matrix in self._matrices])
        self._names = np.array([model.name for model in gains.models])
        relevances = np.array([gains.task.relevance(name) for name in self._names], np.float32)
        self._shares = relevances / relevances.max()
        self._priorities = np.array([request.priorities[name] for name in self._names])
        # An object of about one cell raises a clear peak only in the doubled picture.
        self.small = np.array([request.smallest.get(name, np.inf) < 1.25 * features.stride for name in self._names])
        self._most_peaks = request.most_peaks * (len(self._names) if frame.still else min(len(self._names), _MOST_MAPS))
        self._peaks, self._region = [NO_PEAKS], gains.task.area(frame)
        self.map: Array = np.zeros(map_shape(frame), np.float32)

    @property
    def peaks(self) -> Peaks:
        return Peaks.joined(self._peaks)

    def cells(self, tile: Tile) -> Array:
        level, x, y, width, height = tile
        if level < 0:
            return self._features.cells(self._pyramid.cut(scaled(Box(x, y, width, height), 2.0**level), width, height))
        return self._features.cells(self._pyramid[level][y : y + height, x : x + width])

    def add(self, tile: Tile, cells: Array, moved: tuple[float, float] = (0, 0)) -> Peaks:
        """Returns the tile's peaks. `moved` is how far the picture has moved since the cells were computed."""
        features, pyramid, zoom = self._features, self._pyramid, 2**tile.level
        rows, columns, channels = cells.shape
        odds = (cells.reshape(-1, channels) @ self._odds[:-1] + self._odds[-1]).reshape(rows, columns, -1)
        sought = self.small | (tile.level >= 0 or not self._still)
        salience = _salience(odds) * sought
        points = (cell_grid(rows, columns) * features.stride + features.origin + tile[1:3]) * zoom + moved
        trusted = np.zeros((rows, columns), bool)
        whole = whole_level(pyramid, tile.level)
        right, bottom = tile.x + tile.width < whole.width, tile.y + tile.height < whole.height
        trusted[int(tile.y > 0) : rows - bottom, int(tile.x > 0) : columns - right] = True
        self._paint((salience * self._shares).max(axis=2) * trusted, points[0, 0], features.stride * zoom)

        for area in ((0, 0, pyramid.width, pyramid.height) if any(moved) else NO_BOX, self._region):
            if area != NO_BOX:
                trusted &= covered(points, area).reshape(rows, columns)
        maxima = np.flatnonzero((odds >= over_neighbours(np.maximum, odds)) & trusted[..., None] & sought)
        promise = salience.ravel()[maxima] * self._priorities[maxima % len(self._names)]
        row, column, target = np.unravel_index(
            maxima[np.argsort(-promise, kind="stable")[: self._most_peaks]], odds.shape
        )
        codes = np.empty((len(target), 4))
        for n in set(target.tolist()):
            own, matrix = target == n, self._matrices[n]
            codes[own] = (cells[row[own], column[own]] @ matrix[:-1] + matrix[-1])[:, 1:]
        at = points[row, column]
        self._peaks.append(
            Peaks(at, decoded_boxes(codes, at, zoom), salience[row, column, target], self._names[target])
        )
        return self._peaks[-1]

    def _paint(self, values: Array, first_point: Array, spacing: float) -> None:
        rows, columns = self.map.shape
        cell = np.array([self._pyramid.width / columns, self._pyramid.height / rows])
        # One more cell all round reaches the frame's edge, and stays 0 beside a tile's untrusted rim.
        padded = cv2.copyMakeBorder(values, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        to_map = np.column_stack([np.diag(spacing / cell), (first_point - spacing) / cell - 0.5])
        np.maximum(self.map, cv2.warpAffine(padded, to_map, (columns, rows)), out=self.map)
