"""GrabCut beside OpenCV's, on a large photo, and after a stroke in notebook 15's form."""

from functools import partial
from pathlib import Path

import PIL.Image

from probvision.course import datasets, own_data, plots, subplots
from probvision.course.display.figures import bundle
from probvision.course.pickers.strokes import Stroke
from probvision.image import resize
from probvision.segmentation import grab_cut
from tests.benchmarks.course import scratch_folder
from tests.benchmarks.measure import alone, race
from tests.evaluation.segmentation import opencv

CUP = (65, 8, 425, 388)
LARGE_CUP = (433, 60, 2833, 2910)


def redraw(path):
    small = own_data.CloseUp(path, LARGE_CUP, [Stroke(-1, [(500, 200), (900, 250)], 48)])
    figure, ax = subplots(size=(5, 3.6), alt="")
    plots.cut_out(ax, small.image, grab_cut(small.image, small.box, small.strokes))
    return bundle(figure)


def speed():
    photo = datasets.photo("coffee")
    peers = {"OpenCV": partial(opencv, photo, CUP)}
    ours = partial(grab_cut, photo, CUP)
    yield race("GrabCut, 600×400", ours, peers, lambda mask, other: (mask != other).mean())
    large = resize(photo, 4000, 3000)
    yield alone("GrabCut, 12 megapixels", partial(grab_cut, large, LARGE_CUP))
    with scratch_folder():
        PIL.Image.fromarray(large).save("cup.jpg")
        yield alone("Redraw after a stroke, 12 megapixels", partial(redraw, Path("cup.jpg")))
