"""RVL, the depth codec of Wilson (2017), as compressed_depth_image_transport writes it."""

from __future__ import annotations

import numpy as np

from attention_nodes.core.images import Array

_MOST_NIBBLES = 11  # of a 32-bit number


def decode_rvl(data: Array, count: int) -> Array:
    """So many uint16 values. Raises ValueError if the data does not hold them.

    It is a list of numbers: a count of zeros, a count of other values, the differences between those, and so on.
    """
    numbers, values = _numbers(data), np.zeros(count, np.uint16)
    counts, starts, lengths, firsts, done, at = numbers.tolist(), [], [], [], 0, 0
    while done < count and at + 2 <= len(counts):
        starts.append(done + counts[at])
        lengths.append(counts[at + 1])
        firsts.append(at + 2)
        done, at = starts[-1] + lengths[-1], firsts[-1] + lengths[-1]
    if done != count or at > len(counts):
        raise ValueError(f"its runs do not make {count} pixels")
    within = np.arange(sum(lengths)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    zigzag = numbers[np.repeat(firsts, lengths) + within]
    values[np.repeat(starts, lengths) + within] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1)) & 0xFFFF
    return values


def _numbers(data: Array) -> Array:
    """Three bits to a nibble, the lowest first; a fourth says that more follow. Each word is filled from the top."""
    octets = data[: len(data) // 4 * 4].reshape(-1, 4)[:, ::-1].ravel()
    nibbles = np.column_stack([octets >> 4, octets & 15]).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths = np.diff(ends, prepend=-1)
    if lengths.max(initial=0) > _MOST_NIBBLES:
        raise ValueError("it has a number of over 32 bits")
    numbers = nibbles[ends].astype(np.int64)
    for back in range(1, lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > back)
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
    return numbers
