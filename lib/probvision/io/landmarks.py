"""Reading landmark files, alone or with the pictures that they describe."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np

from probvision.arrays import Floats, Image
from probvision.io.images import SUFFIXES, files_in, read_image
from probvision.io.landmark_formats import Record, parse_asf, parse_pts, parse_tps
from probvision.io.landmark_tables import NoCoordinatesError, parse_csv
from probvision.io.text import MAX_BYTES, parse_file

PARSERS = {".pts": parse_pts, ".tps": parse_tps, ".asf": parse_asf}
TABLES = {".csv", ".tsv"}
MAX_COORDINATE = 1e15
MAX_PICTURE_BYTES = 2 * 10**9

Pictures = dict[str, list[Path]]  # by stem, in lower case


def read_landmarks(path: str | Path) -> Floats:
    """Read a .pts, TPS, .asf or CSV file, or a folder of them, as (shapes, N, 2 or 3).

    Missing points are NaN. The limit is 100 MB of text. docs/library.md lists the CSV layouts.

    - .pts counts pixels from 1, so 1 is subtracted.
    - TPS has y upwards, so y is negated, except in 3-D. If every specimen has a SCALE, it is
      applied; otherwise none is, so that all share one unit. -1 -1 is a missing point, and the
      points of curves follow the landmarks.
    - .asf holds shares of a picture's width and height, so the picture must lie beside it.
    """
    path = Path(path).expanduser()
    found = _records(path)
    scaled = all(record.scale > 0 for _, record in found)
    relative = any(record.frame == "relative" for _, record in found)
    pictures = _pictures(found[0][0].parent) if relative else {}
    shapes = []
    for file, record in found:
        points = record.points
        if record.frame == "relative":
            points = _in_pixels(record, read_image(_picture_of(file, record, pictures)))
        elif record.frame == "y up":
            points = points * [1, -1]
        shapes.append(points * record.scale if scaled else points)
    return np.array(shapes)


def read_annotated(folder: str | Path) -> tuple[list[Image], Floats]:
    """Read a folder's annotated pictures, and their (pictures, N, 2) landmarks in pixels.

    A file's only shape belongs to the picture of the same stem; otherwise it names its picture.
    Other pictures are skipped. TPS points are measured from the bottom row, and SCALE is unused.
    The limit is 2 GB of decoded pictures.
    """
    folder = Path(folder).expanduser()
    pictures, found = _pictures(folder), _records(folder)
    if found[0][1].points.shape[1] != 2:
        raise ValueError(f"{found[0][0]} holds 3-D points, which cannot lie on a picture")
    images, shapes, size = [], [], 0
    for file, record in found:
        images.append(read_image(_picture_of(file, record, pictures)))
        shapes.append(_in_pixels(record, images[-1]))
        size += images[-1].nbytes
        if size > MAX_PICTURE_BYTES:
            raise ValueError(f"{folder} is over the limit of 2 GB of pixels; use fewer pictures")
    return images, np.array(shapes)


def _records(path: Path) -> list[tuple[Path, Record]]:
    """Every shape in a file or folder, checked, with the file that it came from."""
    files = files_in(path, {*PARSERS, *TABLES}) if path.is_dir() else [path]
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB of landmarks")
    found: list[tuple[Path, Record]] = []
    for file in files:
        # A folder may also hold a table of labels.
        with suppress(*[NoCoordinatesError] if path.is_dir() else []):
            records = _parse(file)
            for number, record in enumerate(records, 1):
                name = record.name or record.picture
                where = f"{file}, shape {number}" + (f" ({name!r})" if name else "")
                found.append((file, replace(_checked(record, where), alone=len(records) == 1)))
                first_file, first = found[0]
                if record.points.shape != first.points.shape:
                    raise ValueError(
                        f"{where} has {_size(record)}, but the first shape of {first_file.name} "
                        f"has {_size(first)}; every shape needs the same landmarks"
                    )
    if not found:
        raise ValueError(f"{path} holds no .pts, .tps or .asf files, nor .csv files with x and y")
    return found


def _parse(file: Path) -> list[Record]:
    suffix = file.suffix.lower()
    if suffix in PARSERS:  # only names and comments can be in another encoding
        return parse_file(file, PARSERS[suffix], errors="replace")
    if suffix in (*TABLES, ".txt"):
        return parse_file(file, parse_csv)
    raise ValueError(f"{file} is not a landmark file; those end in .pts, .tps, .asf or .csv")


def _checked(record: Record, where: str) -> Record:
    missing = np.isnan(record.points).any(axis=1)
    known = record.points[~missing]
    if len(known) < 2:
        raise ValueError(f"{where} has fewer than two known points")
    if np.abs(known).max() > MAX_COORDINATE or record.scale > MAX_COORDINATE:
        raise ValueError(f"{where} has a number over the limit of {MAX_COORDINATE:g}")
    if (known == known[0]).all():
        raise ValueError(f"{where} has no size: its points all coincide")
    return replace(record, points=np.where(np.c_[missing], np.nan, record.points))


def _size(record: Record) -> str:
    return "{} points in {}-D".format(*record.points.shape)


def _pictures(folder: Path) -> Pictures:
    pictures = defaultdict(list)
    for path in files_in(folder, SUFFIXES):
        pictures[path.stem.casefold()].append(path)
    return pictures


def _picture_of(file: Path, record: Record, pictures: Pictures) -> Path:
    # Only the stem of a stored name is used: its folders were on someone else's computer.
    named = [record.picture, PureWindowsPath(record.picture).stem]
    for stem in [file.stem, *named] if record.alone else named:
        match pictures.get(stem.casefold()):
            case [picture]:
                return picture
            case [first, second, *_]:
                raise ValueError(f"{file} may describe {first.name} or {second.name}; remove one")
    if not (record.alone or record.picture):
        raise ValueError(f"{file} holds several shapes, so each must name its picture")
    raise ValueError(
        f"{file} needs its picture beside it, such as {record.picture or file.stem + '.jpg'}"
        + (", because it holds shares of that picture's size" if record.frame == "relative" else "")
    )


def _in_pixels(record: Record, image: Image) -> Floats:
    height, width = image.shape[:2]
    if record.frame == "y up":
        return record.points * [1, -1] + [0, height - 1]
    return record.points * [width, height] if record.frame == "relative" else record.points
