"""Pictures of the map's things in their surroundings.

They stay in RAM, because a whole frame may show people whom no source has reported.
"""

from __future__ import annotations

from collections import OrderedDict

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.geometry import Box, scaled
from attention_nodes.core.images import decoded_jpeg
from attention_nodes.core.results import Photo
from attention_nodes.object_map.sight import Sight

MOST_PHOTOS = 1000  # about 50 MB, if no two things share a frame


class Album:
    def __init__(self) -> None:
        self._photos: OrderedDict[int, tuple[bytes, Box]] = OrderedDict()  # by id; the box is in frame widths

    def put(self, entry_id: int, sight: Sight, is_late: bool) -> None:
        """A picture that is out of date, or that cuts the thing off, is only better than none."""
        if sight.frame_jpeg and (entry_id not in self._photos or (sight.is_whole and not is_late)):
            self.remove(entry_id)
            self._photos[entry_id] = sight.frame_jpeg, scaled(sight.found.box, 1 / sight.frame.width)
            if len(self._photos) > MOST_PHOTOS:
                self._photos.popitem(last=False)

    def remove(self, entry_id: int) -> None:
        self._photos.pop(entry_id, None)

    def photo_of(self, entry_id: int) -> Photo:
        if entry_id not in self._photos:
            text = f"there is no picture of #{entry_id} in its surroundings; one is taken when it is next seen"
            raise AttentionError(text, Code.NOT_FOUND)
        jpeg, box = self._photos[entry_id]
        return Photo(jpeg, scaled(box, decoded_jpeg(jpeg).shape[1]))
