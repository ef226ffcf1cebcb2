"""Readers for the public sets that only the evaluations use: see docs/public-sets.md."""

import re
from pathlib import Path

import numpy as np

from probvision._support.arrays import Floats, Image
from probvision.command.training.public_sets import find_set
from probvision.image import to_grey, to_rgb
from probvision.io import image_files, read_image
from probvision.localisation import Tile, read_tiles


def imm_hands(data: Path) -> tuple[list[Image], Floats]:
    """Return the IMM hands in RGB and their (hands, 56, 2) landmarks."""
    labels = find_set(data, "imm-hands/shapes.txt")
    columns, files = np.loadtxt(labels, ndmin=2), image_files(labels.parent)
    if columns.shape != (112, len(files)):
        raise ValueError(f"{labels} needs a column of 112 numbers for each of {len(files)} hands")
    # Both x and y are in units of the pictures' height.
    return [to_rgb(read_image(file)) for file in files], 600 * columns.reshape(2, 56, -1).T


def vot_names(data: Path) -> list[str]:
    """Return the names of the VOT clips supplied."""
    names = sorted(path.parent.name for path in find_set(data, "vot").glob("*/groundtruth.txt"))
    if not names:
        raise ValueError(f"{data / 'vot'} has no clips; docs/public-sets.md gives the layout")
    return names


def vot(data: Path, name: str) -> tuple[list[Image], Floats]:
    """Return a VOT clip's RGB frames and their (frames, 4) boxes, as x, y, width and height.

    A label of four corners becomes its bounding box. Frames without a label are NaN.
    """
    labels = find_set(data, f"vot/{name}/groundtruth.txt")
    boxes, files = np.loadtxt(labels, delimiter=",", ndmin=2), image_files(labels.parent)
    if len(boxes) != len(files) or boxes[0].size not in (4, 8):
        raise ValueError(f"{labels} needs a line of 4 or 8 numbers for each of {len(files)} frames")
    if boxes[0].size == 8:
        corners = boxes.reshape(-1, 4, 2)
        boxes = np.hstack([corners.min(axis=1), np.ptp(corners, axis=1)])
    return [to_rgb(read_image(file)) for file in files], boxes


def grabcut(data: Path) -> list[tuple[Image, Image, Image]]:
    """Return each GrabCut photo, mask and strokes: 1 is object, -1 background, 0 neither."""

    def labels(folder: str, photo: Path) -> Image:
        levels = to_grey(read_image(find_set(data, f"grabcut/{folder}/{photo.stem}.png")))
        return np.select([levels == 255, levels == 0], [1, -1])

    files = sorted(image_files(find_set(data, "grabcut/images")))
    return [
        (to_rgb(read_image(file)), labels("masks", file), labels("scribbles", file))
        for file in files
    ]


def wildnav(data: Path) -> list[Tile]:
    """Return WildNav's four adjoining map tiles."""
    return read_tiles(find_set(data, "wildnav/map.csv"), mercator=True)


def drone(data: Path) -> tuple[list[Path], Floats, list[Tile]]:
    """Return the drone's photos in order, their GPS (latitude, longitude), and their map."""
    table = find_set(data, "drone/gps.csv")
    rows = np.loadtxt(table, str, delimiter=",", skiprows=1, ndmin=2)
    files = [table.parent / "photos" / name for name in rows[:, 0]]
    return files, rows[:, 1:].astype(float), read_tiles(table.parent / "map.csv")


def mit_cmu(data: Path) -> list[tuple[Image, Floats]]:
    """Return each MIT+CMU photo with its (faces, 3, 2) eyes and mouth centres."""
    lines = find_set(data, "mit-cmu/ground_truth.txt").read_text().splitlines()
    rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    photos = []
    for folder in sorted(path for path in (data / "mit-cmu").iterdir() if path.is_dir()):
        for file in image_files(folder):
            points = np.array([row[1:] for row in rows if row[0] == file.name], dtype=float)
            photos.append((to_grey(read_image(file)), points.reshape(-1, 6, 2)[:, [0, 1, 4]]))
    return photos


def uiuc_cars(data: Path) -> tuple[Image, Image, list[tuple[Image, Floats]]]:
    """Return the 100×40 cars and non-cars, and each test photo with its cars' top-left (x, y)."""
    files = image_files(find_set(data, "uiuc-cars/TrainImages"))
    crops = np.array([read_image(file) for file in files])
    is_car = np.array([file.name.startswith("pos") for file in files])
    lines = find_set(data, "uiuc-cars/trueLocations.txt").read_text().strip().splitlines()
    photos = []
    for number, *places in (re.findall(r"-?\d+", line) for line in lines):
        photo = read_image(find_set(data, f"uiuc-cars/TestImages/test-{number}.pgm"))
        photos.append((photo, np.array(places, dtype=float).reshape(-1, 2)[:, ::-1]))
    return crops[is_car], crops[~is_car], photos


def oxford(data: Path) -> list[tuple[str, Image, Image, Floats]]:
    """Return each Oxford pair's name, its two pictures, and the homography between them."""
    pairs: list[tuple[str, Image, Image, Floats]] = []
    for truth in sorted(find_set(data, "oxford").glob("*/H1to?p")):
        first, other = (read_image(truth.with_name(f"img{n}.png")) for n in (1, truth.name[4]))
        pairs.append((f"{truth.parent.name} {truth.name[4]}", first, other, np.loadtxt(truth)))
    return pairs
