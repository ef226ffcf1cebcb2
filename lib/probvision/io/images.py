"""Reading pictures as a viewer would show them."""

import re
from decimal import Decimal
from pathlib import Path

from probvision._support.arrays import Image
from probvision.io._pages import first_page

MAX_PIXELS = 120_000_000
SUFFIXES = {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".pbm", ".pgm"}
SUFFIXES |= {".png", ".ppm", ".tif", ".tiff", ".webp"}


def read_image(path: str | Path) -> Image:
    """Read a picture as a viewer would show it.

    A phone's rotation and colour profile are applied, and transparent parts become white. Deeper
    files are scaled to 8 bits by the range that they use.

    Parameters
    ----------
    path : str or Path
        A local file of at most 120 megapixels, such as a JPEG, PNG, HEIC, TIFF or WebP.

    Returns
    -------
    ndarray of uint8
        (H, W) if the file is grey, and RGB (H, W, 3) otherwise.

    Examples
    --------
    >>> from probvision.course import datasets
    >>> read_image(datasets.photo_path("astronaut")).shape
    (512, 512, 3)
    """
    return first_page(Path(path).expanduser(), MAX_PIXELS).shown()


def read_image_and_opacity(path: str | Path) -> tuple[Image, Image | None]:
    """Read a picture as `read_image` does, and also how opaque each of its pixels is.

    Parameters
    ----------
    path : str or Path
        A local picture file, which is decoded once.

    Returns
    -------
    image : ndarray of uint8
        What `read_image` returns.
    opacity : (H, W) ndarray of uint8, or None
        From 0, transparent, to 255, opaque. None if no pixel is at all transparent.
    """
    page = first_page(Path(path).expanduser(), MAX_PIXELS)
    return page.shown(), page.opacity()


def image_files(folder: str | Path) -> list[Path]:
    """List a folder's pictures, without hidden or other files.

    Parameters
    ----------
    folder : str or Path
        A folder with at least one picture. Its subfolders are not searched.

    Returns
    -------
    list of Path
        In the order of the numbers in their names: 2 before 10, and 0.25 before 0.5.
    """
    folder = Path(folder).expanduser()
    if not (files := files_in(folder, SUFFIXES)):
        raise ValueError(f"{folder} holds no pictures, such as .jpg or .png files")
    return files


def files_in(folder: Path, suffixes: set[str]) -> list[Path]:
    """List a folder's visible files of some kinds.

    Parameters
    ----------
    folder : Path
        Its subfolders are not searched.
    suffixes : set of str
        In lower case, with their dots.

    Returns
    -------
    list of Path
        In the order of `image_files`.
    """
    files = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in suffixes and not path.name.startswith(".") and path.is_file()
    ]
    whole = r"\d+"
    # A dash is a minus only in the likes of t_-1, and 2024.01.05 is not a decimal.
    decimal = r"(?:(?<![^_=])-)?(?:(?<!\d\.)\d+\.\d+(?!\.?\d)|\d+)"
    counts = {path: _name_parts(path, whole) for path in files}
    decimals = {path: _name_parts(path, decimal) for path in files}
    # If take1.1 and take1.10 are both there, the dot only separates two counts.
    ties = len(set(decimals.values())) < len(set(counts.values()))
    keys = counts if ties else decimals
    return sorted(files, key=lambda path: keys[path])


def _name_parts(path: Path, number: str) -> tuple[str | Decimal, ...]:
    """Split a name into words and numbers, which alternate, by the pattern of a number."""
    parts = re.split(f"({number})", path.stem.casefold())
    return tuple(Decimal(part) if place % 2 else part for place, part in enumerate(parts))
