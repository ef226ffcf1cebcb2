"""Drawing the tracker's state onto a frame, for a video."""

from functools import cache
from math import ceil

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from probvision._support.arrays import Image
from probvision.image import as_uint8
from probvision.tracking._boxes import POSITION
from probvision.tracking.tracker import State

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
FOUND = (86, 180, 233)
LOST = (230, 159, 0)
PARTICLE = (240, 228, 66)
RIM = (0, 0, 0)

MOST_PARTICLES = 100  # more would hide a small target
LINES_ACROSS = 400  # a thin line is this fraction of the frame's longer side
FONT_SIZE = 18  # in thin lines

_font = cache(ImageFont.load_default)


def annotate(frame: Image, state: State) -> Image:
    """Return a copy of the frame with some particles, the box, and the word "lost" if it is."""
    picture = PIL.Image.fromarray(as_uint8(frame, "each frame")).convert("RGB")
    draw = ImageDraw.Draw(picture)
    line = max(1, round(max(picture.size) / LINES_ACROSS))

    stride = ceil(len(state.particles) / MOST_PARTICLES)
    for x, y in np.rint(state.particles[::stride, POSITION] - (line - 1) / 2).tolist():
        draw.rectangle((x, y, x + line - 1, y + line - 1), PARTICLE)

    x, y, width, height = np.rint(state.box).tolist()
    right = x + width - 1
    bottom = y + height - 1
    colour = LOST if state.lost else FOUND
    # The line lies outside the box, and its dark rim shows on any background.
    for ink, thickness in [(RIM, 3 * line), (colour, 2 * line)]:
        corners = x - thickness, y - thickness, right + thickness, bottom + thickness
        draw.rectangle(corners, outline=ink, width=thickness)

    if state.lost:  # in a corner, since a lost box may be out of view
        font = _font(FONT_SIZE * line)
        draw.text((6 * line, 3 * line), "lost", LOST, font, stroke_width=line, stroke_fill=RIM)
    return np.array(picture)
