"""Five real neurons of a fruit fly, as skeletons for simulated cameras to trace."""

from probvision.course.datasets import DATA
from probvision.curves import Prior, Skeleton, read_swc

VOXELS = 125  # of 8 nm, in a micrometre

# From `train` on the first two neurons, traced in four views with 1 pixel of noise.
PRIOR = Prior(smoothness=0.015, rate=0.24, offset=21.0, noise=1.0, roughness=0.078)


def neurons() -> list[Skeleton]:
    """Return each neuron's 8 longest stems, in micrometres, with its root at the origin.

    Returns
    -------
    list of Skeleton
        Five. Each is about 200 across, like a simulated plant in millimetres.
    """
    skeletons = []
    for path in sorted((DATA / "neurons").glob("*.swc")):
        tree = read_swc(path)
        root = tree.curves[0][0]
        curves = [(curve - root) / VOXELS for curve in tree.curves]
        skeletons.append(Skeleton(curves, tree.parents))
    return skeletons
