"""Simulated clips with exact ground truth, composed from the bundled photographs.

`clip("pillar")` films one of the `SCRIPTS`. A script is laid out on a 320×240 stage, with time
running from 0 to 1. Wherever it gives a list, the entries are evenly spaced key frames.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from probvision.course import datasets
from probvision.geometry import intersection_area

STAGE = (320, 240)
SIDE = 96  # of a sprite, an RGBA square that its subject fills
Y, X = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j].astype(np.float32)
DISC = 255 * np.uint8(X**2 + Y**2 <= 1)

scenes = cache(datasets.scenes)


@cache
def patch(photo, x, y, width, height):
    cut = datasets.photo(photo)[y : y + height, x : x + width]
    return cv2.resize(cut, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def face(time):
    return np.dstack([patch("astronaut", 160, 30, 130, 160), DISC])


def ball(time):
    """A sphere with a photograph on each half, which turns three times."""
    surface = np.dstack([X, Y, np.sqrt(np.maximum(1 - X**2 - Y**2, 0))])
    turned = surface @ Rotation.from_rotvec(np.array([9, 15, 7]) * time).as_matrix()
    where = np.float32((turned[..., :2] + 1) * (SIDE - 1) / 2)
    front, back = (
        cv2.remap(patch(*cut), where, None, cv2.INTER_LINEAR)
        for cut in [("astronaut", 100, 280, 160, 160), ("hopper", 0, 60, 160, 260)]
    )
    return np.dstack([np.where(turned[..., 2:] > 0, front, back), DISC])


def tennis_ball(time):
    return np.dstack([(0.85 - 0.15 * Y[..., None]) * (225, 240, 80), DISC])


def figure(time):
    """A runner in patterned clothes, who leans and swings both arms and legs."""
    swing, lean = np.sin(40 * time), 14 * np.sin(17 * time)
    neck, hip, mask = (48 + lean, 22), (48, 54), np.zeros_like(DISC)
    hands = [(48 + side * 42, 34 + side * 22 * swing) for side in (-1, 1)]
    feet = [(48 + side * 34 * swing, 90) for side in (-1, 1)]
    for stroke, thickness in [([hands[0], neck, hands[1]], 10), ([feet[0], hip, feet[1]], 13)]:
        cv2.polylines(mask, [np.int32(stroke)], False, 255, thickness)
    cv2.ellipse(mask, (round(48 + lean / 2), 38), (20, 22), 0, 0, 360, 255, -1)
    cv2.ellipse(mask, (round(48 + lean), 9), (13, 9), 0, 0, 360, 255, -1)
    shirt, trousers = patch("astronaut", 100, 230, 200, 220), patch("hopper", 100, 380, 300, 200)
    return np.dstack([np.vstack([shirt[:54], trousers[54:]]), mask])


@dataclass(frozen=True)
class Script:
    """What happens in a clip."""

    scene: int  # which of the bundled scenes is the backdrop
    sprite: Callable = face
    size: tuple = (36, 44)
    path: Sequence = ((60, 80), (150, 160), (260, 110), (170, 70))  # of the target's centre
    look_alikes: Sequence = ()  # a path for each; they pass behind the target
    zoom: Sequence = (1, 1)  # of the target
    pan: Sequence = ((0, 0), (0, 0))
    shake: float = 0  # standard deviation, in pixels
    light: Sequence = ((1, 1, 1), (1, 1, 1))  # gains of red, green and blue
    pillar: tuple = (0, 0)  # its left and right edges in the frame
    shutter: float = 0  # how long it is open, in frames
    grey: bool = False


SCRIPTS = {
    "plain": Script(35),
    "look_alikes": Script(
        7,
        figure,
        size=(32, 56),
        path=[(40, 130), (160, 120), (280, 140)],
        look_alikes=[[(210, 110), (20, 118)], [(130, 190), (200, 140), (250, 60)]],
    ),
    "camera": Script(17, pan=[(0, 0), (-50, 25), (70, -20), (-40, 30), (40, 0)], shake=3),
    "pillar": Script(36, path=[(40, 130), (280, 110)], pillar=(125, 195)),
    "exit": Script(
        32, path=[(170, 60), (260, 70), (370, 70), (370, 190), (250, 180), (140, 170), (90, 130)]
    ),
    "light": Script(
        2, light=[(1, 1, 1), (0.4, 0.4, 0.45), (1.4, 1.1, 0.7), (0.6, 0.85, 1.3), (1, 1, 1)]
    ),
    "scale": Script(24, zoom=[1, 2.6, 1.2, 0.5]),
    "spin": Script(21, ball, size=(44, 44)),
    "tiny_fast": Script(
        35,
        tennis_ball,
        size=(12, 12),
        path=[(30, 200), (160, 50), (290, 200), (170, 90)] * 2 + [(30, 200)],
        shutter=0.6,
    ),
    "grey": Script(26, grey=True, pan=[(0, 0), (40, 10)]),
    "deforming": Script(29, figure, size=(44, 76), pan=[(-30, 0), (30, 0)]),
}


@dataclass(frozen=True, eq=False)
class Clip:
    frames: np.ndarray  # (T, H, W, 3) RGB uint8
    boxes: np.ndarray  # (T, 4) x, y, width and height, even while the target is hidden
    visible: np.ndarray  # (T,) whether at least half of the box's area can be seen


def clip(script, *, length=100, resolution=STAGE, rng=0):
    """Film a script, or the one with this name. The seed decides the shake and the noise."""
    script = SCRIPTS[script] if isinstance(script, str) else script
    rng, (width, height) = np.random.default_rng(rng), resolution
    scale, times = np.divide(resolution, STAGE), np.linspace(0, 1, length)

    camera = between(script.pan, times) + rng.normal(0, script.shake, (length, 2))
    sizes = np.outer(between(script.zoom, times), script.size) * scale[1]
    boxes, *others = (
        np.hstack([(between(path, times) - camera) * scale - sizes / 2, sizes])
        for path in [script.path, *script.look_alikes]
    )
    smears = script.shutter * np.gradient(boxes, axis=0)
    left, right = np.int32(np.multiply(script.pillar, scale[0]))
    pillar = cv2.resize(scenes()[15].swapaxes(0, 1), resolution)[:, left:right]
    margin = np.abs(camera).max(axis=0) + 1
    backdrop = cv2.resize(scenes()[script.scene], np.int32((STAGE + 2 * margin) * scale))
    noise = np.int16(rng.normal(0, 3, (height + 64, width + 64, 3)).round())

    frames = np.empty((length, height, width, 3), np.uint8)
    for t, gains in enumerate(between(script.light, times)):
        shift = np.column_stack([np.eye(2), -(margin + camera[t]) * scale])
        frame = cv2.warpAffine(backdrop, shift, resolution, borderMode=cv2.BORDER_REFLECT)
        for rank, other in enumerate(others, 1):
            paste(frame, script.sprite(times[t] + rank / 7), other[t])
        paste(frame, script.sprite(times[t]), boxes[t], smears[t])
        frame[:, left:right] = pillar
        x, y = rng.integers(64, size=2)
        frame = cv2.transform(frame, np.diag(gains))
        frame = cv2.add(frame, noise[y : y + height, x : x + width], dtype=cv2.CV_8U)
        frames[t] = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)[..., None] if script.grey else frame

    in_frame = intersection_area(boxes, (0, 0, width, height))
    seen = in_frame - intersection_area(boxes, (left, 0, right - left, height))
    return Clip(frames, boxes, visible=seen >= sizes.prod(axis=1) / 2)


def in_grey(frames):
    return [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames]


def cut_away(frames, boxes, scene, start=20, length=30):
    """Cut to a pan over a bundled scene, and back. Return frames, boxes and where it is hidden."""
    height, width = frames[0].shape[:2]
    backdrop = cv2.resize(scenes()[scene], (width + 2 * length, height))
    away = [backdrop[:, 2 * t : 2 * t + width] for t in range(length)]
    shown = [*frames[:start], *away, *frames[start : 2 * start]]
    truth = np.vstack([boxes[:start], np.full((length, 4), np.nan), boxes[start : 2 * start]])
    times = np.arange(len(shown))
    return shown, truth, (start <= times) & (times < start + length)


def covered(frames, boxes, scene, length=60):
    """Slide a piece of a bundled scene over the target. Frames partly covered have no box."""
    shown = [frame.copy() for frame in frames[:length]]
    truth = boxes[:length].astype(float)
    offsets = np.linspace(-3, 3, len(shown))  # of the piece from the target, in its widths
    piece = np.dstack([cv2.resize(scenes()[scene], (SIDE, SIDE)), np.full_like(DISC, 255)])
    for frame, (x, y, width, height), offset in zip(shown, truth, offsets, strict=True):
        if not np.isnan(x):
            corner = x + (offset - 0.5) * width, y - height / 4
            paste(frame, piece, np.array([*corner, 2 * width, 1.5 * height]))
    truth[abs(offsets) < 1.2] = np.nan
    return shown, truth, abs(offsets) <= 0.5


def between(keys, times):
    return PchipInterpolator(np.linspace(0, 1, len(keys)), keys)(times)


def paste(frame, sprite, box, smear=(0, 0, 0, 0)):
    """Draw a sprite in a box, to a fraction of a pixel, blurred along its movement."""
    poses = box + np.outer(np.linspace(-0.5, 0.5, 7) if any(smear) else [0], smear)
    low = np.int32(poses[:, :2].min(axis=0) - 1).clip(0)
    high = np.int32((poses[:, :2] + poses[:, 2:]).max(axis=0) + 2).clip(0)
    area = frame[low[1] : high[1], low[0] : high[0]]
    if not area.size:
        return
    sprite = np.float32(sprite)
    sprite[..., :3] *= sprite[..., 3:] / 255
    sprite = cv2.resize(sprite, np.int32(box[2:]), interpolation=cv2.INTER_AREA)
    layer = 0
    for pose in poses:
        stretch = pose[2:] / sprite.shape[1::-1]
        placing = np.column_stack([np.diag(stretch), pose[:2] - low + (stretch - 1) / 2])
        layer += cv2.warpAffine(sprite, placing, area.shape[1::-1]) / len(poses)
    area[:] = (layer[..., :3] + area * (1 - layer[..., 3:] / 255)).round()
