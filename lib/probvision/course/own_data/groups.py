"""Notebook 07: compare the reader's groups of specimens, in size and in shape."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from probvision._support.arrays import Floats
from probvision._support.columns import folded, listed
from probvision._support.files import replacing
from probvision.course import plots
from probvision.course.display import Figure
from probvision.course.own_data.results import announce, unused
from probvision.geometry import procrustes
from probvision.io import Specimens, read_specimens
from probvision.io._cells import GAPS
from probvision.io.images import SUFFIXES as PICTURES
from probvision.io.tables import read_cells
from probvision.models import PCA
from probvision.shape import (
    GroupTest,
    centroid_size,
    pairwise_p_values,
    permutation_test,
    procrustes_distance,
)

type Labels = NDArray[np.str_]

MOST_GROUPS = 30
MOST_PAIRED = 7  # groups, which make 21 pairs
MOST_NAMED = 12  # in one sentence
SAVED_COMPONENTS = 3
SAME_SIZE = 1e-3  # sizes that differ by a smaller share differ only by a file's rounding


def open_specimens(landmarks: Path, group_table: Path | None) -> tuple[Specimens, bool]:
    """Read specimens at their true size, with every column that might put them into groups.

    Parameters
    ----------
    landmarks : Path
        A file or folder, as for `read_specimens`.
    group_table : Path or None
        A table with a row for each specimen, and its name in one column.

    Returns
    -------
    specimens : Specimens
        If no column makes groups, the parts of their names are offered as "name 1", "name 2", …
    sized : bool
        False if only some have a SCALE, so that their sizes cannot be compared.
    """
    sized = True
    specimens = read_specimens(landmarks, scale=False)
    try:
        specimens = read_specimens(landmarks)
    except ValueError:
        sized = False
    columns = specimens.groups
    if group_table:
        columns = _looked_up(specimens.names, group_table) | columns
    if not any(map(_makes_groups, columns.values())):
        columns = columns | _name_parts(specimens.names)
    return replace(specimens, groups=columns), sized


def _looked_up(names: list[str], path: Path) -> dict[str, Labels]:
    """Give a table's columns in the specimens' order, by the column that holds their names."""
    header, *rows = read_cells(path).to_numpy().tolist()
    keys = [_key(name) for name in names]
    cells = np.array(rows, dtype=str).reshape(-1, len(header))
    matches = [len(set(keys) & set(map(_key, column))) for column in cells.T]
    if not any(matches):
        raise ValueError(
            f"no column of {path.name} holds the specimens' names, which are {listed(names, 3)}"
        )
    naming = int(np.argmax(matches))
    row_of: dict[str, list[str]] = {}
    for row in rows:
        key = _key(row[naming])
        if key in keys and row_of.setdefault(key, row) != row:
            raise ValueError(f"{path.name} has two different rows for {row[naming]}; keep one")
    found = np.array([row_of.get(key, [""] * len(header)) for key in keys])
    return {name: found[:, place] for place, name in enumerate(header) if place != naming}


def _key(name: str) -> str:
    """Reduce a name to what two files would agree on: no case, and no picture's folder or type."""
    path = PureWindowsPath(folded(name))
    key = path.stem if path.suffix in PICTURES else folded(name)
    return key.removeprefix("shape ").lstrip("0") or key


def _name_parts(names: list[str]) -> dict[str, Labels]:
    """Split names such as gorilla_f_01 into columns, and keep the words that make groups."""
    words = [re.findall(r"[^\W\d_]+", _key(name)) for name in names]
    columns = {}
    for place in range(min(map(len, words))):
        column = np.array([each[place] for each in words])
        if _makes_groups(column):
            columns[f"name {place + 1}"] = column
    return columns


def _tidied(column: Labels) -> Labels:
    """Give "Male" and "male " the commoner spelling, and make "NA" and its like empty."""
    given = [cell for cell in column.tolist() if cell not in GAPS]
    spellings: dict[str, str] = {}
    for cell, _ in Counter(given).most_common():
        spellings.setdefault(folded(cell), cell)
    if len(spellings) == 1:  # only case tells them apart, as with the genotypes AA, Aa and aa
        return np.where(np.isin(column, given), column, "")
    return np.array(["" if cell in GAPS else spellings[folded(cell)] for cell in column.tolist()])


def _makes_groups(column: Labels) -> bool:
    labels = _tidied(column)
    given = labels[labels != ""]
    return 1 < len(set(given)) <= min(MOST_GROUPS, len(given) / 2)


def _chosen_labels(columns: dict[str, Labels], group: str) -> tuple[str, Labels]:
    """Return the title and the labels of the columns named, which are empty where any one is."""
    by_folded = {folded(name): name for name in columns}
    asked = [group] if folded(group) in by_folded else group.split(",")
    names = []
    for name in filter(None, map(folded, asked)):
        if name not in by_folded:
            known = listed(list(columns), MOST_NAMED) or "none; choose a group_table"
            raise ValueError(f"there is no column {name!r} to group by. The columns are: {known}")
        names.append(by_folded[name])
    if not names:
        raise ValueError(f"group must name a column, not {group!r}")
    parts = [_tidied(columns[name]) for name in names]
    for name, part in zip(names, parts, strict=True):
        pairs = zip(columns[name].tolist(), part.tolist(), strict=True)
        for written, label in sorted(set(pairs)):
            if label and written != label:
                print(f"In {name}, {written!r} is counted as {label!r}.")
    labels = [" ".join(row) if all(row) else "" for row in zip(*parts, strict=True)]
    return " and ".join(names), np.array(labels)


def compare_groups(
    specimens: Specimens, group: str = "", *, sized: bool = True, save_as: Path | None = None
) -> Figure | None:
    """Print and draw how groups differ in size and shape, and save each specimen's measurements.

    Parameters
    ----------
    specimens : Specimens
        Whole, and not yet aligned.
    group : str
        One of their columns, or several with commas between. "" is the first that makes groups.
    sized : bool
        Whether their sizes can be compared.
    save_as : Path, optional
        A CSV file. If it exists, the new one is numbered.

    Returns
    -------
    Figure or None
        None if there are no groups.
    """
    aligned = procrustes(specimens.shapes)
    sizes = centroid_size(specimens.shapes) if sized else None
    x = aligned.reshape(len(aligned), -1)
    scores = (x - x.mean(axis=0)) @ _principal_axes(x).T / np.sqrt(aligned.shape[1])
    if sizes is None:
        print("Sizes are left out until every specimen has a SCALE.")
    elif np.allclose(sizes, sizes[0], rtol=SAME_SIZE, atol=0):
        print("Sizes are left out: all are equal, as when landmarks are saved after aligning.")
        sizes = None

    figure = None
    choices = [name for name, column in specimens.groups.items() if _makes_groups(column)]
    group = str(group or "").strip()
    if group or choices:
        title, labels = _chosen_labels(specimens.groups, group or choices[0])
        print(f"\nGroups by {title}. You can group by: {listed(choices, MOST_NAMED) or 'nothing'}.")
        known = labels != ""
        if not known.all():
            unknown = specimens.rows(~known).names
            print(f"Not compared, for lack of a group: {listed(unknown, MOST_NAMED)}.")
        kinds = len(set(labels[known]))
        if not 1 < kinds <= MOST_GROUPS:
            raise ValueError(
                f"a comparison needs 2 to {MOST_GROUPS} groups, but {title} has {kinds}"
            )
        known_sizes = None if sizes is None else sizes[known]
        test = _print_comparison(aligned[known], known_sizes, labels[known])
        figure = plots.shapes.groups(
            aligned[known], labels[known], test, scores[known], known_sizes
        )
    else:
        print("To compare groups, add a column such as species, or choose a group_table.")

    if save_as:
        _save(save_as, specimens, aligned, sizes, scores)
    return figure


def _principal_axes(x: Floats) -> Floats:
    """Return the first few as rows, with rows of zeros where the shapes are too few."""
    axes = np.zeros((SAVED_COMPONENTS, x.shape[1]))
    found = PCA.fit(x, min(SAVED_COMPONENTS, len(x) - 1)).components
    axes[: len(found)] = found
    return axes


def _print_comparison(aligned: Floats, sizes: Floats | None, labels: Labels) -> GroupTest:
    test = permutation_test(aligned, labels)
    for name, count, mean in zip(test.names, test.counts, test.means, strict=True):
        members = labels == name
        line = f"  {name}: n = {count}"
        if count > 1:
            scatter = procrustes_distance(aligned[members], mean).mean()
            line += f", on average {scatter:.3f} from their mean shape"
        if sizes is not None:
            line += f", centroid size {sizes[members].mean():.4g}"
            if count > 1:
                line += f" (s.d. {sizes[members].std(ddof=1):.2g})"
        print(line)

    print(f"Permutation tests, with {len(test.shuffled):,} shuffles:")
    if sizes is not None:
        print(f"  Size: {_verdict(permutation_test(sizes, labels))}")
    print(f"  Shape: {_verdict(test)}")

    if len(test.names) > MOST_PAIRED:
        print(f"Pairs are listed for up to {MOST_PAIRED} groups; `pairwise_p_values` takes more.")
        return test
    corrected = ", with Holm's correction to p" if len(test.names) > 2 else ""
    print(f"Procrustes distance between the mean shapes{corrected}:")
    means = dict(zip(test.names.tolist(), test.means, strict=True))
    for (first, second), p_value in pairwise_p_values(aligned, labels).items():
        distance = procrustes_distance(means[first], means[second])
        chance = f", p = {p_value:.4f}" if corrected else ""
        print(f"  {first} to {second}: {distance:.3f}{chance}")
    return test


def _verdict(test: GroupTest) -> str:
    return f"R² = {test.explained:.2f}, F = {test.f_ratio:.1f}, p = {test.p_value:.4f}"


def _save(
    path: Path, specimens: Specimens, aligned: Floats, sizes: Floats | None, scores: Floats
) -> None:
    """Write a row a specimen, in a layout that `read_specimens` reads."""
    measured = {} if sizes is None else {"centroid_size": sizes}
    measured["distance_to_mean"] = procrustes_distance(aligned, aligned.mean(axis=0))
    for number, column in enumerate(scores.T, 1):
        measured[f"PC{number}"] = column
    _, landmarks, dimensions = aligned.shape
    for landmark, axis in np.ndindex(landmarks, dimensions):
        measured[f"{'xyz'[axis]}{landmark + 1}"] = aligned[:, landmark, axis] / np.sqrt(landmarks)

    described = {name: _tidied(column) for name, column in specimens.groups.items()}
    table = pd.DataFrame(described | measured, index=pd.Index(specimens.names, name="specimen"))
    (path,) = unused(path)
    with replacing(path) as scratch:
        table.to_csv(scratch, float_format="%.8g")
    announce(path)
