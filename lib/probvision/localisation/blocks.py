"""A closer look at one pose: the photo is cut into blocks, and each is a separate witness.

One long road can make a whole photo correlate with the wrong street. A block is asked a harder
question: does it fit better *here* than a few metres away? A block of plain road cannot say.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from probvision._support.arrays import Floats, Image, Mask, Samples
from probvision.geometry.homography import fit_homography, project
from probvision.image import as_uint8, resize
from probvision.localisation._dense import Indices, Singles, slide_blocks
from probvision.localisation.describing import Pyramid, channels, resizing
from probvision.localisation.settings import DENSE


@dataclass(frozen=True, eq=False)
class Blocks:
    """A reduced photo's channels, cut into square blocks. Make one with `Blocks.of`.

    Parameters
    ----------
    channels : (H, W, 8) float32 array
        Of the reduced photo.
    to_photo : (3, 3) array
        From its samples to the photo's pixels.
    corners : (B, 2) array of int
        The top left sample (x, y) of each block.
    side : int
        Of a block, in samples.
    """

    channels: Singles
    to_photo: Floats
    corners: Indices
    side: int

    @classmethod
    def of(cls, photo: Image, diagonal: int = DENSE.fine_diagonal) -> Self:
        """Reduce a photo, describe it and cut it up.

        Parameters
        ----------
        photo : (H, W) or (H, W, 3) array
            Grey or colour. A long strip is stretched until it is three blocks wide.
        diagonal : int
            The length of the reduced photo's diagonal, in samples.

        Returns
        -------
        Blocks
        """
        photo = as_uint8(photo, "photo")
        size = np.array(photo.shape[1::-1])
        side = diagonal // DENSE.blocks_along_diagonal
        reduced = np.maximum(np.rint(size * diagonal / np.hypot(*size)).astype(int), 3 * side)
        described = channels(resize(photo, *reduced)).transpose(1, 2, 0)
        counts, spare = np.divmod(reduced, side)
        corners = side * np.argwhere(np.ones(counts)) + spare // 2
        return cls(np.ascontiguousarray(described), resizing(reduced, size), corners, side)

    @property
    def centres(self) -> Samples:
        """Each block's centre (x, y), in samples."""
        return self.corners + (self.side - 1) / 2

    def log_likelihoods(self, ground: Pyramid, homography: Floats, reach: int) -> Floats:
        """Slide each block about the place where a homography puts it.

        The log-likelihood of a shift is β times the mean product of the block's channels and the
        map's, up to a constant.

        Parameters
        ----------
        ground : Pyramid
            The map's picture.
        homography : (3, 3) array
            From the photo's pixels to the map's.
        reach : int
            The greatest shift each way, in samples.

        Returns
        -------
        (B, (2 reach + 1)²) array
            For the shifts in rows, from the top left.
        """
        size = self.channels.shape[1::-1]
        view = ground.view(homography @ self.to_photo, size, margin=reach)
        products = slide_blocks(self.channels, view, self.corners, self.side)
        return DENSE.sharpness / self.side**2 * products.reshape(len(products), -1).astype(float)

    def polish(self, ground: Pyramid, homography: Floats, reach: int) -> Floats:
        """Refit a homography to the blocks by EM, in which each block's true shift is hidden.

        The E-step multiplies each block's likelihood by a normal prior round the shift that the
        homography predicts. The M-step fits the homography to the posterior means, and trusts a
        sharp posterior more. The prior narrows from round to round.

        Parameters
        ----------
        ground : Pyramid
            The map's picture.
        homography : (3, 3) array
            From the photo's pixels to the map's.
        reach : int
            The greatest shift each way, in samples.

        Returns
        -------
        (3, 3) array
        """
        log_likelihoods = self.log_likelihoods(ground, homography, reach)
        shifts = _shifts(reach)
        squared_shifts = np.sum(shifts**2, axis=1)
        centres = self.centres
        correction: Floats = np.eye(3)
        for deviation in np.geomspace(reach, 1, DENSE.polishing_rounds):
            predicted = project(correction, centres) - centres
            log_priors = (predicted @ shifts.T - squared_shifts / 2) / deviation**2
            posteriors = softmax(log_likelihoods + log_priors, axis=1)
            means = posteriors @ shifts
            variances = posteriors @ squared_shifts - np.sum(means**2, axis=1)
            weights = 1 / (variances + DENSE.least_shift_variance)
            correction = fit_homography(centres, centres + means, weights)
        return homography @ self.to_photo @ correction @ np.linalg.inv(self.to_photo)

    def scores(self, ground: Pyramid, homography: Floats, offsets: ArrayLike = (0, 0)) -> Floats:
        """Weigh, for each block, "it lies where the homography says" against "it lies anywhere".

        With L a block's likelihood of each shift, the log-likelihood ratio is

            log(ε + (1 − ε) · Σ N(shift | 0, σ²I) L / mean L).

        σ allows for roofs that lean, and ε for ground that has changed.

        Parameters
        ----------
        ground : Pyramid
            The map's picture.
        homography : (3, 3) array
            From the photo's pixels to the map's.
        offsets : (2,) or (K, 2) array
            Move the whole photo by each of these first, in samples.

        Returns
        -------
        (B,) or (B, K) array
            In nats.
        """
        likelihoods = np.exp(self.log_likelihoods(ground, homography, DENSE.scoring_reach))
        likelihoods /= likelihoods.mean(axis=1, keepdims=True)
        misses = _shifts(DENSE.scoring_reach) - np.expand_dims(offsets, -2)
        in_place = softmax(-np.sum(misses**2, axis=-1) / (2 * DENSE.block_noise**2), axis=-1)
        return np.log(DENSE.changed + (1 - DENSE.changed) * likelihoods @ in_place.T)

    def pose_score(self, ground: Pyramid, homography: Floats) -> tuple[float, Mask]:
        """Add up the blocks' scores, less whatever they still score if the whole photo is slid.

        Blocks along one road all say the same thing, and say it as well a little further along.

        Parameters
        ----------
        ground : Pyramid
            The map's picture.
        homography : (3, 3) array
            From the photo's pixels to the map's.

        Returns
        -------
        score : float
            In nats.
        agreeing : (B,) array of bool
            Which blocks favour the pose.
        """
        angles = np.radians(np.arange(0, 360, DENSE.sliding_step))
        slides = DENSE.sliding_distance * np.column_stack([np.cos(angles), np.sin(angles)])
        scores = self.scores(ground, homography, np.vstack([[0, 0], slides]))
        in_place, *when_slid = scores.sum(axis=0).tolist()
        return in_place - max(0, *when_slid), scores[:, 0] > 0


def _shifts(reach: int) -> Floats:
    """List the shifts (x, y) of up to `reach` each way, in rows."""
    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    return np.column_stack([across.ravel(), down.ravel()])
