"""Notebook 15's strokes and saving, in the kernel."""

import numpy as np
import PIL.Image
import pytest

from probvision.course import datasets, own_data, pickers
from probvision.segmentation import grab_cut


def cut(photo, strokes, save_to):
    small = own_data.CloseUp(photo, (350, 150, 700, 500), strokes)
    small.save(grab_cut(small.image, small.box, small.strokes), save_to)


def choose(photo, strokes):
    pickers.choose(
        cut,
        photo=pickers.File(photo, "picture"),
        strokes=pickers.Strokes(strokes, on="photo"),
        save_to=pickers.SaveAs("toy", hint=""),
    )


def test_each_cut_out_is_saved_at_full_size_under_its_own_name(course):
    pixels = np.full((800, 1300, 3), 200, np.uint8)
    pixels[201:603, 407:700] = (200, 30, 30)
    pixels[201:603, 700:998] = (30, 30, 200)
    PIL.Image.fromarray(pixels).save("toy.png")
    choose("toy.png", "")
    choose("toy.png", " Background 850, 300 860,500;")
    assert np.array_equal(PIL.Image.open("toy.png"), pixels)
    for name, kept in [("toy-2.png", pixels[..., 1] == 30), ("toy-3.png", pixels[..., 2] == 30)]:
        assert ((np.array(PIL.Image.open(name))[..., 3] > 0) != kept).sum() < 20


@pytest.mark.parametrize("text", ["cat 1,2", "object 1", "object", "object nan,1", "object 452,9"])
def test_a_mistyped_stroke_is_named(text):
    with pytest.raises(pickers.DataError, match=r"^strokes "):
        choose(datasets.photo_path("cat"), text)
