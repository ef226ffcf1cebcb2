"""Skin segmentation of small and large photos."""

from functools import partial

from probvision.course import datasets
from probvision.image import resize
from probvision.skin import SkinModel
from tests.benchmarks.measure import alone


def posterior():
    model, photo = SkinModel.pretrained(), datasets.photo("hand")
    large = resize(photo, 4000, 3000)
    yield alone("Skin mask, 80×60", partial(model.segment, resize(photo, 80, 60)))
    yield alone("Skin mask, 640×480", partial(model.segment, photo))
    yield alone("Skin mask, 12 megapixels", partial(model.segment, large))
    yield alone("Skin mask, 12 megapixels of floats", partial(model.segment, large / 255))
    labelled = datasets.skin_photos().values()
    images = [item.image for item in labelled]
    masks = [item.skin for item in labelled]
    yield alone("Skin model, fitted to 3 photos", partial(SkinModel.fit, images, masks))
    yield alone("Skin model, fitted to 30 photos", partial(SkinModel.fit, 10 * images, 10 * masks))
