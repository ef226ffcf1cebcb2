"""The correlation filter: a linear filter that gives a peak on its target, and 0 beside it.

It is fitted by ridge regression to every cyclic shift of some windows of C channels. The Fourier
transform turns filtering into a product, so each frequency is a small problem of its own. With x
the C coefficients of a window there, and y that of the peak that we want, the filter is

    w = (Σ x̄xᵀ + λI)⁻¹ Σ x̄y,

and its response to a new window z is wᵀz. Spectra are those of `scipy.fft.rfft2`, of shape (U, V).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from probvision._support.arrays import Floats

type Spectrum = NDArray[np.complex128]

LEAST_RIDGE = 1e-9  # so that blank windows give a filter of zeros


def peak_spectrum(side: int, width: float, offsets: ArrayLike = (0, 0)) -> Spectrum:
    """Return the spectrum of the response that we want: a Gaussian bump of height 1.

    Parameters
    ----------
    side : int
        Of the square window, in cells.
    width : float
        The bump's standard deviation, in cells.
    offsets : (..., 2) array
        The bump's (x, y) from the middle cell, which is number `side // 2`.

    Returns
    -------
    (..., U, V) complex array
    """
    cells = np.arange(side) - side // 2
    bumps = np.exp(-0.5 * ((cells - np.asarray(offsets)[..., None]) / width) ** 2)
    across = bumps[..., 0, None, :]
    down = bumps[..., 1, :, None]
    return fft.rfft2(down * across)


@dataclass(frozen=True, eq=False)
class NormalEquations:
    """The two sums that fix a correlation filter. Leading axes hold separate filters.

    Parameters
    ----------
    power : (..., U, V, C, C) array
        Σ x̄xᵀ at each frequency; or (..., U, V, 1, 1), if all channels share one number.
    match : (..., C, U, V) array
        Σ x̄y.

    Examples
    --------
    >>> window = np.random.default_rng(0).normal(size=(3, 8, 8))
    >>> equations = NormalEquations.of_window(fft.rfft2(window), peak_spectrum(8, 0.7))
    >>> moved = np.roll(window, 2, axis=2)
    >>> response = respond(equations.solve(0.01), fft.rfft2(moved))
    >>> divmod(int(response.argmax()), 8)
    (4, 6)
    """

    power: Spectrum | Floats
    match: Spectrum

    @classmethod
    def of_windows(cls, spectra: Spectrum, peaks: Spectrum) -> Self:
        """Sum over several windows.

        Parameters
        ----------
        spectra : (I, ..., C, U, V) array
            Those of I windows.
        peaks : (I, ..., U, V) array
            The response wanted from each window.

        Returns
        -------
        NormalEquations
        """
        x = np.moveaxis(spectra, (-3, 0), (-2, -1)).copy()  # (..., U, V, C, I)
        y = np.moveaxis(peaks, 0, -1)[..., None]  # (..., U, V, I, 1)
        conjugate = x.conj()
        match = (conjugate @ y)[..., 0]
        return cls(conjugate @ x.mT, np.moveaxis(match, -1, -3))

    @classmethod
    def of_window(cls, spectrum: Spectrum, peak: Spectrum) -> Self:
        """Take one window, which needs no matrix: (x̄xᵀ + λI)⁻¹x̄ = x̄ / (|x|² + λ).

        Parameters
        ----------
        spectrum : (C, U, V) array
            That of the window.
        peak : (U, V) array
            The response wanted from it.

        Returns
        -------
        NormalEquations
        """
        conjugate = spectrum.conj()
        power = (conjugate * spectrum).real.sum(axis=0)
        return cls(power[..., None, None], conjugate * peak)

    def __add__(self, other: Self) -> Self:
        """Pool the windows of both."""
        return type(self)(self.power + other.power, self.match + other.match)

    def towards(self, other: Self, rate: float) -> Self:
        """Take one step of a running mean, which slowly forgets old windows.

        Parameters
        ----------
        other : NormalEquations
            Those of the newest window.
        rate : float
            The share of each sum that `other` replaces.

        Returns
        -------
        NormalEquations
        """
        power = self.power + rate * (other.power - self.power)
        match = self.match + rate * (other.match - self.match)
        return type(self)(power, match)

    def solve(self, ridge: float) -> Spectrum:
        """Return the filter, w = (power + λI)⁻¹ match.

        Parameters
        ----------
        ridge : float
            λ, as a share of the mean power, so that the windows' contrast does not matter.

        Returns
        -------
        (..., C, U, V) complex array
            The filter's spectrum.
        """
        diagonal = np.einsum("...cc->...c", self.power).real
        penalty = ridge * diagonal.mean(axis=(-3, -2, -1), keepdims=True) + LEAST_RIDGE
        size = diagonal.shape[-1]
        if size == 1:
            gain = 1 / (diagonal + penalty)
            return self.match * gain[..., None, :, :, 0]
        matrices = self.power + penalty[..., None] * np.eye(size)
        columns = np.moveaxis(self.match, -3, -1)[..., None]
        weights = np.linalg.solve(matrices, columns).astype(np.complex128, copy=False)
        return np.moveaxis(weights[..., 0], -1, -3)


def respond(filters: Spectrum, spectra: Spectrum) -> Floats:
    """Run filters over every cyclic shift of square windows.

    Parameters
    ----------
    filters, spectra : (..., C, U, V) arrays
        The spectra of the filters and of the windows. Leading axes broadcast.

    Returns
    -------
    (..., U, U) array
        About 1 where the target is, and about 0 elsewhere.
    """
    side = spectra.shape[-2]
    return fft.irfft2((filters * spectra).sum(axis=-3), (side, side))
