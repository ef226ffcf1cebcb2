"""Training a detector on the reader's pictures and boxes."""

import warnings
from pathlib import Path

from probvision.course import plots
from probvision.course.display import Figure, subplots
from probvision.course.own_data.results import announce, unused
from probvision.detection import Cascade
from probvision.io import read_boxed, read_image

# By a hash of the pictures and boxes, so that trying another picture does not train again.
_trained: dict[int, Cascade] = {}


def train_detector(
    folder: Path | None,
    box_file: Path | None,
    label: str | None,
    try_on: Path | None,
    save_to: str | None,
) -> Figure | None:
    """Fit a cascade, say how it fared, and show what it finds in one picture.

    Parameters
    ----------
    folder : Path or None
        A folder of pictures.
    box_file : Path or None
        Their boxes, as for `read_boxed`.
    label : str or None
        The kind of object, if the boxes are of several.
    try_on : Path or None
        The picture to search. By default, one of those trained on.
    save_to : str or None
        A file for the cascade.

    Returns
    -------
    Figure or None
        None until there are pictures and boxes.
    """
    if folder is None or box_file is None:
        print("To train a detector, choose a folder of pictures, and draw or choose their boxes.")
        return None
    images, truths = read_boxed(folder, box_file, label)
    image = read_image(try_on) if try_on else images[0]
    print(f"Boxes: {sum(map(len, truths))}. Pictures: {len(images)}.")
    key = hash((*(array.tobytes() for array in images), *(array.tobytes() for array in truths)))
    if key not in _trained:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # The report says it.
            _trained[key] = Cascade.fit(images, truths)
    cascade = _trained[key]
    print(cascade.report)
    if save_to:
        (path,) = unused(Path(str(save_to).removesuffix(".npz") + ".npz"))
        cascade.save(path)
        announce(path)

    found = cascade.detect(image)
    figure, ax = subplots(size=(7, 5), alt="A picture with a box round each object that was found")
    name = try_on.name if try_on else "a training picture"
    plots.picture(ax, image, f"{name}: {len(found)} found")
    plots.box(ax, found.boxes)
    return figure
