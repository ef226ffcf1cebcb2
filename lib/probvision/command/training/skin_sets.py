"""Photos with skin masks, from sets that were labelled for other purposes.

Landmarks say where a face's skin is, and roughly where it is not. The rest stays unknown.
"""

from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageDraw

from probvision._support.arrays import Floats, Image, Mask
from probvision.command.training import public_sets
from probvision.image import to_grey, to_rgb
from probvision.io import image_files, read_annotated, read_image
from probvision.skin.examples import Example

# Places among LFPW's 68 landmarks.
LFPW_JAW = slice(0, 17)
LFPW_BROWS = [slice(17, 22), slice(22, 27)]
LFPW_EYES = [slice(36, 42), slice(42, 48)]
LFPW_LIPS = slice(48, 60)
LFPW_TEETH = slice(60, 68)
LFPW_NOSE_TIP = 30

# Places among London's 189.
LONDON_FACE = [*range(134, 145), 112, 113, 114, *range(133, 124, -1), 111, 110, 109]
LONDON_NECK = [145, 183, 184, 157, 131, 127]
LONDON_EYES = [[71, 72, 73, 74, 75, 76, 22, 30, 29, 28], [77, 78, 79, 80, 81, 82, 33, 32, 31, 23]]
LONDON_LIPS = [*range(87, 94), 108, 107, 106, 105, 104]
LONDON_CHEEKS = [[44, 45, 166, 159, 165, 164], [49, 48, 169, 162, 168, 167]]
LONDON_CHIN = 129

LEAST_COLOUR = 12  # levels between the skin's mean R, G and B; less is a black-and-white print
UCI_SKIN = 1  # the label in that set's last column
UCI_TONES = 400  # taken from it, evenly


def pratheepan(data: Path) -> list[Example]:
    """Return the Pratheepan photos, in which every pixel is known.

    Parameters
    ----------
    data : Path
        The folder of public sets.

    Returns
    -------
    list of Example
    """
    pairs = zip(*public_sets.pratheepan(data), strict=True)
    return [Example(photo, skin, np.ones_like(skin)) for photo, skin in pairs]


def lfpw(data: Path, half: int) -> list[Example]:
    """Return the colour faces of half of LFPW. Eyes, teeth and what is beside a head are not skin.

    Parameters
    ----------
    data : Path
        The folder of public sets.
    half : int
        0 for the first half, and 1 for the second.

    Returns
    -------
    list of Example
    """
    images, shapes = public_sets.lfpw(data)
    faces = []
    for index in np.array_split(np.arange(len(images)), 2)[half]:
        image = images[index]
        shape = shapes[index]
        brows = [shape[brow] for brow in LFPW_BROWS]
        eyes = [shape[eye] for eye in LFPW_EYES]
        outline = np.vstack([shape[LFPW_JAW], np.vstack(brows)[::-1]])
        skin = _inside(image, [outline], 0.92)
        skin &= ~_inside(image, [*brows, *eyes], 1.8)
        skin &= ~_inside(image, [shape[LFPW_LIPS]], 1.2)

        # Mirroring the jaw through the point between the ears completes the head.
        jaw = shape[LFPW_JAW]
        head = np.vstack([jaw, jaw[0] + jaw[-1] - jaw])
        other = ~_inside(image, [head], 1.25)
        other[round(shape[LFPW_NOSE_TIP, 1]) :] = False  # hands and shoulders may be there
        other |= _inside(image, [*eyes, shape[LFPW_TEETH]], 0.8)
        if np.ptp(image[skin].mean(axis=0)) > LEAST_COLOUR:
            faces.append(Example(image, skin, skin | other))
    return faces


def london(data: Path) -> tuple[list[Example], list[Mask]]:
    """Return the London portraits, and their cheeks. What is round a head is not skin.

    Parameters
    ----------
    data : Path
        The folder of public sets.

    Returns
    -------
    portraits : list of Example
    cheeks : list of (H, W) bool arrays
    """
    portraits = []
    cheeks = []
    for image, shape in zip(*read_annotated(public_sets.find_set(data, "london")), strict=True):
        face = shape[LONDON_FACE]
        skin = _inside(image, [face, shape[LONDON_NECK]], 0.92)
        skin &= ~_inside(image, [shape[part] for part in [*LONDON_EYES, LONDON_LIPS]], 1.15)
        other = ~_inside(image, [face], 1.3)
        other[round(shape[LONDON_CHIN, 1]) :] = False  # the neck and chest
        portraits.append(Example(image, skin, skin | other))
        cheeks.append(_inside(image, [shape[cheek] for cheek in LONDON_CHEEKS], 1))
    return portraits, cheeks


def backgrounds(data: Path) -> list[Example]:
    """Return the GrabCut photos. Their objects, some of which are people, stay unknown.

    Parameters
    ----------
    data : Path
        The folder of public sets.

    Returns
    -------
    list of Example
    """
    photos = []
    for file in image_files(public_sets.find_set(data, "grabcut/images")):
        mask = read_image(public_sets.find_set(data, f"grabcut/masks/{file.stem}.png"))
        background = to_grey(mask) == 0
        photos.append(Example(to_rgb(read_image(file)), np.zeros_like(background), background))
    return photos


def tones(data: Path) -> Floats:
    """Return skin colours: the mean of each skin patch, and some of UCI's rows.

    Parameters
    ----------
    data : Path
        The folder of public sets.

    Returns
    -------
    (I, 3) array
        RGB levels.
    """
    with np.load(public_sets.find_set(data, "skin-patches.npz")) as patches:
        means = patches["skin"].mean(axis=(1, 2))
    table = np.loadtxt(public_sets.find_set(data, "uci-skin/Skin_NonSkin.txt"))
    blue_green_red = table[table[:, 3] == UCI_SKIN, :3]
    rows = np.linspace(0, len(blue_green_red) - 1, UCI_TONES, dtype=int)
    return np.vstack([means, blue_green_red[rows, ::-1]])


def without_skin(image: Image) -> Example:
    """Label a photo that shows nobody.

    Parameters
    ----------
    image : (H, W, 3) uint8 array
        The photo.

    Returns
    -------
    Example
    """
    nowhere = np.zeros(image.shape[:2], dtype=bool)
    return Example(image, nowhere, ~nowhere)


def _inside(image: Image, polygons: list[Floats], scale: float) -> Mask:
    """Mark the pixels in any of the polygons, after scaling each about its own centre."""
    canvas = PIL.Image.new("1", (image.shape[1], image.shape[0]))
    pen = ImageDraw.Draw(canvas)
    for polygon in polygons:
        centre = polygon.mean(axis=0)
        pen.polygon((centre + scale * (polygon - centre)).ravel().tolist(), fill=1)
    return np.array(canvas)
