"""Notebook 13: reconstruct the stems in the reader's scene file."""

from pathlib import Path

import numpy as np

from probvision.course.display import explore
from probvision.course.display.sliders import Explorer
from probvision.course.own_data.results import announce, unused
from probvision.course.plots.curves import turning
from probvision.course.simulated import plants
from probvision.curves import ROOT, CurveTrees, Scene, read_scene, solve, write_swc


def open_scene(scene_file: Path | None, save_to: str | Path | None) -> Explorer:
    """Reconstruct a scene's stems, say how they join, and show them under a slider that turns them.

    Parameters
    ----------
    scene_file : Path, optional
        Cameras and tracings, labelled or not. By default, a small simulated plant is used.
    save_to : str or Path, optional
        An .swc file in which to write the reconstruction.

    Returns
    -------
    Explorer
    """
    if save_to and Path(save_to).expanduser().is_dir():
        raise ValueError(f"save_to must name an .swc file, but {save_to} is a folder")
    if scene_file is None:
        plant = plants.plant(3, rng=1)
        cameras = plants.cameras_around(plant, 3)
        trees = solve(cameras, plants.trace(plant, cameras), plants.PRIOR)
        _describe("A simulated plant", ["stalk", "first shoot", "second shoot"], trees)
    else:
        scene = read_scene(scene_file)
        trees = scene.solve()
        _describe(Path(scene_file).name, list(scene.labelled.names), trees)
        if scene.unlabelled:
            print(_about_clutter(scene))
        print(*about_prior(trees), sep="\n")
    if save_to:
        (saved,) = unused(Path(save_to))
        write_swc(saved, trees)
        announce(saved)

    curves = trees.reconstruct()
    return explore(lambda degrees: turning(curves, degrees), degrees=range(0, 360, 15))


def _describe(title: str, names: list[str], trees: CurveTrees) -> None:
    print(f"{title}: {len(names)} stems.")
    log_ratios = CurveTrees.independent(trees.stems, trees.prior).evidence().values()
    for name, link, log_ratio in zip(names, trees.links, log_ratios, strict=True):
        place = "a root" if link.parent == ROOT else f"on {names[link.parent]}"
        warning = " Check its labels, the cameras and the prior." if log_ratio < 0 else ""
        print(f"{name}: {place}, with {log_ratio:+.0f} nats against the null model.{warning}")


def _about_clutter(scene: Scene) -> str:
    total = sum(len(polylines) for polylines in scene.unlabelled)
    new_stems = scene.labelled.tracings[len(scene.tracings) :]
    matched = sum(polyline is not None for polylines in new_stems for polyline in polylines)
    return f"Of {total} unlabelled tracings, {total - matched} matched nothing and are left out."


def about_prior(trees: CurveTrees) -> list[str]:
    """Say what the prior assumed, and whether that fits where the roots were found.

    Parameters
    ----------
    trees : CurveTrees
        A solved scene.

    Returns
    -------
    list of str
        One or two sentences.
    """
    prior = trees.prior
    digits = 2 - round(np.log10(prior.offset) / 2)  # a hundredth of the roots' expected spread
    mean = ", ".join(f"{value:z.7g}" for value in np.round(prior.mean, digits))
    lines = [f"Prior: noise of {prior.noise**0.5:.1f} pixels, and roots that start near ({mean})."]
    distances = []
    for curve, link in zip(trees.reconstruct(2), trees.links, strict=True):
        if link.parent == ROOT:
            distances.append(np.linalg.norm(curve.points[0] - prior.mean))
    if min(distances) > 5 * prior.offset**0.5:
        lines.append('No root starts there. Correct "mean" and "offset", or leave them out.')
    return lines
