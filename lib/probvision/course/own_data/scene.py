"""Notebook 13: reconstruct the stems in the reader's scene file."""

from pathlib import Path

import numpy as np

from probvision.course.display import Figure, subplots
from probvision.course.plots.curve_plots import bands, frame, stem_evidence
from probvision.course.simulated import plants
from probvision.curves import (
    ROOT,
    read_scene,
    solve,
    write_swc,
)


def own_scene(path: str | Path | None, save_to: str | Path | None) -> Figure:
    """Solve a scene file, or else a small simulated plant, and show it from two sides."""
    if path is None:
        plant = plants.plant(3, rng=1)
        cameras = plants.cameras_around(plant, 3)
        trees = solve(cameras, plants.trace(plant, cameras), plants.PRIOR)
        title, names = "A simulated plant", ["stalk", "first shoot", "second shoot"]
    else:
        scene = read_scene(path)
        trees = solve(scene.cameras, scene.tracings, scene.prior)
        title, names = Path(path).name, list(scene.names)
    print(f"{title}: {len(names)} stems.")
    for name, link, evidence in zip(names, trees.links, stem_evidence(trees), strict=True):
        place = "a root" if link.parent == ROOT else f"on {names[link.parent]}"
        warning = " Check its labels, the cameras and the prior." * (evidence < 0)
        print(f"{name}: {place}, with {evidence:+.0f} nats against the null model.{warning}")
    if save_to:
        Path(save_to).parent.mkdir(parents=True, exist_ok=True)
        write_swc(save_to, trees)
    figure, axes = subplots(1, 2, alt="The reconstructed stems from two sides")
    curves = trees.reconstruct()
    points = np.vstack([curve.points for curve in curves])
    low, high = points.min(axis=0), points.max(axis=0)
    for ax, degrees in zip(axes, (0, 90), strict=True):
        bands(ax, curves, degrees)
        frame(ax, (low + high) / 2, 0.55 * (high - low).max(), degrees)
        ax.set(xlabel="−X" if degrees else "Y", ylabel="Z")
    return figure
