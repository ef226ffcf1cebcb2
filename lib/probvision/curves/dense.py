"""The marginal likelihood and the posterior as the formulas state them, in cubic time.

`CurveTrees` gives the same answers in linear time. Here y stacks the observed points, K is their
prior covariance, and s is block diagonal, with Jᵢ/σn for each pixel. The whitened residual
r = s(y − μ) is then normal, with mean zero and covariance B = I + sKsᵀ.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from probvision._support.arrays import Floats, as_floats
from probvision.curves.prior import ROOT, Link, Prior, parents_first, require_trees
from probvision.curves.trees import Stem

MOST_POINTS = 6000  # B then takes over a gigabyte


def covariance(links: Sequence[Link], prior: Prior, places: Sequence[ArrayLike]) -> Floats:
    """Return the prior covariance of one coordinate between places on branching stems.

    Two points share the offset if they are on one tree. They also share each stem that is on both
    of their paths from the root, as far as each follows it.

    Parameters
    ----------
    links : list of Link
        One for each stem.
    prior : Prior
        The variances, and where a root is expected.
    places : list of arrays
        For each stem, the u of its places. There may be 6,000 in all.

    Returns
    -------
    (P, P) array
        Between all the places, stem after stem.

    Examples
    --------
    A point on a root, and one on a child that leaves it there:

    >>> prior = Prior(smoothness=3, rate=1, offset=10)
    >>> covariance([Link(), Link(0, branch=1)], prior, [[1], [2]]).tolist()
    [[12.0, 12.0], [12.0, 24.0]]
    """
    require_trees(links)
    if len(places) != len(links):
        raise ValueError(f"places needs a list of u for each of the {len(links)} stems")
    by_stem = [as_floats(u, "places") for u in places]
    u = np.concatenate(by_stem)
    if len(u) > MOST_POINTS:
        raise ValueError(
            f"the dense formulas are limited to {MOST_POINTS:,} points; use CurveTrees"
        )

    # Walk every point back to its root, and add what it shares with the others on each stem.
    on_stem = np.repeat(np.arange(len(links)), [len(own) for own in by_stem])
    total = np.zeros((len(u), len(u)))
    for index in reversed(parents_first([link.parent for link in links])):
        link = links[index]
        here = np.flatnonzero(on_stem == index)
        t = u[here] + link.start
        shared = prior.kernel(t, t)
        if link.parent == ROOT:
            shared += prior.offset
        total[np.ix_(here, here)] += shared
        on_stem[here] = link.parent
        u[here] = link.branch
    return total


def log_likelihood(stems: Sequence[Stem], links: Sequence[Link], prior: Prior) -> float:
    """Return the log marginal likelihood of n pixels, −½ rᵀB⁻¹r − ½ log|B| − n log(2πσn²).

    Parameters
    ----------
    stems : list of Stem
        The observations of each curve.
    links : list of Link
        One for each stem.
    prior : Prior
        The variances, and where a root is expected.

    Returns
    -------
    float
        In nats.
    """
    k = covariance(links, prior, [stem.u for stem in stems])
    s, r = _whitened(stems, prior)
    cholesky = _cholesky_of_b(s, k)
    quadratic = r @ linalg.cho_solve((cholesky, True), r, check_finite=False)
    log_determinant = 2 * np.log(cholesky.diagonal()).sum()
    log_normaliser = len(r) / 2 * np.log(2 * np.pi * prior.noise)
    return float(-quadratic / 2 - log_determinant / 2 - log_normaliser)


def posterior(
    stems: Sequence[Stem], links: Sequence[Link], prior: Prior, places: Sequence[ArrayLike]
) -> tuple[Floats, Floats]:
    """Return the joint posterior of new places, by conditioning on r.

    If their prior covariance is K₊₊, and K₊ with the observed points, their posterior has the mean
    μ + K₊sᵀB⁻¹r and the covariance K₊₊ − K₊sᵀB⁻¹sK₊ᵀ.

    Parameters
    ----------
    stems : list of Stem
        The observations of each curve.
    links : list of Link
        One for each stem.
    prior : Prior
        The variances, and where a root is expected.
    places : list of arrays
        For each stem, the u of its new places.

    Returns
    -------
    mean : (P, 3) array
    covariance : (3P, 3P) array
    """
    all_places = []
    observed = []
    for stem, new_places in zip(stems, places, strict=True):
        u = np.append(stem.u, new_places)
        all_places.append(u)
        observed.append(np.arange(len(u)) < len(stem.u))
    seen = np.concatenate(observed)
    k = covariance(links, prior, all_places)

    s, r = _whitened(stems, prior)
    cholesky = _cholesky_of_b(s, k[seen][:, seen])
    cross = np.einsum("pn,nia->pani", k[~seen][:, seen], s).reshape(-1, len(r))  # K₊sᵀ
    gain = linalg.cho_solve((cholesky, True), cross.T).T
    mean = prior.mean + (gain @ r).reshape(-1, 3)
    prior_covariance = np.kron(k[~seen][:, ~seen], np.eye(3))
    return mean, prior_covariance - gain @ cross.T


def _whitened(stems: Sequence[Stem], prior: Prior) -> tuple[Floats, Floats]:
    """Return the (n, 2, 3) blocks of s, and r."""
    s = np.concatenate([stem.jacobians for stem in stems]) / np.sqrt(prior.noise)
    y = np.concatenate([stem.points for stem in stems])
    return s, np.matvec(s, y - prior.mean).ravel()


def _cholesky_of_b(s: Floats, k: Floats) -> Floats:
    """Return the lower Cholesky factor of B. Block (i, j) of sKsᵀ is kᵢⱼ sᵢsⱼᵀ."""
    pixels, rows, _ = s.shape
    stacked = s.reshape(-1, 3)
    blocks = (stacked @ stacked.T).reshape(pixels, rows, pixels, rows)
    blocks *= k[:, None, :, None]
    b = blocks.reshape(pixels * rows, pixels * rows)
    b[np.diag_indices_from(b)] += 1
    # B is symmetric, and its transpose has the layout that LAPACK can overwrite with no copy.
    return linalg.cholesky(b.T, lower=True, overwrite_a=True, check_finite=False)
