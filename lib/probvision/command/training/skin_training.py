"""Training the skin model that comes with the course, from the public sets."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from probvision._support.arrays import Image, Mask
from probvision.command.training import public_sets
from probvision.image import log_opponent
from probvision.skin import SkinModel
from probvision.skin.model import PRETRAINED

PRIOR = 0.25  # the photos are one fifth skin; a little more finds more of the rarer tones
COMPONENTS = 12  # of each mixture

# Which faces to add, as ranks from the darkest and from the least red.
DARKEST = slice(0, 8)
PALEST = slice(5, 41, 6)


def train_skin(data: Path, out: Path | None = None) -> Path:
    """Train the model that `SkinModel.pretrained` returns, and save it.

    Parameters
    ----------
    data : Path
        The folder of public sets.
    out : Path, optional
        Where to save the model. By default, over the one that comes with the course.

    Returns
    -------
    Path
        The file written.
    """
    photos, masks = public_sets.pratheepan(data)
    faces, cheeks = faces_of_rare_tones(data)
    credit = (
        f"{len(photos)} Pratheepan photos (Tan, Chan, Yogarajah and Condell) and "
        f"{len(faces)} LFPW faces (Belhumeur et al.; points by Sagonas et al.)"
    )
    model = replace(fit_skin(photos, masks, faces, cheeks), trained_on=credit)
    path = out or PRETRAINED
    model.save(path)
    return path


def fit_skin(
    photos: list[Image], masks: list[Mask], faces: list[Image], cheeks: list[Mask]
) -> SkinModel:
    """Fit to fully labelled photos, and to faces where only the marked skin is known.

    Parameters
    ----------
    photos, masks : lists of (H, W, 3) and (H, W) arrays
        Photos, and masks of all their skin.
    faces, cheeks : lists of (H, W, 3) and (H, W) arrays
        More photos, and masks of some of their skin.

    Returns
    -------
    SkinModel
    """
    everywhere = [np.ones_like(mask) for mask in masks]
    model = SkinModel.fit(photos + faces, masks + cheeks, known=everywhere + cheeks, k=COMPONENTS)
    return replace(model, prior=PRIOR)


def faces_of_rare_tones(data: Path) -> tuple[list[Image], list[Mask]]:
    """Pick some of the darkest and the palest faces in LFPW's first half: Pratheepan has few.

    Parameters
    ----------
    data : Path
        The folder of public sets.

    Returns
    -------
    faces, cheeks : lists of (H, W, 3) and (H, W) arrays
        The photos, and masks of the lower part of each face.
    """
    faces, cheeks = public_sets.lfpw_skin(data, half=0)
    colours = [face[cheek].mean(axis=0) for face, cheek in zip(faces, cheeks, strict=True)]
    brightness, redness, _ = log_opponent(colours).T
    chosen = [*np.argsort(brightness)[DARKEST], *np.argsort(redness)[PALEST]]
    return [faces[i] for i in chosen], [cheeks[i] for i in chosen]
