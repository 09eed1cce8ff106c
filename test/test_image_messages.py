from dataclasses import replace

import cv2
import numpy as np
import pytest
from bags import image_message
from scenes import CUP_BOX, scene

from attention_nodes import AttentionError
from attention_nodes.io.image_messages import decode_image

IMAGE = scene(0, cup=CUP_BOX)
RAW, JPEG = image_message(IMAGE), image_message(IMAGE, "jpeg")


@pytest.mark.parametrize("encoding", ["bgr8", "8UC3", "rgb8", "bgra8", "rgba8", "png"])
@pytest.mark.parametrize("padding", [0, 5])
def test_lossless_encodings_give_the_same_picture(encoding, padding):
    assert np.array_equal(decode_image(image_message(IMAGE, encoding, padding=padding)), IMAGE)


def test_mono_gives_grey():
    grey = cv2.cvtColor(IMAGE, cv2.COLOR_BGR2GRAY)
    assert np.array_equal(decode_image(image_message(IMAGE, "mono8")), np.dstack([grey] * 3))


def test_only_a_format_s_last_word_sets_the_colour_order():
    swapped = replace(image_message(IMAGE[..., ::-1], "jpeg"), format="bgr8; jpeg compressed rgb8")
    for message in (JPEG, replace(JPEG, format="jpeg"), swapped):
        assert cv2.absdiff(decode_image(message), IMAGE).mean() < 4


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (replace(RAW, data=RAW.data[:1000]), "1000 bytes, but its header says 640x480"),
        (replace(RAW, step=640), "rows of 640 bytes"),
        (replace(RAW, width=0), "0x480"),
        (replace(RAW, encoding="32FC1"), "'32FC1'; set the camera to one of bgr8"),
        (replace(JPEG, data=JPEG.data[:0]), "cannot be decoded"),
        (replace(JPEG, data=JPEG.data[:100]), "cannot be decoded"),
    ],
)
def test_a_bad_message_is_explained(message, words):
    with pytest.raises(AttentionError, match=words):
        decode_image(message)
