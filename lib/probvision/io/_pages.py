"""Decoding the pictures in a file through imageio, and scaling deep ones to 8 bits."""

import re
import struct
import sys
import warnings
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import imageio.v3 as iio
import numpy as np
import PIL.Image
from imageio.core.request import InitializationError
from numpy.typing import NDArray
from PIL import ImageCms

from probvision._support.arrays import Image

# What the many decoders raise on a damaged file.
DAMAGE = (
    *(OSError, EOFError, SyntaxError, TypeError, ValueError, LookupError, RuntimeError),
    *(ArithmeticError, AttributeError, struct.error, zlib.error),
)
# For each EXIF orientation but the upright one: quarter turns to the left, and then a mirror.
QUARTER_TURNS = {3: 2, 4: 2, 5: 3, 6: 3, 7: 1, 8: 1}
MIRRORED = (2, 4, 5, 7)
# Cameras store 10 to 14 bits in 16, and floats run to 1 or to 255. Few files say which.
INTEGER_WHITES = [2**bits - 1 for bits in (8, 10, 11, 12, 13, 14, 16)]
FLOAT_WHITES = [1, 255]
HEADROOM = 4  # a picture's peak is taken to be within two stops of its white
OVERSHOOT = 1.1  # or just over it, as after sharpening
LOWEST_MARK = 9999  # of the usual large marks for no data

MPEG_START = b"\0\0\1\xb3"  # a video that Pillow takes for a picture, but cannot decode

# The codes of the TIFF standard.
TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
WHITE_IS_ZERO = 0
BLACK_IS_ZERO = 1
RGB = 2
SEPARATE_PLANES = 2
UNSIGNED = 1
SIGNED = 2
FLOATING = 3
ALPHA_SAMPLES = (1, 2)
PLAIN_COMPRESSIONS = (1, 8, 32773, 32946)  # none, Deflate and PackBits, which tifffile unpacks
FLOAT_PREDICTOR = 3  # which it does not


class NotAPictureError(ValueError):
    """The file is of no kind that a picture decoder knows."""


@dataclass(frozen=True)
class Page:
    """One picture of a file, as it is stored, with what a viewer needs to show it."""

    pixels: NDArray[Any]  # (H, W) or (H, W, channels), of any depth
    mode: str  # L, LA, RGB, RGBA or CMYK
    tags: dict[str, Any]
    count: int  # of the pages in the file

    @property
    def deep(self) -> bool:
        """Whether the pixels need scaling to 8 bits."""
        return self.pixels.dtype != np.uint8

    def extremes(self) -> tuple[float, float]:
        """Return the darkest and the brightest level, without pixels that stand for no data."""
        colour = self.pixels[..., :-1] if self.mode.endswith("A") else self.pixels
        levels = colour[np.isfinite(colour)] if colour.dtype.kind == "f" else colour
        if levels.size == 0:
            return 0, 0
        darkest = float(levels.min())
        brightest = float(levels.max())
        # No data is marked by one value far from all the others, such as -9999 or 65535.
        between = levels[(levels > darkest) & (levels < brightest)]
        if between.size == 0:
            return darkest, brightest
        next_darkest = float(between.min())
        next_brightest = float(between.max())
        far_above = brightest > HEADROOM * max(abs(next_darkest), abs(next_brightest))
        varied = next_brightest > next_darkest  # unlike a drawing in three greys
        if far_above and (varied or brightest >= LOWEST_MARK):
            brightest = next_brightest
        if darkest < 0 and next_darkest - darkest > brightest - next_darkest > 0:
            darkest = next_darkest
        return darkest, brightest

    def shown(self, extremes: tuple[float, float] | None = None) -> Image:
        """Return the page upright, in 8-bit grey or sRGB, and on white where it is transparent.

        A deep page is scaled to suit `extremes`, which are its own unless they are given.
        """
        pixels = self._eight_bits(extremes or self.extremes()) if self.deep else self.pixels
        profile = self.tags.get("icc_profile")
        pixels = _upright(pixels, self.tags.get("Orientation"))
        if self.mode in ("L", "RGB") and not profile:
            return np.require(pixels, requirements=["C_CONTIGUOUS", "WRITEABLE"])
        height, width = pixels.shape[:2]
        picture = PIL.Image.frombytes(self.mode, (width, height), np.ascontiguousarray(pixels).data)
        if self.mode.endswith("A"):
            paper = PIL.Image.new(self.mode.removesuffix("A"), picture.size, "white")
            paper.paste(picture, mask=picture)
            picture = paper
        if profile and picture.mode != "L":
            srgb = ImageCms.createProfile("sRGB")
            with suppress(ImageCms.PyCMSError):  # viewers ignore a broken profile too
                own = BytesIO(profile)
                picture = ImageCms.profileToProfile(picture, own, srgb, outputMode="RGB") or picture
        if picture.mode == "CMYK":
            picture = picture.convert("RGB")
        return np.array(picture)

    def opacity(self) -> Image | None:
        """Return the alpha channel, upright and in 8 bits, or None if the page is all opaque."""
        if not self.mode.endswith("A"):
            return None
        pixels = self._eight_bits(self.extremes()) if self.deep else self.pixels
        alpha = _upright(pixels[..., -1], self.tags.get("Orientation"))
        return alpha if alpha.min() < 255 else None

    def _eight_bits(self, extremes: tuple[float, float]) -> Image:
        usual_whites = FLOAT_WHITES if self.pixels.dtype.kind == "f" else INTEGER_WHITES
        pixels = _scaled(self.pixels, *_black_and_white(*extremes, usual_whites))
        if self.tags.get("PhotometricInterpretation") == WHITE_IS_ZERO:
            pixels = 255 - pixels
        if self.mode.endswith("A"):
            alpha = self.pixels[..., -1]
            pixels[..., -1] = _scaled(alpha, *_black_and_white(0, np.nanmax(alpha), usual_whites))
        return pixels


def _upright(pixels: Image, orientation: Any) -> Image:
    """Undo an EXIF orientation."""
    # NumPy moves whole pixels much faster than their channels one by one.
    channels = np.ascontiguousarray(np.atleast_3d(pixels))
    whole = channels.view(f"V{channels.shape[-1]}")
    turned = np.rot90(whole, QUARTER_TURNS.get(orientation, 0))
    if orientation in MIRRORED:
        turned = np.fliplr(turned)
    upright = np.ascontiguousarray(turned).view(np.uint8)
    return upright if pixels.ndim == 3 else upright[..., 0]


def _black_and_white(darkest: float, brightest: float, whites: list[int]) -> tuple[float, float]:
    """Choose the levels to show as black and as white, given the usual whites of the type."""
    # A narrow band far from zero, as in a thermal picture, would be one flat grey.
    if 0 < brightest - darkest < abs(brightest) / HEADROOM:
        return darkest, brightest
    fitting = (white for white in whites if 1 / HEADROOM <= brightest / white <= OVERSHOOT)
    return min(darkest, 0), max(next(fitting, brightest), brightest)


def _scaled(levels: NDArray[Any], black: float, white: float) -> Image:
    """Map black to 0 and white to 255. Levels beyond them are clipped, and NaN is black."""
    above_black = np.fmax(levels, black, dtype=np.promote_types(levels.dtype, np.float32))
    np.minimum(above_black, white, out=above_black)
    above_black -= black
    above_black *= 255 / (white - black or 1)
    return np.rint(above_black, out=above_black).astype(np.uint8)


def first_page(path: Path, limit: int) -> Page:
    """Decode a file's first picture, if it has at most `limit` pixels."""
    with closing(read_pages(path, limit)) as pages:
        return next(pages)


def read_pages(path: Path, limit: int) -> Generator[Page]:
    """Decode a file's pictures in turn, if each has at most `limit` pixels."""
    # imageio is given the open file, since it takes some names for things to download.
    with path.open("rb") as file:
        try:
            start = file.read(4)
            if start == MPEG_START:
                raise PIL.UnidentifiedImageError
            if start in TIFF_STARTS and _suits_tifffile(file, start):
                yield from _tifffile_pages(file, limit)
            else:
                yield from _pillow_pages(file, limit)
        except PIL.Image.DecompressionBombError:
            raise ValueError(f"{path} is over the limit of {limit // 10**6} megapixels") from None
        except PIL.UnidentifiedImageError:
            advice = "save it as JPEG or PNG"
            raise NotAPictureError(f"{path} is not a picture we can read; {advice}") from None
        except DAMAGE as error:
            raise ValueError(f"{path} is damaged or cut short: {error}") from None


def _quiet() -> warnings.catch_warnings[None]:
    """Silence Pillow's warning about large pictures, since we have a limit of our own."""
    return warnings.catch_warnings(action="ignore", category=PIL.Image.DecompressionBombWarning)


def _opened(file: BinaryIO, plugin: Any) -> Any:
    """Open an imageio plugin, and raise the decoder's own error, not imageio's wrapping of it."""
    file.seek(0)
    try:
        with _quiet():
            return iio.imopen(file, "r", plugin=plugin)
    except OSError as error:
        if isinstance(error.__cause__, InitializationError):
            raise PIL.UnidentifiedImageError from None
        raise error.__cause__ or error from None


def _pillow_pages(file: BinaryIO, limit: int) -> Iterator[Page]:
    """Decode any ordinary picture or animation."""
    with _opened(file, "pillow") as reader:
        count = reader.properties(index=...).n_images
        for index in range(count):
            height, width = reader.properties(index=index).shape[:2]
            if width * height > limit:
                raise PIL.Image.DecompressionBombError
            tags = reader.metadata(index=index)
            stored = tags["mode"]
            deep = stored.startswith(("I", "F"))
            mode = "L" if deep or stored in ("1", "L", "LA") else "RGB"
            if stored == "CMYK":
                mode = stored
            elif not deep and (stored in ("LA", "PA", "RGBA") or "transparency" in tags):
                mode += "A"
            conversion = None if deep or mode == stored else mode
            with _quiet():
                pixels = reader.read(index=index, mode=conversion, writeable_output=False)
            # Pillow turns a TIFF upright as it decodes it, so only now is the orientation known.
            tags = reader.metadata(index=index, exclude_applied=False)
            animated = "duration" in tags and count > 1
            if mode == stored and mode.startswith("RGB") and not animated:
                pixels = _with_low_bytes(pixels, file, index)
            yield Page(pixels, mode, tags, count)


def _with_low_bytes(pixels: Image, file: BinaryIO, index: int) -> NDArray[Any]:
    """Complete a 16-bit colour PNG or TIFF, of which Pillow decodes only the high bytes."""
    native = "L" if sys.byteorder == "little" else "B"
    with suppress(PIL.UnidentifiedImageError), _quiet():
        picture = PIL.Image.open(file, formats=["PNG", "TIFF"])
        picture.seek(index)
        # Told the opposite byte order, the same decoder gives the low bytes.
        tiles = []
        for tile in picture.tile:
            layout, *others = [tile.args] if isinstance(tile.args, str) else tile.args or [""]
            layout = layout.replace(";16N", f";16{native}")
            if not re.fullmatch("RGB[AX]?;16[BL]", layout):
                return pixels
            opposite = layout[:-1] + ("B" if layout.endswith("L") else "L")
            tiles.append(tile._replace(args=(opposite, *others)))
        picture.tile = tiles
        return pixels.astype(np.uint16) * 256 + np.asarray(picture)
    return pixels


def _suits_tifffile(file: BinaryIO, start: bytes) -> bool:
    """Whether a TIFF is grey or RGB, of over 8 bits, and packed in a way that tifffile knows."""
    with _opened(file, "tifffile") as reader:
        tags = reader.metadata(page=0)
    samples = np.max(tags.get("SampleFormat", UNSIGNED))
    plain = tags["compression"] in PLAIN_COMPRESSIONS and tags["predictor"] != FLOAT_PREDICTOR
    if not plain and samples != UNSIGNED and start.startswith(b"MM"):
        raise PIL.UnidentifiedImageError  # Pillow would swap the bytes of each number twice
    return (
        np.max(tags.get("BitsPerSample", 1)) in (16, 32, 64)
        and tags.get("PhotometricInterpretation") in (WHITE_IS_ZERO, BLACK_IS_ZERO, RGB)
        and samples in (UNSIGNED, SIGNED, FLOATING)
        and plain
    )


def _tifffile_pages(file: BinaryIO, limit: int) -> Iterator[Page]:
    """Decode a deep TIFF. Of three or more bands, the first three are red, green and blue."""
    with _opened(file, "tifffile") as reader:
        count = reader.properties(index=..., page=...).n_images
        for index in range(count):
            tags = reader.metadata(page=index)
            height = tags["ImageLength"]
            width = tags["ImageWidth"]
            if width * height > limit:
                raise PIL.Image.DecompressionBombError
            bands = reader.read(index=..., page=index)
            if bands.ndim == 3 and tags["planar_configuration"] == SEPARATE_PLANES:
                bands = np.moveaxis(bands, 0, -1)
            bands = bands.reshape(height, width, -1)
            mode = "RGB" if bands.shape[-1] >= 3 else "L"
            if np.ravel(tags.get("ExtraSamples", 0))[0] in ALPHA_SAMPLES:
                mode += "A"
            pixels = bands[..., 0] if mode == "L" else bands[..., : len(mode)]
            tags["icc_profile"] = tags.get("InterColorProfile")
            yield Page(pixels, mode, tags, count)
