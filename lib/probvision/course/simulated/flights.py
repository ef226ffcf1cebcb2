"""Simulated drone photos, whose true places are known."""

from dataclasses import dataclass, replace

import numpy as np
import PIL.Image
from scipy import ndimage, special

from probvision._support.arrays import Floats, Image, Seed
from probvision.geometry.homography import project
from probvision.image import resize_map
from probvision.localisation import Tags, Tile
from probvision.localisation.tags import FILM_DIAGONAL

PLOT = 40  # the side of a piece of ground that changes, in the photo's pixels
MIST = 0.8  # its brightness, where white is 1
BEYOND = 110  # the grey level of the ground beyond the tile

# How a photo differs from a map made by another camera in another year, at a `mismatch` of 1.
MAP_TONES = (0, 0.19, 0.36, 0.55, 1)  # of five materials, where white is 1
PHOTO_TONES = (0.33, 0.2, 0.7, 0.35, 0.95)  # of the same five, whose order has changed
TEXTURE_SIZE = 0.8  # in metres: the blur that removes bushes, tiles and gravel
STRONG_EDGE = 0.05  # in brightness per metre: a steeper gradient is layout, and not texture
SURROUNDINGS = 25  # in metres: the side of the square against which a roof or a tree stands out
TALL_CONTRAST = 0.1  # by this much in brightness,
TALL_SOFTNESS = 0.0125  # give or take this
LEAN = 0.045  # the height of a roof or a tree, as a share of the camera's
SHADOW_LENGTH = 2.5  # in metres
SHADOW_DEPTH = 0.6  # the share of the light that a shadow takes
REBUILT = 0.03  # the share of the ground


def part(tile: Tile, x: int, y: int, width: int, height: int) -> Tile:
    """Cut a box out of a tile.

    Parameters
    ----------
    tile : Tile
        The ground.
    x, y, width, height : int
        The box, in pixels. Any part beyond the tile's right or bottom edge is left out.

    Returns
    -------
    Tile
        With its own bounds.
    """
    image = tile.image[y : y + height, x : x + width]
    rows, columns = image.shape
    outer_corners = np.array([[x, y], [x + columns, y + rows]]) - 0.5
    return Tile(image, tile.to_degrees(outer_corners).ravel(), tile.mercator)


def repeated(tile: Tile, plot: Tile, x: int, y: int, across: int, down: int) -> Tile:
    """Cover part of a tile with copies of one plot, as in an estate, an orchard or a solar farm.

    Parameters
    ----------
    tile : Tile
        The ground, which is not changed.
    plot : Tile
        What to copy, such as a `part` of the tile.
    x, y : int
        The top left pixel of the first copy.
    across, down : int
        How many copies. Any part beyond the tile's right or bottom edge is left out.

    Returns
    -------
    Tile
        With the same bounds.
    """
    image = tile.image.copy()
    copies = np.tile(plot.image, (down, across))
    covered = image[y : y + len(copies), x : x + copies.shape[1]]
    covered[:] = copies[: len(covered), : covered.shape[1]]
    return Tile(image, tile.bounds, tile.mercator)


@dataclass(frozen=True, eq=False)
class AerialView:
    """A simulated photo, and the truth about it.

    Parameters
    ----------
    photo : (H, W) array of uint8
        In grey.
    homography : (3, 3) array
        From the photo's pixels to the tile's.
    place : (2,) array
        The (latitude, longitude) of the photo's centre.
    """

    photo: Image
    homography: Floats
    place: Floats


@dataclass(frozen=True)
class Shot:
    """How a simulated photo of flat ground is taken.

    Parameters
    ----------
    centre : (x, y)
        The tile's pixel at which the camera looks.
    heading : float
        Where the photo's top points, in degrees clockwise from north.
    scale : float
        The ground under the photo's central pixel, in the tile's pixels. It grows with height.
    tilt : float
        Degrees forwards from straight down.
    haze : float
        The share of the light that comes from patchy mist.
    blur : float
        A standard deviation, in the photo's pixels.
    light : float
        The strength of a random change of gamma and of shading; 1 is strong.
    noise : float
        A standard deviation, in grey levels.
    change : float
        The share of the ground that has been replaced since the map was made.
    size : (width, height)
        Of the photo. The focal length equals its width.
    mismatch : float
        How unlike the map the ground looks, in its tones, shadows, leaning roofs and fine detail.
        At 0 the photo is cut from the map. At 1 it is as if from another camera, in another year.
    """

    centre: tuple[float, float]
    heading: float = 0
    scale: float = 1
    tilt: float = 0
    haze: float = 0
    blur: float = 0
    light: float = 0.5
    noise: float = 4
    change: float = 0
    size: tuple[int, int] = (480, 360)
    mismatch: float = 0

    def homography(self, tile: Tile) -> Floats:
        """Return the matrix from the photo's pixels to a tile's.

        Parameters
        ----------
        tile : Tile
            The ground.

        Returns
        -------
        (3, 3) array
        """
        width, height = self.size
        tilt = np.radians(self.tilt)
        turn = np.radians(self.heading)
        centred = [[1, 0, (1 - width) / 2], [0, 1, (1 - height) / 2], [0, 0, 1]]
        tilted = [[1, 0, 0], [0, 1 / np.cos(tilt), 0], [0, np.tan(tilt) / width, 1]]
        turned = [[np.cos(turn), -np.sin(turn), 0], [np.sin(turn), np.cos(turn), 0], [0, 0, 1]]
        across, down = self.scale * np.sqrt(tile.pixel_metres.prod()) / tile.pixel_metres
        placed = np.array([[across, 0, self.centre[0]], [0, down, self.centre[1]], [0, 0, 1]])
        return placed @ turned @ tilted @ centred

    def tags(self, tile: Tile) -> Tags:
        """Return the height, heading and focal length that the camera would write in its file.

        Parameters
        ----------
        tile : Tile
            The ground.

        Returns
        -------
        Tags
        """
        focal_pixels = self.size[0]
        distance = focal_pixels * self.scale * np.sqrt(tile.pixel_metres.prod())
        height = distance * np.cos(np.radians(self.tilt))
        focal_length = focal_pixels * FILM_DIAGONAL / np.hypot(*self.size)
        return Tags(float(height), self.heading % 360, float(focal_length))

    def of(self, tile: Tile, rng: Seed = 0) -> AerialView:
        """Take the photo.

        Parameters
        ----------
        tile : Tile
            The ground. Beyond its edges, all is plain grey.
        rng : int or Generator
            For the light, the mist, the noise and the changes.

        Returns
        -------
        AerialView
        """
        rng = np.random.default_rng(rng)
        homography = self.homography(tile)
        # A photo's pixel may span 1¼ of the tile's before it needs a second sample each way.
        samples = max(int(np.ceil(self.scale - 0.25)), 1)
        brightness = _render(tile.image, homography, self.size, samples)
        if self.mismatch:
            pixel_metres = self.scale * np.sqrt(tile.pixel_metres.prod())
            _rebuild(brightness, tile.image, self.mismatch * REBUILT, rng)
            brightness = _another_year(brightness, self.mismatch, pixel_metres, rng)
        if self.change:
            _rebuild(brightness, tile.image, self.change, rng)

        def patchy(cells: int) -> Floats:
            """Return a smooth random field from −1 to 1, with about so many bumps each way."""
            return resize_map(rng.uniform(-1, 1, (cells, cells)), *self.size)

        gamma = 2 ** (self.light * rng.uniform(-1, 1))
        shading = 1 + self.light * patchy(3) / 3
        brightness = brightness**gamma * shading
        transmission = (1 - self.haze) ** (1 + patchy(5) / 2)
        brightness = transmission * brightness + (1 - transmission) * MIST
        brightness = ndimage.gaussian_filter(brightness, self.blur)
        levels = 255 * brightness + rng.normal(0, self.noise, brightness.shape)
        photo = np.rint(levels).clip(0, 255).astype(np.uint8)
        return AerialView(photo, homography, tile.to_degrees(self.centre))


def _render(image: Image, homography: Floats, size: tuple[int, int], samples: int) -> Floats:
    """Average `samples` by `samples` points for each pixel, giving brightness from 0 to 1."""
    width, height = size
    # Pillow counts from a pixel's corner, and we count from its centre.
    from_pillow = [[1 / samples, 0, -0.5], [0, 1 / samples, -0.5], [0, 0, 1]]
    to_pillow = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    matrix = to_pillow @ homography @ from_pillow
    picture = PIL.Image.fromarray(image).transform(
        (samples * width, samples * height),
        PIL.Image.Transform.PERSPECTIVE,
        (matrix / matrix[2, 2]).ravel()[:8].round(12).tolist(),
        PIL.Image.Resampling.BILINEAR,
        fillcolor=BEYOND,
    )
    return np.array(picture.reduce(samples)) / 255


def _rebuild(brightness: Floats, ground: Image, share: float, rng: np.random.Generator) -> None:
    """Give a share of a photo's plots other ground, mirrored so that it matches nowhere."""
    height, width = brightness.shape
    plots = [(y, x) for y in range(0, height, PLOT) for x in range(0, width, PLOT)]
    for (y, x), rank in zip(plots, rng.permutation(len(plots)), strict=True):
        if rank < share * len(plots):
            top, left = rng.integers(np.subtract(ground.shape, PLOT))
            mirrored = ground[top : top + PLOT, left : left + PLOT].T / 255
            brightness[y : y + PLOT, x : x + PLOT] = mirrored[: height - y, : width - x]


def _another_year(
    brightness: Floats, amount: float, pixel_metres: float, rng: np.random.Generator
) -> Floats:
    """Keep the layout of the ground, and change how everything on it looks."""
    # The map's fine texture goes, but its strong edges stay sharp.
    smooth = ndimage.gaussian_filter(brightness, TEXTURE_SIZE / pixel_metres)
    steepness = np.hypot(*np.gradient(smooth, pixel_metres))
    texture = (brightness - smooth) / (1 + (steepness / STRONG_EDGE) ** 2)
    bare = brightness - amount * texture

    # The map's brightness stands for the material, and each material has a new tone.
    new_tones = np.interp(bare, MAP_TONES, PHOTO_TONES)
    brightness = bare + amount * (new_tones - bare)
    brightness += amount * texture[::-1]  # mirrored, so that it matches nowhere

    # The map has no heights, so whatever stands out from its surroundings is taken to be tall.
    surroundings = ndimage.uniform_filter(bare, round(SURROUNDINGS / pixel_metres))
    tall = special.expit((abs(smooth - surroundings) - TALL_CONTRAST) / TALL_SOFTNESS)

    sun = rng.uniform(0, 2 * np.pi)
    shadow_step = SHADOW_LENGTH / pixel_metres * np.array([np.sin(sun), np.cos(sun)])
    shadow = ndimage.shift(tall, shadow_step.round(), order=0) * (1 - tall)
    brightness *= 1 - amount * SHADOW_DEPTH * shadow

    # What is tall is nearer the camera, so it is magnified, and leans away from the centre.
    depth = 1 - amount * LEAN
    offset = (1 - depth) * (np.array(brightness.shape) - 1) / 2
    tops = ndimage.affine_transform(brightness, depth * np.eye(2), offset, order=1)
    cover = ndimage.affine_transform(tall, depth * np.eye(2), offset, order=1)
    return (cover * tops + (1 - cover) * brightness).clip(0, 1)


def random_shot(tile: Tile, rng: Seed = 0, size: tuple[int, int] = (480, 360)) -> Shot:
    """Plan a level shot with any heading, at half to twice a tile's scale.

    Parameters
    ----------
    tile : Tile
        The whole photo lies on it, if there is room.
    rng : int or Generator
        For the place, the heading and the scale.
    size : (width, height)
        Of the photo.

    Returns
    -------
    Shot
    """
    rng = np.random.default_rng(rng)
    shot = Shot((0, 0), heading=rng.uniform(0, 360), scale=2 ** rng.uniform(-1, 1), size=size)
    top_corners = project(shot.homography(tile), [[0, 0], [size[0], 0]])
    room = np.maximum(tile.size / 2 - abs(top_corners).max(axis=0), 0)
    x, y = tile.size / 2 + room * rng.uniform(-1, 1, 2)
    return replace(shot, centre=(x, y))
