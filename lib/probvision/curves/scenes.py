"""Scenes: cameras and traced stems in any units, with a prior measured to suit, and their files."""

import json
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from probvision._support.arrays import Floats, as_floats
from probvision._support.files import replacing
from probvision._support.progress import with_progress
from probvision._support.saving import LARGEST
from probvision.curves.association import MOST_TRACINGS, as_unlabelled, association_steps
from probvision.curves.camera import Camera
from probvision.curves.learning import train
from probvision.curves.observing import View, as_views, observe, rough_curve
from probvision.curves.prior import VARIANCES, Prior
from probvision.curves.settings import SETTINGS
from probvision.curves.structure import MOST_STEMS, find_structure
from probvision.curves.trees import CurveTrees, Stem
from probvision.geometry.polylines import arc_lengths, resampled
from probvision.io.tables import naming, read_text

MOST_CAMERAS = 100
LEAST_SPAN = 10  # pixels, of the longest polyline; less suggests coordinates from 0 to 1
PRIOR_KEYS = [*VARIANCES, "mean"]


@dataclass(frozen=True, eq=False)
class Scene:
    """Cameras, and the stems that were traced in them, in any unit of length.

    Parameters
    ----------
    cameras : list of Camera
        From 2 to 100.
    tracings : list of lists of (n, 2) arrays
        For each of up to 300 stems, its pixels in each camera, or None where it is not seen.
    names : list of str, optional
        Of the stems. By default they are "0", "1" and so on.
    settings : dict, optional
        Whichever of the `Prior`'s values are known. The rest are measured.
    camera_names : list of str, optional
        Numbered by default, like the stems.
    unlabelled : list of lists of (n, 2) arrays, optional
        For each camera, tracings whose stems are unknown. With these, `tracings` may be empty.
    guesses : dict, optional
        Under a stem's name, an (N, 3) curve to start its fit from. They are not written to a file.
    """

    cameras: Sequence[Camera]
    tracings: Sequence[Sequence[Floats | None]]
    names: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    camera_names: Sequence[str] = ()
    unlabelled: Sequence[Sequence[Floats]] = ()
    guesses: Mapping[str, Floats] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _require_count("cameras", len(self.cameras), 2, MOST_CAMERAS)
        loose = as_unlabelled(self.cameras, self.unlabelled) if len(self.unlabelled) else {}
        _require_count("stems", len(self.tracings), 0 if loose else 1, MOST_STEMS)
        object.__setattr__(self, "unlabelled", self.unlabelled if loose else ())
        camera_names = _as_names(self.camera_names, len(self.cameras), "cameras")
        object.__setattr__(self, "camera_names", camera_names)
        object.__setattr__(self, "names", _as_names(self.names, len(self.tracings), "stems"))
        with naming("prior"):
            Prior(**self.settings)  # which checks them
        spans = [float(np.ptp(polyline, axis=0).max()) for polyline in loose.values()]
        span = max(spans + [self._span(name) for name in self.names])
        if span < LEAST_SPAN:
            raise ValueError(f"polylines must be in pixels, but the longest spans only {span:.2g}")

    @cached_property
    def views(self) -> dict[str, list[View]]:
        """Under each stem's name, the cameras that see it, with its polylines."""
        views = {}
        for name, polylines in zip(self.names, self.tracings, strict=True):
            with naming(f"stem {name!r}"):
                views[name] = as_views(self.cameras, polylines)
        return views

    @cached_property
    def labelled(self) -> Scene:
        """The scene with its unlabelled tracings grouped into stems by `associate`, less clutter.

        A new stem is named after its tracings, as in "front 2 + side 0", counting from 0.
        """
        if len(self.unlabelled) == 0:
            return self
        # Only a given smoothness is in the scene's units. Without one, the search measures its own.
        given = Prior(**self.settings) if "smoothness" in self.settings else None
        steps = association_steps(self.cameras, self.unlabelled, given)
        found = deque(with_progress(steps, None, "stem"), maxlen=1).pop()
        if not found.groups and not self.names:
            raise ValueError(
                "no tracings in different views show one curve; check the cameras, and that each "
                "stem is traced in two or more of them"
            )
        tracings = list(self.tracings)
        guesses = {}
        for group, curve in zip(found.groups, found.curves, strict=True):
            polylines: list[Floats | None] = [None] * len(group)
            parts = []
            for view, index in enumerate(group):
                if index is not None:
                    polylines[view] = self.unlabelled[view][index]
                    parts.append(f"{self.camera_names[view]} {index}")
            tracings.append(polylines)
            guesses[" + ".join(parts)] = curve
        names = [*self.names, *guesses]
        guesses.update(self.guesses)
        return replace(self, tracings=tracings, names=names, unlabelled=(), guesses=guesses)

    @cached_property
    def prior(self) -> Prior:
        """The `settings`, with the rest measured from the longest stems."""
        if len(self.unlabelled):
            return self.labelled.prior
        known = dict(self.settings)
        if "smoothness" in known:  # the two share the bending, so one is not measured alone
            known.setdefault("roughness", 0.0)
        if set(known) == set(PRIOR_KEYS):
            return Prior(**known)
        longest = sorted(self.names, key=self._span, reverse=True)[: SETTINGS.measured_stems]
        scaled = self._scaled_prior(longest)
        stems = [self._observe(name, replace(scaled, **known)) for name in longest]
        return replace(_widened(scaled, stems), **known)

    def solve(self) -> CurveTrees:
        """Find the 3-D trees, as `solve` does. An error names the stem that is refused.

        Any unlabelled tracings are grouped first.

        Returns
        -------
        CurveTrees
            With the stems in the order of `labelled.names`, which starts with `names`.
        """
        if len(self.unlabelled):
            return self.labelled.solve()
        names = with_progress(self.names, len(self.names), "stem")
        stems = [self._observe(name, self.prior) for name in names]
        return find_structure(stems, self.prior)

    def _span(self, name: str) -> float:
        return max(view.span for view in self.views[name])

    def _observe(self, name: str, prior: Prior) -> Stem:
        with naming(f"stem {name!r}"):
            return observe(self.views[name], prior, self.guesses.get(name))

    def _scaled_prior(self, names: list[str]) -> Prior:
        """Scale the default prior to the longest of these stems, and centre it on its lower end."""
        curves = dict(self.guesses)
        for name in [name for name in names if name not in curves]:
            with naming(f"stem {name!r}"):
                curves[name] = rough_curve(self.views[name])
        trunk = max(names, key=lambda name: _length_without_jitter(curves[name]))
        scale = _length_without_jitter(curves[trunk]) / SETTINGS.usual_trunk

        # Lower means further down the pictures, since any axis of the world may point upwards.
        ends = curves[trunk][[0, -1]]
        rows = sum(view.camera.project(ends)[:, 1] for view in self.views[trunk])
        usual = Prior()
        return Prior(
            smoothness=usual.smoothness / scale,
            offset=usual.offset * scale**2,
            mean=tuple(ends[np.argmax(rows)]),
        )


def _require_count(kind: str, count: int, least: int, most: int) -> None:
    if not least <= count <= most:
        raise ValueError(f"there must be from {least} to {most} {kind}, not {count}")


def _as_names(given: Sequence[str], count: int, kind: str) -> tuple[str, ...]:
    if len(given) == 0:
        return tuple(str(number) for number in range(count))
    names = tuple(str(name) for name in given)
    if not len(names) == len(set(names)) == count:
        raise ValueError(f"each of the {count} {kind} needs a name of its own")
    return names


def _length_without_jitter(curve: Floats) -> float:
    """Measure a rough curve in a few long steps, which skip its zigzags."""
    return float(arc_lengths(resampled(curve, 8))[-1])


def _widened(prior: Prior, stems: Sequence[Stem]) -> Prior:
    """Raise the noise and smoothness to what the stems show. A few clicks cannot lower them."""
    fits = []
    for stem in stems:
        # One stem is too little to prove that it is rough, so training starts by allowing it.
        guess = replace(prior, roughness=SETTINGS.first_roughness * stem.length)
        fits.append(train([CurveTrees.independent([stem], guess)]))
    # The median is not misled by one stem that was wrongly labelled.
    smoothness = float(np.median([fit.smoothness for fit in fits]))
    noise = float(np.median([fit.noise for fit in fits]))
    return replace(
        prior,
        smoothness=max(smoothness, prior.smoothness),
        noise=max(noise, prior.noise),
        roughness=float(np.median([fit.roughness for fit in fits])),
    )


def read_scene(path: str | Path) -> Scene:
    """Read a scene from a JSON file, as docs/curve-files.md describes.

    Parameters
    ----------
    path : str or Path
        It holds `{"cameras": {name: matrix}, "stems": {name: {camera: polyline}}, "prior": {…}}`.
        Tracings whose stems are unknown go under `"unlabelled": {camera: [polyline, …]}`.

    Returns
    -------
    Scene

    Raises
    ------
    ValueError
        Naming the file, and the camera or stem at fault.
    """
    path = Path(path).expanduser()
    with naming(path):
        return _parse_scene(read_text(path))


def write_scene(path: str | Path, scene: Scene) -> None:
    """Write the file that `read_scene` reads, with a line for each camera and each stem.

    Parameters
    ----------
    path : str or Path
        It is written whole or not at all.
    scene : Scene
        Only its `settings` are written, and not what was measured.
    """
    cameras = {}
    for name, camera in zip(scene.camera_names, scene.cameras, strict=True):
        cameras[name] = camera.matrix
    stems = {}
    for name, polylines in zip(scene.names, scene.tracings, strict=True):
        by_camera = zip(scene.camera_names, polylines, strict=True)
        stems[name] = {camera: line for camera, line in by_camera if line is not None}
    sections = [
        _section_text("cameras", cameras),
        _section_text("stems", stems),
        _section_text("prior", scene.settings),
    ]
    if len(scene.unlabelled):
        loose = dict(zip(scene.camera_names, scene.unlabelled, strict=True))
        sections.insert(2, _section_text("unlabelled", loose))
    with replacing(path) as scratch:
        scratch.write_text("{" + ",\n".join(sections) + "}\n", encoding="utf-8")


def _section_text(title: str, entries: Mapping[str, Any]) -> str:
    lines = []
    for key, value in entries.items():
        text = json.dumps(value, default=lambda numbers: np.asarray(numbers).tolist())
        lines.append(f"  {json.dumps(key)}: {text}")
    return f'"{title}": {{\n' + ",\n".join(lines) + "\n}"


def _parse_scene(text: str) -> Scene:
    try:
        # An object stays a tuple of pairs, because a dict would hide its repeated keys.
        top = json.loads(text, object_pairs_hook=tuple, parse_int=float)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON: {error}") from None
    sections = _entries(top, "section", known=["cameras", "stems", "unlabelled", "prior"])
    camera_entries = _entries(sections.get("cameras", ()), "camera")
    stem_entries = _entries(sections.get("stems", ()), "stem")
    _require_count("cameras", len(camera_entries), 2, MOST_CAMERAS)  # before the long work
    _require_count("stems", len(stem_entries), 0 if "unlabelled" in sections else 1, MOST_STEMS)
    camera_names = list(camera_entries)

    cameras = []
    for name, value in camera_entries.items():
        with naming(f"camera {name!r}"):
            cameras.append(_parse_camera(value))
    tracings = []
    for name, value in stem_entries.items():
        with naming(f"stem {name!r}"):
            lines = _entries(value, "camera", known=camera_names)
            tracings.append([_parse_polyline(lines.get(key), key) for key in camera_names])
    with naming("unlabelled"):
        unlabelled = _parse_unlabelled(sections.get("unlabelled", ()), camera_names)
    with naming("prior"):
        settings = _parse_settings(sections.get("prior", ()))
    return Scene(cameras, tracings, list(stem_entries), settings, camera_names, unlabelled)


def _parse_unlabelled(pairs: Any, camera_names: list[str]) -> list[list[Floats]]:
    """Return each camera's polylines. A camera that is left out, or null, has none."""
    entries = _entries(pairs, "camera", known=camera_names)
    unlabelled = []
    for camera in camera_names:
        values = [] if entries.get(camera) is None else entries[camera]
        if not isinstance(values, list) or len(values) > MOST_TRACINGS:
            raise ValueError(f"camera {camera!r} needs a list of up to {MOST_TRACINGS} polylines")
        polylines = []
        for index, value in enumerate(values):
            with naming(f"tracing {index}"):
                polyline = _parse_polyline(value, camera)
                if polyline is None or len(polyline) < 2:
                    raise ValueError(f"its polyline in camera {camera!r} needs two or more points")
            polylines.append(polyline)
        unlabelled.append(polylines)
    return unlabelled


def _parse_camera(value: Any) -> Camera:
    """Take a 3×4 matrix, or an object with OpenCV's K, R and t."""
    if not isinstance(value, tuple):
        return Camera(_numbers(value, "its matrix", (3, 4), "3 rows of 4 numbers"))
    parts = _entries(value, "part", known=["K", "R", "t"])
    if len(parts) < 3:
        raise ValueError(f"it needs K, R and t, but has only {list(parts)}")
    intrinsics = _numbers(parts["K"], "K", (3, 3), "3 rows of 3 numbers")
    if intrinsics[2, :2].any():
        raise ValueError("K's last row must be [0, 0, 1]; is it transposed?")
    rotation = as_floats(parts["R"], "R").squeeze()  # OpenCV gives vectors as columns
    if rotation.shape == (3,):
        rotation = Rotation.from_rotvec(_numbers(rotation, "R", (3,), "3 numbers")).as_matrix()
    rotation = _numbers(rotation, "R", (3, 3), "3 rows of 3 numbers, or a rotation vector")
    translation = _numbers(as_floats(parts["t"], "t").squeeze(), "t", (3,), "3 numbers")
    return Camera(intrinsics @ np.column_stack([rotation, translation]))


def _parse_polyline(value: Any, camera: str) -> Floats | None:
    if value is None or value == []:
        return None
    polyline = _numbers(value, f"its polyline in camera {camera!r}", (-1, 2), "a list of [x, y]")
    moved = np.diff(polyline, axis=0).any(axis=1)
    return polyline[np.append(True, moved)]  # a repeated click is no new measurement


def _parse_settings(pairs: Any) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, value in _entries(pairs, "setting", known=PRIOR_KEYS).items():
        if key == "mean":
            settings[key] = tuple(_numbers(value, key, (3,), "[X, Y, Z]").tolist())
        else:
            settings[key] = float(_numbers(value, key, (), "a number"))
    return settings


def _entries(pairs: Any, kind: str, known: list[str] | None = None) -> dict[str, Any]:
    """Return a JSON object as a dict, unless a key is repeated or unknown."""
    if not isinstance(pairs, tuple):
        raise ValueError(f'the {kind}s must be an object, {{"name": …}}')
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the {kind} {key!r} is given {count} times")
        if known is not None and key not in known:
            raise ValueError(f"the {kind} {key!r} is unknown; choose from {known}")
    return dict(pairs)


def _numbers(value: Any, name: str, shape: tuple[int, ...], form: str) -> Floats:
    """Check the numbers' size and `shape`, in which a first -1 is any length."""
    cells = np.array(value, dtype=object).ravel()
    if not all(isinstance(cell, float) for cell in cells):
        raise ValueError(f"{name} must be {form}, with no quotes, null or rows of other lengths")
    numbers = as_floats(value, name)
    if shape not in (numbers.shape, (-1, *numbers.shape[1:])):
        raise ValueError(f"{name} must be {form}, but its shape is {numbers.shape}")
    if (abs(numbers) >= LARGEST).any():
        raise ValueError(f"{name} has a number beyond ±{LARGEST:g}")
    return numbers
