"""From boxes round faces to their landmarks, for notebooks 7 and 11."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from probvision._support.arrays import Image
from probvision.course import datasets, plots
from probvision.shape import ActiveShapeModel


def outline_faces(ax: Axes, image: Image, boxes: ArrayLike) -> str:
    """Fit the shipped face model in each box, and draw the fits whose score shows a face.

    Parameters
    ----------
    ax : Axes
        A panel that shows the picture.
    image : (H, W) or (H, W, 3) array
        The picture.
    boxes : (B, 4) array
        (x, y, width, height) in pixels, from a detector or drawn by hand. There may be none.

    Returns
    -------
    str
        A sentence that says what was found.
    """
    model = ActiveShapeModel.pretrained()
    matches = [model.match(image, model.start(box)) for box in np.reshape(boxes, (-1, 4))]
    if not matches:
        return "No face was detected."
    faces = [match.shape for match in matches if match.found]
    best = max(match.score for match in matches)
    if not faces:
        return f"This is not a face, or the search missed it: the best score is {best:.1f}."

    plots.shapes.shape(ax, faces, datasets.FACE_OUTLINES, "C6", linewidth=1)
    if len(matches) == 1:
        return f"A face, whose landmarks have a fit score of {best:.1f}."
    return f"The landmarks of a face were found in {len(faces)} of {len(matches)} boxes."
