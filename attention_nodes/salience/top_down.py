"""Biased salience: feature maps weighted by each target's gains (Navalpakkam and Itti 2005, section 6)."""

from __future__ import annotations

import cv2
import numpy as np

from attention_nodes.features import Features
from attention_nodes.geometry import decoded_boxes
from attention_nodes.images import Array, Pyramid
from attention_nodes.messages import Frame, Gains
from attention_nodes.relevance_map import NO_PLACES, map_shape, relevance_at
from attention_nodes.salience.peaks import NO_PEAKS, Peaks, cell_grid, local_maxima
from attention_nodes.salience.tiles import Tile

# Salience is a gentle logistic of the log odds, so that strong peaks still differ and relevance can reorder them.
_ODDS_PER_UNIT = 2.0


def _salience(log_odds: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / (2 * _ODDS_PER_UNIT)))


def log_odds(salience: float) -> float:
    return float(2 * _ODDS_PER_UNIT * np.arctanh(np.clip(2 * salience - 1, -0.9999, 0.9999)))


class BiasedSalience:
    """One frame's salience map and peaks, built up tile by tile."""

    def __init__(self, features: Features, gains: Gains, pyramid: Pyramid, frame: Frame, peaks_per_map: int) -> None:
        self._features, self._gains, self._pyramid, self._peaks_per_map = features, gains, pyramid, peaks_per_map
        self._matrix = np.hstack([model.matrix for model in gains.models])
        relevances = np.array([gains.task.relevance(model.name) for model in gains.models], np.float32)
        self._shares = relevances / relevances.max()
        self._peaks, self._region = [NO_PEAKS], gains.task.area(frame)
        self.map: Array = np.zeros(map_shape(frame), np.float32)

    @property
    def peaks(self) -> Peaks:
        return Peaks.joined(self._peaks)

    def add(self, tile: Tile) -> None:
        features, level = self._features, self._pyramid[tile.level]
        cells = features.cells(level[tile.y : tile.y + tile.height, tile.x : tile.x + tile.width])
        rows, columns, channels = cells.shape
        responses = (cells.reshape(-1, channels) @ self._matrix[:-1] + self._matrix[-1]).reshape(rows, columns, -1, 5)
        salience = _salience(responses[..., 0])

        zoom = 2**tile.level
        points = (cell_grid(rows, columns) * features.stride + features.origin + tile[1:3]) * zoom
        trusted = np.zeros((rows, columns), bool)
        right, bottom = tile.x + tile.width < level.shape[1], tile.y + tile.height < level.shape[0]
        trusted[int(tile.y > 0) : rows - bottom, int(tile.x > 0) : columns - right] = True
        self._paint((salience * self._shares).max(axis=2) * trusted, points[0, 0], features.stride * zoom)

        trusted &= relevance_at(points, NO_PLACES, self._region).reshape(rows, columns) > 0
        for n, model in enumerate(self._gains.models):
            at = local_maxima(np.ascontiguousarray(responses[:, :, n, 0]), trusted, self._peaks_per_map)
            boxes = decoded_boxes(responses[:, :, n, 1:][at], points[at], zoom)
            self._peaks.append(Peaks(points[at], boxes, salience[..., n][at], np.full(len(boxes), model.name)))

    def _paint(self, values: Array, first_point: Array, spacing: float) -> None:
        rows, columns = self.map.shape
        cell = np.array([self._pyramid.width / columns, self._pyramid.height / rows])
        # One more cell all round reaches the frame's edge, and stays 0 beside a tile's untrusted rim.
        padded = cv2.copyMakeBorder(values, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        to_map = np.column_stack([np.diag(spacing / cell), (first_point - spacing) / cell - 0.5])
        np.maximum(self.map, cv2.warpAffine(padded, to_map, (columns, rows)), out=self.map)
