"""Curve trees: observed stems and their links, scored and reconstructed exactly, in linear time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from probvision._support.arrays import Floats, Mask, as_count, as_floats, set_fields
from probvision._support.saving import Saveable
from probvision.curves import _messages
from probvision.curves._messages import ONE, POSITION, SIZE, TANGENT
from probvision.curves.prior import ROOT, Link, Prior, children_of, parents_first, require_trees


@dataclass(frozen=True, eq=False)
class Stem(Saveable):
    """What the views say of one curve: a row for each traced pixel.

    If the curve is really at h, a pixel was missed by J(y − h). Index a stem with a slice or a
    mask to keep some of its rows.

    Parameters
    ----------
    u : (n,) array
        The distance along the curve from its first observed point.
    points : (n, 3) array
        y, a point on each pixel's ray, near the curve.
    jacobians : (n, 2, 3) array
        J, the derivative of the pixel with respect to that point.
    null : float
        The log marginal likelihood of its polylines as unrelated 2-D curves, in nats.
    """

    u: Floats
    points: Floats
    jacobians: Floats
    null: float = 0.0

    def __post_init__(self) -> None:
        u = as_floats(self.u, "u")
        points = as_floats(self.points, "points")
        jacobians = as_floats(self.jacobians, "jacobians")
        ranks_agree = u.ndim == 1 and jacobians.ndim == 3
        sizes_agree = points.shape == (u.size, 3) == jacobians.shape[::2]
        if not (u.size and ranks_agree and sizes_agree):
            raise ValueError(
                "u, points and jacobians need shapes (n,), (n, 3) and (n, 2, 3), "
                f"not {u.shape}, {points.shape} and {jacobians.shape}"
            )
        set_fields(self, u=u, points=points, jacobians=jacobians)

    def __getitem__(self, chosen: Mask | slice | NDArray[np.intp]) -> Self:
        return type(self)(self.u[chosen], self.points[chosen], self.jacobians[chosen], self.null)

    @property
    def length(self) -> float:
        """The largest u."""
        return float(self.u.max())

    def reversed(self) -> Self:
        """Count u from the other end.

        Returns
        -------
        Stem
        """
        return replace(self, u=self.length - self.u)

    def near(self, u: float, count: int) -> Self:
        """Keep only the observations nearest to a place along the curve.

        Parameters
        ----------
        u : float
            The place.
        count : int
            How many to keep.

        Returns
        -------
        Stem
        """
        nearest_first = np.argsort(abs(self.u - u), kind="stable")
        return self[np.sort(nearest_first[: as_count(count, "count")])]


@dataclass(frozen=True, eq=False)
class Curve:
    """One stem's posterior at some places along it.

    Attributes
    ----------
    u : (P,) array
        The places.
    points, tangents : (P, 3) arrays
        The mean position, and the derivative of its smooth part with respect to u.
    covariances : (P, 3, 3) array
        Of each position.
    """

    u: Floats
    points: Floats
    tangents: Floats
    covariances: Floats


class _Sweep(NamedTuple):
    """One stem's messages. Its nodes are its pixels, its joints and the places asked for."""

    at_start: Floats  # the message at t = 0
    at_nodes: Floats  # the message at each node, in order of t
    gaps: Floats  # to each node from the one before
    joint_nodes: dict[int, int]  # where each child leaves
    asked_nodes: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class CurveTrees(Saveable):
    """One or more trees of curves: what was seen of each stem, and where each is attached.

    Given a stem's position and tangent at one place, what lies further out is independent of what
    came before. So one pass of messages from the tips to the roots gives the marginal likelihood,
    and a second pass outwards gives the posterior. Both are exact.

    Parameters
    ----------
    stems : list of Stem
        The observations of each curve.
    links : list of Link
        One for each stem.
    prior : Prior
        The variances, and where a root is expected.

    Examples
    --------
    One view sees (X, Y) and the other (Z, Y):

    >>> a = [[1, 0, 0], [0, 1, 0]]
    >>> b = [[0, 0, 1], [0, 1, 0]]
    >>> parent = Stem([0, 1, 2], [[1, 0, 0], [0, 1, 2], [1, 2, 0]], [a, b, a])
    >>> child = Stem([0, 1], [[0, 1.5, 2], [3, 2, 0]], [b, a])
    >>> apart = CurveTrees.independent([parent, child], Prior(1, 1, 4, 0.25))
    >>> joined = apart.linked(1, Link(parent=0, branch=1, start=1))
    >>> round(apart.log_likelihood(), 2), round(joined.log_likelihood(), 2)
    (-18.14, -16.16)
    """

    stems: Sequence[Stem]
    links: Sequence[Link]
    prior: Prior

    def __post_init__(self) -> None:
        if not 0 < len(self.stems) == len(self.links):
            raise ValueError(
                f"{len(self.stems)} stems have {len(self.links)} links; give one or more of each"
            )
        require_trees(self.links)
        object.__setattr__(self, "stems", list(self.stems))
        object.__setattr__(self, "links", list(self.links))

    @classmethod
    def independent(cls, stems: Sequence[Stem], prior: Prior) -> Self:
        """Make every stem a root of its own.

        Parameters
        ----------
        stems : list of Stem
            The observations of each curve.
        prior : Prior
            The variances, and where a root is expected.

        Returns
        -------
        CurveTrees
        """
        return cls(stems, [Link()] * len(stems), prior)

    @property
    def parents(self) -> list[int]:
        """Each stem's parent, or `ROOT`."""
        return [link.parent for link in self.links]

    def linked(self, index: int, link: Link) -> Self:
        """Attach one stem differently.

        Parameters
        ----------
        index : int
            Which stem.
        link : Link
            Its new parent, branch and start.

        Returns
        -------
        CurveTrees
        """
        links = list(self.links)
        links[index] = link
        return replace(self, links=links)

    def reversed(self, index: int) -> Self:
        """Make one stem run the other way. Its children stay where they are.

        Parameters
        ----------
        index : int
            Which stem.

        Returns
        -------
        CurveTrees
        """
        stems = list(self.stems)
        stems[index] = stems[index].reversed()
        links = list(self.links)
        for child in children_of(self.parents)[index]:
            links[child] = replace(links[child], branch=stems[index].length - links[child].branch)
        return replace(self, stems=stems, links=links)

    def log_likelihood(self) -> float:
        """Return the log marginal likelihood: the pixels' density, with the curves integrated out.

        Returns
        -------
        float
            In nats.
        """
        return sum(self.tree_log_likelihoods().values())

    def tree_log_likelihoods(self) -> dict[int, float]:
        """Return each tree's own log marginal likelihood.

        This is the message that reaches its root, averaged over the first tangent and the offset.

        Returns
        -------
        dict
            In nats, under the index of each root.
        """
        sweeps = self._send_messages()
        offset = self.prior.offset * np.eye(3)
        log_likelihoods = {}
        for root in children_of(self.parents)[ROOT]:
            message = _messages.for_parent(sweeps[root].at_start, self.prior.rate)
            log_likelihoods[root] = float(_messages.log_average(message, np.zeros(3), offset))
        return log_likelihoods

    def evidence(self) -> dict[int, float]:
        """Return each tree's log-likelihood ratio against the null model of unrelated 2-D curves.

        A tree's null score is the sum of its stems'. A ratio below 0 suggests wrong labels.

        Returns
        -------
        dict
            In nats, under the index of each root.
        """
        ratios = self.tree_log_likelihoods()
        root_of: dict[int, int] = {}
        for index in parents_first(self.parents):
            parent = self.links[index].parent
            root_of[index] = index if parent == ROOT else root_of[parent]
            ratios[root_of[index]] -= self.stems[index].null
        return ratios

    def message(self, index: int) -> Floats:
        """Return the likelihood of a stem and its descendants, given its state at t = 0.

        Parameters
        ----------
        index : int
            Which stem.

        Returns
        -------
        (7, 7) array
            The A of exp(−½ zᵀAz), where z = (position − μ, tangent, 1).
        """
        return self._send_messages()[index].at_start

    def reconstruct(self, count: int = 50) -> list[Curve]:
        """Return each stem's posterior at even places, from its joint to its tip.

        Parameters
        ----------
        count : int
            The places on each stem.

        Returns
        -------
        list of Curve
        """
        count = as_count(count, "count")
        places = []
        for stem, link in zip(self.stems, self.links, strict=True):
            places.append(np.linspace(-link.start, stem.length, count))
        return self.posterior(places)

    def posterior(self, places: Sequence[ArrayLike]) -> list[Curve]:
        """Return each stem's posterior at chosen places, given the data of its whole tree.

        The messages bring each state the data from further out. Walking from the roots outwards
        brings it the rest.

        Parameters
        ----------
        places : list of arrays
            For each stem, the u of its places. A list may be empty.

        Returns
        -------
        list of Curve
        """
        asked = self._as_places(places)
        sweeps = self._send_messages(asked)
        prior = self.prior
        # The mean and covariance of the point that each stem grows from. Positions count from μ.
        joints: dict[int, tuple[Floats, Floats]] = {}
        for root in children_of(self.parents)[ROOT]:
            joints[root] = (np.zeros(3), np.zeros((3, 3)))
        curves = {}
        for index in parents_first(self.parents):
            sweep = sweeps[index]
            offset = prior.offset if self.links[index].parent == ROOT else 0.0
            mean, covariance = _messages.first_state(
                *joints[index], offset, prior.rate, sweep.at_start
            )
            means, covariances = _messages.follow(
                mean, covariance, sweep.at_nodes, sweep.gaps, prior.smoothness, prior.roughness
            )
            for child, node in sweep.joint_nodes.items():
                joints[child] = (means[node, POSITION], covariances[node, POSITION, POSITION])
            curves[index] = Curve(
                u=asked[index].copy(),
                points=means[sweep.asked_nodes, POSITION] + prior.mean,
                tangents=means[sweep.asked_nodes, TANGENT],
                covariances=covariances[sweep.asked_nodes, POSITION, POSITION],
            )
        return [curves[index] for index in range(len(curves))]

    def _as_places(self, places: Sequence[ArrayLike]) -> list[Floats]:
        if len(places) != len(self.stems) or any(np.ndim(u) != 1 for u in places):
            raise ValueError(f"places needs a list of u for each of the {len(self.stems)} stems")
        return [as_floats(u, "places") for u in places]

    def _send_messages(self, places: list[Floats] | None = None) -> dict[int, _Sweep]:
        """Sweep every stem, children before parents, with extra nodes at any `places`."""
        children = children_of(self.parents)
        sweeps: dict[int, _Sweep] = {}
        for index in reversed(parents_first(self.parents)):
            from_children = {}
            for child in children[index]:
                from_children[child] = _messages.for_parent(sweeps[child].at_start, self.prior.rate)
            asked = np.empty(0) if places is None else places[index]
            sweeps[index] = self._sweep(index, from_children, asked)
        return sweeps

    def _sweep(self, index: int, from_children: dict[int, Floats], asked: Floats) -> _Sweep:
        """Sort one stem's nodes by t, and pass a message along them from its tip to its start."""
        stem = self.stems[index]
        prior = self.prior
        branches = [self.links[child].branch for child in from_children]
        t = np.concatenate([stem.u, branches, asked]) + self.links[index].start
        if t.min() < 0:
            raise ValueError(f"stem {index} has a place before its start, where t < 0")
        order = np.argsort(t, kind="stable")
        gaps = t[order]
        gaps[1:] -= t[order[:-1]]
        nodes = np.empty_like(order)  # where each entry of t has gone
        nodes[order] = np.arange(len(t))
        first_asked = len(t) - len(asked)
        pixel_nodes = nodes[: len(stem.u)]
        branch_nodes = nodes[len(stem.u) : first_asked]
        asked_nodes = nodes[first_asked:]

        # A pixel's whitened residual, s(position − y), is a matrix times z.
        s = stem.jacobians / np.sqrt(prior.noise)
        measurements = s.shape[1]  # in each pixel
        residuals = np.zeros((len(t), measurements, SIZE))
        residuals[pixel_nodes, :, POSITION] = s
        residuals[pixel_nodes, :, ONE] = -np.matvec(s, stem.points - prior.mean)

        # A pixel also brings its normaliser, and a joint brings its child's message.
        messages = np.zeros((len(t), SIZE, SIZE))
        messages[pixel_nodes, ONE, ONE] = measurements * np.log(2 * np.pi * prior.noise)
        joint_nodes = dict(zip(from_children, branch_nodes.tolist(), strict=True))
        for child, node in joint_nodes.items():
            messages[node] = from_children[child]

        at_start = _messages.sweep(messages, residuals, gaps, prior.smoothness, prior.roughness)
        return _Sweep(at_start, messages, gaps, joint_nodes, asked_nodes)
