"""Notebook 14: group and reconstruct the reader's unlabelled tracings."""

from pathlib import Path
from tempfile import TemporaryDirectory

from probvision.course.display.sliders import Explorer
from probvision.course.own_data.scene import open_scene
from probvision.course.simulated import plants, unlabelled
from probvision.curves import Scene, write_scene


def open_tangle(scene_file: Path | None, save_to: str | Path | None) -> Explorer:
    """Open a scene as `open_scene` does, but with unlabelled tracings as the example.

    Parameters
    ----------
    scene_file : Path, optional
        Cameras and tracings. By default, a small simulated plant among clutter is used.
    save_to : str or Path, optional
        An .swc file in which to write the reconstruction.

    Returns
    -------
    Explorer
    """
    if scene_file is not None:
        return open_scene(scene_file, save_to)
    traced = unlabelled.scene(plants.plant(3, rng=1), views=3, missing=0, clutter=1)
    settings = {"smoothness": plants.PRIOR.smoothness, "noise": plants.PRIOR.noise}
    names = ["left", "middle", "right"]
    example = Scene(
        traced.cameras, [], settings=settings, camera_names=names, unlabelled=traced.polylines
    )
    with TemporaryDirectory() as folder:
        path = Path(folder, "simulated.json")
        write_scene(path, example)
        return open_scene(path, save_to)
