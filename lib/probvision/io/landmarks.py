"""Reading landmark files, alone or with the pictures that they describe."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from probvision._support.arrays import Floats, Image
from probvision._support.columns import listed
from probvision.io import _landmark_formats as formats
from probvision.io._cells import MAX_BYTES, read_text
from probvision.io._landmark_formats import NoLandmarksError, Record
from probvision.io._landmark_tables import read_landmark_table
from probvision.io.images import SUFFIXES, files_in, read_image
from probvision.io.tables import naming

PARSERS = {
    ".pts": formats.parse_pts,
    ".tps": formats.parse_tps,
    ".asf": formats.parse_asf,
    ".fcsv": formats.parse_fcsv,
    ".json": formats.parse_markups,
}
TABLES = {".csv", ".tsv", ".xlsx"}
KINDS = ".pts, .tps, .asf, .fcsv, .mrk.json, .csv or .xlsx"
MAX_COORDINATE = 1e15
MAX_PICTURE_BYTES = 2 * 10**9
MOST_NAMED = 5  # specimens in one message

type Pictures = dict[str, list[Path]]  # by stem, in lower case


@dataclass(frozen=True, eq=False)
class Specimens:
    """Shapes with the same landmarks, and what their files say about them.

    Attributes
    ----------
    shapes : (I, N, 2 or 3) ndarray
        NaN where a point is missing.
    names : list of I str
        From a TPS file's ID or IMAGE, a table's column of names, or else the file's own name.
    groups : dict of (I,) ndarray of str
        A table's other columns that describe a whole specimen, such as its species, as text.
    notes : list of str
        A sentence for each thing in the files that was left out.
    """

    shapes: Floats
    names: list[str]
    groups: dict[str, NDArray[np.str_]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.shapes)

    def rows(self, chosen: ArrayLike) -> Self:
        """Pick some of the specimens, with their names and groups.

        Parameters
        ----------
        chosen : array_like
            An (I,) mask, or a list of specimens' numbers.

        Returns
        -------
        Specimens
        """
        numbers = np.arange(len(self))[np.asarray(chosen)]
        names = [self.names[number] for number in numbers]
        groups = {name: column[numbers] for name, column in self.groups.items()}
        return replace(self, shapes=self.shapes[numbers], names=names, groups=groups)


def read_landmarks(path: str | Path, *, scale: bool = True) -> Floats:
    """Read a landmark file, or a folder of them, as an array.

    Parameters
    ----------
    path, scale
        As for `read_specimens`, which also gives the specimens' names and groups.

    Returns
    -------
    (I, N, 2 or 3) ndarray
        N landmarks on each of I specimens, NaN where missing.
    """
    return read_specimens(path, scale=scale).shapes


def read_specimens(path: str | Path, *, scale: bool = True) -> Specimens:
    r"""Read a landmark file, or a folder of them, with the specimens' names and groups.

    - .pts counts pixels from 1, so 1 is subtracted.
    - TPS has y upwards, so y is negated, except in 3-D. -1 -1 is a missing point. The points of
      curves follow the landmarks, provided that every specimen has equally many.
    - .asf holds shares of a picture's width and height, so the picture must lie beside it.
    - 3D Slicer's .fcsv and .mrk.json are given in LPS coordinates, and in millimetres.
    - A table may hold one shape, a shape a row, or a point a row: see docs/landmarks.md.

    Parameters
    ----------
    path : str or Path
        A file or a folder, of up to 100 MB.
    scale : bool
        Whether to multiply by a TPS file's SCALE. If one specimen has it, all then need it.

    Returns
    -------
    Specimens

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "wings.csv")
    ...     _ = path.write_text("id,sex,x1,y1,x2,y2\nw1,f,0,0,5,1\nw2,m,0,1,6,1")
    ...     wings = read_specimens(path)
    >>> wings.names, wings.groups["sex"].tolist(), wings.shapes.shape
    (['w1', 'w2'], ['f', 'm'], (2, 2, 2))
    """
    records, notes = _find_shapes(Path(path).expanduser())
    names = _names(records)

    unscaled = [name for name, record in zip(names, records, strict=True) if not record.scale > 0]
    if 0 < len(unscaled) < len(records):
        lack = f"there is no SCALE for specimen {listed(unscaled, MOST_NAMED)}, but others have one"
        if scale:
            raise ValueError(f"{path}: {lack}; add it, or read all in pixels with scale=False")
        notes.append(f"All are in pixels: {lack}.")

    relative = any(record.frame == "relative" for record in records)
    pictures = _pictures(records[0].file.parent) if relative else {}
    shapes = np.array([_y_down(record, pictures) for record in records])
    if scale and not unscaled:
        shapes *= np.reshape([record.scale for record in records], (-1, 1, 1))

    columns = dict.fromkeys(column for record in records for column in record.groups)
    groups = {name: np.array([each.groups.get(name, "") for each in records]) for name in columns}
    return Specimens(shapes, names, groups, notes)


def read_annotated(folder: str | Path) -> tuple[list[Image], Floats]:
    """Read a folder's annotated pictures, and their landmarks in pixels.

    A file's only shape belongs to the picture of the same stem. Otherwise it names its picture,
    by IMAGE, ID or a table's column. TPS points are measured from the bottom row, without SCALE.

    Parameters
    ----------
    folder : str or Path
        Landmark files, and up to 2 GB of pixels. Pictures without landmarks are skipped.

    Returns
    -------
    images : list of I uint8 ndarray
    shapes : (I, N, 2) ndarray
        The (x, y) of each landmark in its picture, NaN where missing.
    """
    folder = Path(folder).expanduser()
    pictures = _pictures(folder)
    found, _ = _find_shapes(folder)
    if found[0].points.shape[1] != 2:
        raise ValueError(f"{found[0].file} holds 3-D points, which cannot lie on a picture")
    images = []
    shapes = []
    size = 0
    for each in found:
        image = read_image(_picture_of(each, pictures))
        size += image.nbytes
        if size > MAX_PICTURE_BYTES:
            raise ValueError(f"{folder} is over the limit of 2 GB of pixels; use fewer pictures")
        images.append(image)
        shapes.append(_in_pixels(each, image))
    return images, np.array(shapes)


def _find_shapes(path: Path) -> tuple[list[Record], list[str]]:
    """Find and check every shape in a file or folder, with notes on what was left out."""
    files = _landmark_files(path) if path.is_dir() else [path]
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB of landmarks")
    found = []
    skipped = []
    for file in files:
        try:
            records = _parse(file)
        except NoLandmarksError:
            if not path.is_dir():
                raise
            skipped.append(file.name)  # such as a table of labels
            continue
        for number, record in enumerate(records, 1):
            found.append(replace(record, file=file, number=number, alone=len(records) == 1))
    if not found:
        raise ValueError(f"{path} holds no {KINDS} files with landmarks")

    notes = _join_curves(found)
    if skipped:
        notes.append(f"Skipped, as no landmarks were found there: {listed(skipped, MOST_NAMED)}.")
    for each in found:
        _check(each, found[0])
        _match_labels(each, found[0])
    return found, notes


def _landmark_files(folder: Path) -> list[Path]:
    """List a folder's landmark files, without other JSON or the lock file of an open workbook."""
    return [
        file
        for file in files_in(folder, {*PARSERS, *TABLES})
        if not re.fullmatch(r"~\$.*|.*(?<!\.mrk)\.json", file.name.lower())
    ]


def _parse(file: Path) -> list[Record]:
    suffix = file.suffix.lower()
    if suffix in (*TABLES, ".txt"):
        return read_landmark_table(file)
    if suffix not in PARSERS:
        raise ValueError(f"{file} is not a landmark file; those end in {KINDS}")
    with naming(file):
        return PARSERS[suffix](read_text(file))


def _join_curves(found: list[Record]) -> list[str]:
    """Put curves' points after the landmarks if they correspond. Return a note if they do not."""
    lengths = [[len(curve) for curve in each.curves] for each in found]
    odd = next((index for index, own in enumerate(lengths) if own != lengths[0]), None)
    if odd is None:
        for each in found:
            each.points = np.vstack([each.points, *each.curves])
        return []
    names = _names(found)
    difference = (
        f"{names[0]!r} has curves of {lengths[0]} points, and {names[odd]!r} of {lengths[odd]}"
    )
    if not len(found[0].points):
        raise ValueError(f"{found[0].file}: {difference}; resample them to equally many")
    return [f"The curves are left out, because {difference}."]


def _check(found: Record, first: Record) -> None:
    """Refuse a shape that is empty, huge or unlike the first. Half a point becomes a gap."""
    points = found.points
    missing = np.isnan(points).any(axis=1)
    points[missing] = np.nan
    known = points[~missing]
    if len(known) < 2:
        raise ValueError(f"{found} has fewer than two known points")
    if np.abs(known).max() > MAX_COORDINATE or found.scale > MAX_COORDINATE:
        raise ValueError(f"{found} has a number over the limit of {MAX_COORDINATE:g}")
    if (known == known[0]).all():
        raise ValueError(f"{found} has no size: its points all coincide")
    if points.shape != first.points.shape:
        raise ValueError(
            f"{found} has {_size(points)}, but the first shape of {first.file.name} "
            f"has {_size(first.points)}; every shape needs the same landmarks"
        )


def _size(points: Floats) -> str:
    count, dimensions = points.shape
    return f"{count} points in {dimensions}-D"


def _match_labels(record: Record, first: Record) -> None:
    """Put named points in the first shape's order. Slicer's F-1, F-2, … are not names."""
    if record.labels == first.labels or formats.are_numbered(first.labels):
        return
    place = {label: index for index, label in enumerate(record.labels)}
    if len(place) == len(record.points) and set(place) == set(first.labels):
        record.points = record.points[[place[label] for label in first.labels]]


def _names(found: list[Record]) -> list[str]:
    """Name each specimen, with its file's name where the file does not give enough."""
    several_files = found[0].file != found[-1].file
    names = []
    for each in found:
        name = each.name
        stem = re.sub(r"(?i)\.mrk$", "", each.file.stem)
        if each.alone and (not name or name.isdigit()):
            names.append(stem)
        elif several_files and not each.alone:
            names.append(f"{stem}: {name or each.number}")
        else:
            names.append(name or f"shape {each.number}")
    return names


def _pictures(folder: Path) -> Pictures:
    pictures = defaultdict(list)
    for path in files_in(folder, SUFFIXES):
        pictures[path.stem.casefold()].append(path)
    return pictures


def _picture_of(found: Record, pictures: Pictures) -> Path:
    file = found.file
    # A stored name's folders were on someone else's computer, and its picture may be converted.
    stored = PureWindowsPath(found.picture)
    stems = [stored.name, stored.stem]
    if found.alone:
        stems.insert(0, file.stem)
    for stem in stems:
        match pictures.get(stem.casefold()):
            case [picture]:
                return picture
            case [first, second, *_]:
                raise ValueError(f"{file} may describe {first.name} or {second.name}; remove one")
    if not (found.alone or stored.name):
        raise ValueError(f"{file} holds several shapes, so each must name its picture")
    example = stored.name if stored.suffix else f"{stored.name or file.stem}.jpg"
    message = f"{file} needs its picture beside it, such as {example}"
    if found.frame == "relative":
        message += ", because it holds shares of that picture's size"
    raise ValueError(message)


def _y_down(record: Record, pictures: Pictures) -> Floats:
    if record.frame == "relative":
        return _in_pixels(record, read_image(_picture_of(record, pictures)))
    if record.frame == "y up":
        return record.points * [1, -1]
    return record.points


def _in_pixels(record: Record, image: Image) -> Floats:
    height, width = image.shape[:2]
    if record.frame == "relative":
        return record.points * [width, height]
    if record.frame == "y up":
        return record.points * [1, -1] + [0, height - 1]
    return record.points
