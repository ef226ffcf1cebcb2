"""Training the skin model that comes with the course, from the public sets."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from probvision._support.arrays import Floats, Image
from probvision.command.training import skin_sets
from probvision.course import datasets
from probvision.image import resize, resize_map
from probvision.skin import SkinModel, auto_expose, expose
from probvision.skin.examples import Example
from probvision.skin.model import PRETRAINED

PRIOR = 0.45  # the photos are one fifth skin; a higher prior finds more of the rarer tones
COMPONENTS = 10  # of each mixture

# How many training photos of each kind are drawn.
PEOPLE = 400
PEOPLE_WITH_HEADS = 250
PORTRAITS = 50
FACES = 150
SCENES = 150
SCENES_WITH_HEADS = 220
TINTED_SCENES = 150
TINTED_SCENES_WITH_HEADS = 150

MOST_HEADS = 3  # pasted on one photo
HEAD_HEIGHTS = (0.1, 0.5)  # as shares of the photo's shorter side
HEAD_MARGINS = (0.6, 0.1, 0.2)  # above, below and beside a face's skin, as shares of its size
RETONED = 0.3  # the share of pasted heads that take another person's skin colour
LEAST_SATURATION = 0.3  # the share of its own colour that a tinted scene may keep
DECOYS = 0.6  # the share of collages that also get a patch of a scene, tinted like skin
DECOY_VIVIDNESS = (1, 2.5)  # the power to which that tint is raised
DECOY_SIZES = (0.3, 0.8)  # as shares of the photo's shorter side
HEAD_TINT = 0.15  # the standard deviation of a pasted head's own lamp, in stops a channel
GAMMA = 2.2  # light is about a level to this power

CREDIT = (
    "Pratheepan (Tan, Chan, Yogarajah and Condell), LFPW (Belhumeur et al.; points by Sagonas "
    "et al.), the London Set (DeBruine and Jones), skin colours from UCI (Bhatt and Dhall) and "
    "kat-lego's patches, GrabCut's backgrounds (Rother, Kolmogorov and Blake) and the bundled "
    "scenes"
)


@dataclass(frozen=True)
class SkinSets:
    """Everything that the shipped model learns from.

    Parameters
    ----------
    people, portraits, faces, scenes : lists of Example
        Pratheepan, London, the first half of LFPW, and photos in which no skin is marked.
    tones : (I, 3) array
        RGB levels of skin.
    """

    people: list[Example]
    portraits: list[Example]
    faces: list[Example]
    scenes: list[Example]
    tones: Floats

    @classmethod
    def read(cls, data: Path) -> Self:
        """Read the sets.

        Parameters
        ----------
        data : Path
            The folder of public sets.

        Returns
        -------
        SkinSets
        """
        people = skin_sets.pratheepan(data)
        portraits, _ = skin_sets.london(data)
        scenes = [skin_sets.without_skin(scene) for scene in datasets.scenes()]
        scenes += skin_sets.backgrounds(data)
        return cls(people, portraits, skin_sets.lfpw(data, half=0), scenes, skin_sets.tones(data))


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
    path = out or PRETRAINED
    fit_skin(SkinSets.read(data)).save(path)
    return path


def fit_skin(sets: SkinSets) -> SkinModel:
    """Fit the mixtures to real photos, and the context to those and to collages.

    Collages part people from their backgrounds, which the network would otherwise learn by heart.
    Scenes that are tinted like skin stand in for wood and sand, of which the sets have little.

    Parameters
    ----------
    sets : SkinSets
        The training data.

    Returns
    -------
    SkinModel
    """
    rng = np.random.default_rng(0)
    portraits = _take(sets.portraits, PORTRAITS)
    faces = _take(_rare_tones_first(sets.faces), FACES)
    images, masks, known = zip(*sets.people * 3, *portraits, *faces, *sets.scenes, strict=True)
    model = SkinModel.fit(images, masks, known=known, k=COMPONENTS, rng=rng)

    tinted = _take(sets.scenes, TINTED_SCENES + TINTED_SCENES_WITH_HEADS)
    tinted = [_tinted(scene, _any_tone(sets, rng), rng) for scene in tinted]
    photos = [*_take(sets.people, PEOPLE), *portraits, *faces, *_take(sets.scenes, SCENES)]
    photos += tinted[:TINTED_SCENES]
    backdrops = _take(sets.people, PEOPLE_WITH_HEADS) + _take(sets.scenes, SCENES_WITH_HEADS)
    backdrops += tinted[TINTED_SCENES:]
    photos += [_collage(backdrop, sets, rng) for backdrop in backdrops]
    images, masks, known = zip(*photos, strict=True)
    model = model.fit_context(images, masks, known=known, views=len(photos), rng=rng)
    return replace(model, prior=PRIOR, trained_on=CREDIT)


def _take(photos: list[Example], count: int) -> list[Example]:
    """Return the first `count` photos, going round again if there are too few."""
    return [photos[index % len(photos)] for index in range(count)]


def _rare_tones_first(faces: list[Example]) -> list[Example]:
    """Sort faces by how far their skin's brightness is from the median."""
    brightness = np.array([face.image[face.skin].mean() for face in faces])
    return [faces[index] for index in np.argsort(-abs(brightness - np.median(brightness)))]


def _any_tone(sets: SkinSets, rng: np.random.Generator) -> Floats:
    """Draw one RGB colour of skin."""
    return sets.tones[rng.integers(len(sets.tones)), :]


def _recoloured(image: Image, colour: Floats, new_colour: Floats) -> Image:
    """Change the lamp so that one RGB colour becomes another."""
    return expose(image, GAMMA * np.log2((new_colour + 1) / (colour + 1)))


def _tinted(scene: Example, tone: Floats, rng: np.random.Generator) -> Example:
    """Fade a scene's colours, and make their mean a skin tone."""
    grey = scene.image.mean(axis=2, keepdims=True)
    faded = grey + rng.uniform(LEAST_SATURATION, 1) * (scene.image - grey)
    return scene._replace(image=_recoloured(faded.astype(np.uint8), faded.mean(axis=(0, 1)), tone))


def _collage(backdrop: Example, sets: SkinSets, rng: np.random.Generator) -> Example:
    """Paste a few heads, cut out as ovals, on a copy of a photo."""
    collage = Example(auto_expose(backdrop.image), backdrop.skin.copy(), backdrop.known.copy())
    if rng.random() < DECOYS:
        tone = _any_tone(sets, rng)
        vivid = tone.max() * (tone / tone.max()) ** rng.uniform(*DECOY_VIVIDNESS)
        decoy = _tinted(sets.scenes[rng.integers(len(sets.scenes))], vivid, rng)
        _paste(decoy, collage, DECOY_SIZES, rng)
    for index in rng.integers(len(sets.faces), size=rng.integers(MOST_HEADS) + 1):
        head = _head(sets.faces[index])
        image = expose(head.image, rng.normal(0, HEAD_TINT, 3))
        if rng.random() < RETONED:
            image = _recoloured(image, image[head.skin].mean(axis=0), _any_tone(sets, rng))
        _paste(head._replace(image=image), collage, HEAD_HEIGHTS, rng)
    return collage


def _paste(
    piece: Example, collage: Example, sizes: tuple[float, float], rng: np.random.Generator
) -> None:
    """Paste the oval inside a picture anywhere on a collage, with its labels."""
    size = np.array(collage.skin.shape)
    longest = size.min() * np.exp(rng.uniform(*np.log(sizes)))
    height, width = (round(longest * side / max(piece.skin.shape)) for side in piece.skin.shape)
    top, left = rng.integers(size - (height, width))
    window = np.s_[top : top + height, left : left + width]
    oval = np.hypot(np.linspace(-1, 1, height)[:, None], np.linspace(-1, 1, width)) < 1
    collage.image[window][oval] = resize(piece.image, width, height)[oval]
    collage.skin[window][oval] = resize_map(piece.skin, width, height)[oval] > 0.5
    collage.known[window][oval] = resize_map(piece.known, width, height)[oval] > 0.5


def _head(face: Example) -> Example:
    """Crop a photo of one face to its head."""
    rows, columns = np.nonzero(face.skin)
    above, below, beside = HEAD_MARGINS
    top = max(0, round(rows.min() - above * np.ptp(rows)))
    bottom = round(rows.max() + below * np.ptp(rows))
    left = max(0, round(columns.min() - beside * np.ptp(columns)))
    right = round(columns.max() + beside * np.ptp(columns))
    window = np.s_[top:bottom, left:right]
    return Example(auto_expose(face.image)[window], face.skin[window], face.known[window])
