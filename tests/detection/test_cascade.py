from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from probvision.course import datasets
from probvision.detection import Cascade, Level
from probvision.detection.cascade import PRETRAINED
from probvision.image import to_grey

OPENCV = Path(cv2.data.haarcascades)
ASTRONAUT = to_grey(datasets.photo("astronaut"))[:300, 60:470]


@pytest.mark.parametrize("name", ["frontalface_default", "frontalface_alt", "eye"])
def test_opencv_s_cascades_give_opencv_s_windows(name):
    path = OPENCV / f"haarcascade_{name}.xml"
    cascade, peer = Cascade.from_opencv(path), cv2.CascadeClassifier(str(path))
    ours, theirs = (
        cascade.hits(cascade.levels(ASTRONAUT)).boxes,
        peer.detectMultiScale(ASTRONAUT, 1.1, 0),
    )
    assert len(theirs) > 10
    assert abs(ours - theirs[:, None]).max(axis=2).min(axis=1).max() <= 0.51
    assert len(ours) <= 1.1 * len(theirs)  # OpenCV skips the neighbour of an early reject
    merged = peer.detectMultiScale(ASTRONAUT)
    assert abs(cascade.detect(ASTRONAUT).boxes[0] - merged).max(axis=1).min() < 4


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("frontalface_alt2", "trees"),
        ("fullbody", "tilted"),
        ("license_plate_rus_16stages", "old format"),
    ],
)
def test_other_kinds_of_cascade_are_refused_by_name(name, message):
    with pytest.raises(ValueError, match=message):
        Cascade.from_opencv(OPENCV / f"haarcascade_{name}.xml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("HAAR", "LBP", "LBP features"),
        ("</opencv_storage>", "", "cut short"),
        ("<width>20", "<width>9", "outside the 9×20 window"),
        ("0 -1 0 ", "0 -1 99999 ", "damaged"),
    ],
)
def test_a_damaged_file_never_reaches_the_scan(old, new, message, tmp_path):
    text = (OPENCV / "haarcascade_eye.xml").read_text()
    (tmp_path / "bad.xml").write_text(text.replace(old, new))
    with pytest.raises(ValueError, match=message):
        Cascade.from_opencv(tmp_path / "bad.xml")


def test_the_shipped_cascade_finds_unseen_faces_and_little_else():
    cascade = Cascade.pretrained()
    for name, nose in [("astronaut", (224, 125)), ("hopper", (265, 225))]:
        box = cascade.detect(datasets.photo(name)).boxes[0]
        assert np.linalg.norm(box[:2] + box[2:] / 2 - nose) < 0.15 * box[2]
    portraits = np.pad(datasets.portraits().images[::4], [(0, 0), (9, 9), (9, 9)], "edge")
    assert np.mean([len(cascade.detect(portrait)) == 1 for portrait in portraits]) > 0.9
    assert sum(len(cascade.detect(datasets.photo(name))) for name in ["coffee", "hand"]) == 0


@pytest.mark.parametrize("shape", [(1, 1), (23, 500), (24, 24), (90, 130, 3)])
def test_a_blank_or_tiny_picture_has_no_faces(shape):
    found = Cascade.pretrained().detect(np.full(shape, 0.5))
    assert found.boxes.shape == (0, 4)
    assert found.scores.shape == (0,)


def test_a_saved_cascade_opens_now_and_later(tmp_path):
    stages = Cascade.from_opencv(OPENCV / "haarcascade_eye.xml").stages
    cascade = Cascade(stages, least_score=2.5, trained_on="eyes")
    cascade.save(tmp_path / "eye.npz")
    again = Cascade.load(tmp_path / "eye.npz")
    found = cascade.detect(ASTRONAUT)
    assert len(found) > 0
    assert np.array_equal(again.detect(ASTRONAUT).boxes, found.boxes)
    assert (again.least_score, again.trained_on) == (2.5, "eyes")
    for name in ("size", "carry", "rim", "flat", "centred"):
        assert getattr(again.stages, name) == getattr(stages, name)
    old = Cascade.load(Path(__file__).with_name("format_1.npz"))
    assert old.stages.ends.tolist() == [3, 8, 16, 28, 44, 68, 100, 140]
    box = old.detect(ASTRONAUT).boxes[0]
    assert box[:2] + box[2:] / 2 == pytest.approx([164, 125], abs=10)


@pytest.mark.parametrize("path", [Path(__file__).with_name("format_1.npz"), PRETRAINED])
def test_an_old_file_and_the_shipped_one_open_whole(path, tmp_path):
    Cascade.load(path).save(tmp_path / "again.npz")
    with np.load(path) as old, np.load(tmp_path / "again.npz") as new:
        assert new["centred"]
        for key in set(old) - {"format"}:
            assert np.array_equal(old[key], new[key]), key


def test_a_hit_scores_one_more_than_its_margin():
    cascade = Cascade.pretrained()
    margins = np.array([[0.0, 9.0, 0.0], [0.0, 0.0, 2.5]])
    passed = np.array([[0, 14, -1], [3, 0, 15]])
    level = Level(1.5, 2, passed, cascade.stages.stage_thresholds[-1] + margins)
    hits = cascade.hits([level])
    assert hits.boxes.tolist() == [[6, 3, 36, 36]]
    assert hits.scores == pytest.approx([3.5])


def test_widths_and_least_score_limit_what_is_found_and_the_scale_step_does_not():
    cascade = Cascade.pretrained()
    scales = [level.scale for level in cascade.levels(ASTRONAUT, 2, widths=(40, 100))]
    assert scales == [2, 4]
    best = cascade.detect(ASTRONAUT).scores[0]
    assert len(cascade.detect(ASTRONAUT, least_score=best)) == 1
    assert len(cascade.detect(ASTRONAUT, least_score=best + 0.01)) == 0
    assert cascade.detect(ASTRONAUT, scale_step=1.04).scores[0] == pytest.approx(best, rel=0.3)


@pytest.mark.parametrize("threshold", ["-0.1", "-0.25"])
def test_a_feature_that_does_not_balance_is_measured_as_opencv_does(threshold, tmp_path):
    path = tmp_path / "cascade.xml"
    text = Path(__file__).with_name("unbalanced.xml").read_text()
    path.write_text(text.replace("-0.1<", f"{threshold}<"))
    Cascade.from_opencv(path).save(tmp_path / "saved.npz")
    cascade, peer = Cascade.load(tmp_path / "saved.npz"), cv2.CascadeClassifier(str(path))
    windows = sliding_window_view(ASTRONAUT, (24, 24))[::16, ::16].reshape(-1, 24, 24)
    theirs = [len(peer.detectMultiScale(window, 1.1, 0)) for window in windows]
    assert 0.1 < np.mean(theirs) < 0.9
    assert [len(cascade.hits(cascade.levels(window))) for window in windows] == theirs
