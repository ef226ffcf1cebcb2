"""A cascade or a table of tiles, edited at random, either works or is refused by name."""

import re

import numpy as np
import PIL.Image
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from probvision.detection import Cascade
from probvision.localisation import read_tiles

PICTURE = np.random.default_rng(0).integers(0, 256, (40, 48), dtype=np.uint8)
TILES = "file,north,west,south,east\na.png,36.004,-115.006,36,-115\na.png,36,-115,35.996,-114.994\n"
CASCADE = """<?xml version="1.0" encoding="utf-8"?><opencv_storage><cascade>
<featureType>HAAR</featureType><height>8</height><width>10</width>
<stages><_><stageThreshold>0.5</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 0 0.1</internalNodes><leafValues>-1 1</leafValues></_>
<_><internalNodes>0 -1 1 -0.1</internalNodes><leafValues>-1 1</leafValues></_>
</weakClassifiers></_></stages><features>
<_><rects><_>0 0 10 8 -1</_><_>0 4 10 4 2</_></rects><tilted>0</tilted></_>
<_><rects><_>1 1 6 3 -1</_><_>3 1 2 3 3</_></rects></_>
</features></cascade></opencv_storage>"""
NUMBERS = ["0", "-1", "3", "0.5", "85", "180", "99999", "1e18", "1e99", "1e999", "1e-320", "nan"]
PIECES = st.sampled_from(["", "1 1", "1 1 1 1 1</_><_>1", *NUMBERS, *',;\n"/\0']) | st.text()
EDITS = st.lists(st.tuples(st.integers(0, 999), PIECES), min_size=1, max_size=3)

pytestmark = pytest.mark.filterwarnings("error")


def complaint(path, text, edits, use):
    """Replace some of the words between the tags, use the file, and return any refusal."""
    for place, piece in edits:
        words = [word for word in re.finditer(r"</?\w+>|[\w.-]+", text) if word[0][0] != "<"]
        start, end = words[place % len(words)].span()
        text = text[:start] + piece + text[end:]
    path.write_text(text, encoding="utf-8")
    try:
        assert np.isfinite(use(path)).all()
    except ValueError as error:
        return str(error)
    return None


@settings(max_examples=300)
@given(EDITS)
@example([])
def test_an_edited_cascade(tmp_path_factory, edits):
    path = tmp_path_factory.getbasetemp() / "fuzz.xml"
    said = complaint(path, CASCADE, edits, lambda p: Cascade.from_opencv(p).detect(PICTURE).boxes)
    assert said is None or (edits and path.name in said)


@settings(max_examples=300)
@given(EDITS)
@example([])
def test_an_edited_table_of_tiles(tmp_path_factory, edits):
    path = tmp_path_factory.getbasetemp() / "tiles.csv"
    PIL.Image.fromarray(PICTURE).save(path.with_name("a.png"))
    said = complaint(path, TILES, edits, lambda p: [tile.pixel_metres for tile in read_tiles(p)])
    assert said is None or (edits and path.name in said)
