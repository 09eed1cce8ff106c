"""Generated scenes with known contents, and the command as a user runs it."""

import functools
import struct
import subprocess
import sys

import cv2
import numpy as np
from forked import run_forked

CUP_BOX, PLATE_BOX = (100, 120, 48, 60), (400, 300, 70, 70)
CUP_ELSEWHERE, PLATE_ELSEWHERE = (430, 90, 48, 60), (150, 310, 70, 70)
_SURFACES = {"wall": (200, 190, 180), "floor": (90, 110, 125), "rug": (140, 40, 130)}
_BRIGHT = [(0, 0, 255), (255, 0, 0), (0, 230, 255)]
COMMAND = [sys.executable, "-m", "attention_nodes"]


@functools.cache
def _clutter(seed, width, height):
    random = np.random.default_rng(seed)
    image = cv2.resize(random.integers(70, 190, (6, 8, 3), np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)
    for _ in range(width * height // 4000):
        corner, size = random.integers(0, (width, height)), random.integers(8, 70, 2)
        cv2.rectangle(image, corner.tolist(), (corner + size).tolist(), random.integers(30, 225, 3).tolist(), -1)
    return image


def _cup(image, x, y, width, height):
    image[y : y + height, x : x + width] = (30, 30, 220)
    for stripe in (1, 3):
        image[y + stripe * height // 5 : y + (stripe + 1) * height // 5, x : x + width] = 245
    cv2.circle(image, (x + width // 2, y + height // 2), width // 5, (10, 10, 10), -1)


def _plate(image, x, y, width, height):
    for share, colour in ((2, (220, 90, 20)), (3, (40, 230, 240)), (6, (220, 90, 20))):
        cv2.ellipse(image, (x + width // 2, y + height // 2), (width // share, height // share), 0, 0, 360, colour, -1)


def scene(seed, cup=None, plate=None, size=(640, 480)):
    """Clutter, with a cup and a plate in the given boxes. `cup` may be a list of boxes."""
    image = _clutter(seed, *size).copy()
    for box in np.reshape(cup or [], (-1, 4)).astype(int).tolist():
        _cup(image, *box)
    if plate:
        _plate(image, *plate)
    return image


def room(seed, words, ball=None, distractions=0):
    """320x240: a wall above a floor or a rug, or one alone; perhaps with a door, a dull ball and bright litter."""
    random = np.random.default_rng(seed)
    colours = [colour for word, colour in _SURFACES.items() if word in words]
    image = np.full((240, 320, 3), colours[0], np.uint8)
    image[random.integers(120, 150) :] = colours[-1]
    if "door" in words:
        cv2.rectangle(image, (int(random.integers(100, 250)), 10, 60, 130), (30, 50, 110), -1)
    if ball:
        x, y, size = ball[0] + ball[2] // 2, ball[1] + ball[3] // 2, ball[2] // 2
        for radius, colour in ((size, (70, 135, 80)), (size * 2 // 3, (50, 100, 60)), (size // 3, (70, 135, 80))):
            cv2.circle(image, (x, y), radius, colour, -1)
    for n in range(distractions):
        cv2.rectangle(image, (15 + 50 * n, int(random.integers(15, 100)), 22, 22), _BRIGHT[n % 3], -1)
    return cv2.add(image, random.integers(0, 16, image.shape, np.uint8))


def captioned_rooms():
    kinds = [["floor", "wall"], ["floor"], ["floor", "wall", "door"], ["wall", "door"], ["floor", "wall"]]
    balls = [(20 + 37 * n % 230, 155 + 7 * n % 30, 50, 50) if n % 2 and n % 5 != 3 else None for n in range(30)]
    return [(room(n, kinds[n % 5], ball), kinds[n % 5] + ["ball"] * bool(ball)) for n, ball in enumerate(balls)]


def sideways_jpeg(image):
    """As a phone saves it: turned, with an EXIF tag that says to turn it back."""
    plain = cv2.imencode(".jpg", np.rot90(image))[1].tobytes()
    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, 6, 0)
    return plain[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + plain[2:]


def teach_both(attention):
    taught_scene = scene(0, cup=CUP_BOX, plate=PLATE_BOX)
    attention.teach("cup", taught_scene, boxes=[CUP_BOX])
    attention.teach("plate", taught_scene, boxes=[PLATE_BOX])
    return attention


def on(thing, box):
    """Whether the middle of a fixation or a detection, from the library or from ROS, lies in the box."""
    x, y = thing.box.x + thing.box.width / 2, thing.box.y + thing.box.height / 2
    return box[0] <= x <= box[0] + box[2] and box[1] <= y <= box[1] + box[3]


def attention_command(*arguments, **options):
    words = list(map(str, arguments))
    if options:
        result = subprocess.run([*COMMAND, *words], capture_output=True, text=True, timeout=120, **options)
    else:
        result = run_forked(words)
    assert "Traceback" not in result.stderr
    return result


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_video(path, images, codec="MJPG"):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 20, images[0].shape[1::-1])
    for image in images:
        writer.write(image)
    writer.release()
    return path
