from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.transforms import IdentityTransform
from PIL import Image

from probvision.course.display import subplots
from probvision.course.display.figures import bundle, render
from probvision.course.mime import SUMMARY


def test_a_plot_is_a_small_png_on_white_with_its_alt_text():
    fig, ax = subplots(alt="A wave")
    ax.plot(np.sin(np.arange(50)))
    data, metadata = bundle(fig)
    picture = Image.open(BytesIO(b64decode(data["image/png"]))).convert("RGB")
    assert picture.getpixel((0, 0)) == (255, 255, 255)
    assert (0x00, 0x72, 0xB2) in {colour for _, colour in picture.getcolors()}
    assert len(data["image/png"]) < 50_000
    assert data["text/plain"] == metadata["image/png"]["alt"] == "A wave"


def test_a_photograph_is_a_jpeg():
    fig, ax = subplots(alt="")
    ax.imshow(np.eye(9))
    assert set(bundle(fig)[0]) == {"image/jpeg", "text/plain", SUMMARY}


def test_size_and_options_reach_matplotlib():
    fig, (left, right) = subplots(1, 2, alt="", size=(5, 2), sharex=True)
    left.set_xlim(3, 4)
    assert right.get_xlim() == (3, 4)
    assert render(fig).size == (600, 240)


@pytest.mark.parametrize("angle", [0, 90, 30, 200])
@pytest.mark.parametrize("words", ["Jiffy σ²,  gap", "    indented", r"$\frac{x_i}{\sqrt{2}}$"])
def test_remembered_text_has_matplotlib_s_pixels(words, angle):
    fig, ax = subplots(alt="", size=(4, 3))
    ax.axis("off")
    style = {"color": "C1", "alpha": 0.6, "size": 17, "style": "italic", "rotation_mode": "anchor"}
    fig.text(200, 130, words, transform=IdentityTransform(), rotation=angle, **style)
    plain = FigureCanvasAgg(fig)
    plain.draw()
    expected = np.asarray(plain.buffer_rgba(), int)[..., :3]
    assert expected.min() < 128
    for _ in range(2):
        np.testing.assert_allclose(render(fig), expected, atol=2)


def test_remembered_text_is_clipped_and_takes_a_new_colour():
    fig, ax = subplots(alt="", size=(4, 3))
    ax.axis("off")
    fig.set_layout_engine("none")
    text = ax.text(0.8, 0.5, "M" * 20, clip_on=True, color="red", size=30)
    assert (255, 0, 0) in {colour for _, colour in render(fig).getcolors()}
    text.set_color("blue")
    assert (0, 0, 255) in {colour for _, colour in render(fig).getcolors()}
    assert np.asarray(render(fig))[:, round(ax.bbox.x1) + 1 :].min() == 255
