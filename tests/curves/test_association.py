"""Grouping unlabelled tracings, against the groups that a simulation knows."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from probvision.course.own_data.scene import open_scene
from probvision.course.simulated import plants, unlabelled
from probvision.curves import (
    Camera,
    Scene,
    associate,
    association_steps,
    read_scene,
    write_scene,
)
from probvision.curves._overlap import STALL, best_overlap
from probvision.geometry.polylines import nearest
from tests.evaluation.association import wires

PLANT = plants.plant(3, rng=4)
SCENE = unlabelled.scene(PLANT, views=3, clutter=1, rng=8)
CAMERAS = SCENE.cameras
LINE = [[300, 300], [310, 250], [330, 200]]


def test_each_step_adds_a_true_stem_and_raises_the_score():
    states = list(association_steps(CAMERAS, SCENE.polylines, plants.PRIOR))
    assert [len(state.groups) for state in states] == [0, 1, 2, 3]
    assert set(states[-1].groups) == set(SCENE.groups)
    for before, after in pairwise(states):
        assert after.log_likelihood > before.log_likelihood
    for group, curve in zip(states[-1].groups, states[-1].curves, strict=True):
        _, distances = nearest(PLANT.curves[SCENE.groups.index(group)], curve)
        assert distances.mean() < 1


def test_order_direction_units_and_origin_do_not_matter():
    world = np.diag([1000.0, 1000, 1000, 1])
    world[:3, 3] = [5000, -3000, 800]
    cameras = [Camera(camera.matrix @ world) for camera in CAMERAS]
    flipped = [[line[::-1] for line in lines[::-1]] for lines in SCENE.polylines]
    lasts = [len(lines) - 1 for lines in flipped]
    expected = set()
    for group in SCENE.groups:
        pairs = zip(group, lasts, strict=True)
        expected.add(tuple(None if index is None else last - index for index, last in pairs))
    assert set(associate(cameras, flipped)) == expected


def test_partial_tracings_of_curves_that_the_prior_did_not_make():
    scene = unlabelled.scene(wires(3, 2), missing=0, clutter=0, trimmed=0.25, rng=3)
    assert set(associate(scene.cameras, scene.polylines, plants.PRIOR)) == set(scene.groups)


def test_two_views_with_an_empty_one_between():
    scene = unlabelled.scene(PLANT, views=3, missing=0, clutter=0)
    first, _, last = scene.polylines
    found = associate(scene.cameras, [first, [], last], plants.PRIOR)
    assert set(found) == {(a, None, b) for a, _, b in scene.groups}


def test_nothing_is_grouped_without_two_viewpoints():
    assert associate(CAMERAS, [[], [], []]) == []
    assert associate(CAMERAS, [[LINE], [], []]) == []
    assert associate([CAMERAS[0]] * 2, [[LINE], [LINE]]) == []


@settings(max_examples=5, deadline=None, derandomize=True)
@given(arrays(int, (2, 2, 4, 2), elements=st.integers(200, 440), fill=st.nothing()))
def test_any_scribbles_give_groups_that_share_no_tracing(points):
    polylines = [[line for line in lines if np.ptp(line, axis=0).any()] for lines in points]
    for indices in zip(*associate(CAMERAS[:2], polylines), strict=True):
        assert len(set(indices)) == len(indices)
        assert set(indices) <= {0, 1}


@settings(max_examples=30, deadline=None, derandomize=True)
@given(arrays(float, (3, 4), elements=st.floats(-3, 1)))
def test_the_best_overlap_is_the_best_of_all_paths(gains):
    def totals(i, j):
        if i == 0 or j == 0:
            return [2 * gains[i, j]]
        stalled = [total + gains[i, j] - STALL for total in totals(i - 1, j) + totals(i, j - 1)]
        return stalled + [total + 2 * gains[i, j] for total in totals(i - 1, j - 1)]

    ends = [(2, j) for j in range(4)] + [(i, 3) for i in range(3)]
    path, total = best_overlap(gains)
    assert total == pytest.approx(max(max(totals(*end)) for end in ends))
    assert path[0].min() == 0
    assert tuple(path[-1]) in ends


@pytest.mark.parametrize(
    ("polylines", "message"),
    [
        ([[LINE], [LINE]], "each of the 3 cameras"),
        ([[LINE], None, [LINE]], "each of the 3 cameras"),
        ([[LINE], [], [LINE, [[1, 2], [1, 2]]]], "tracing 1 of view 2"),
        ([[LINE], [[[1, 2], [np.nan, 3]]], []], "tracing 0 of view 1"),
        ([[LINE], [np.ones((4, 3))], []], "tracing 0 of view 1"),
        ([[LINE], [None], []], "tracing 0 of view 1"),
        ([LINE, LINE, LINE], "tracing 0 of view 0"),
        ([[LINE] * 201] * 3, "up to 600"),
    ],
)
def test_bad_tracings_are_named(polylines, message):
    with pytest.raises(ValueError, match=message):
        associate(CAMERAS, polylines, plants.PRIOR)


def test_a_file_of_labelled_and_unlabelled_tracings_is_solved(tmp_path, capsys):
    scene = unlabelled.scene(PLANT, views=3, missing=0, clutter=0)
    trunk = [lines.pop(i) for lines, i in zip(scene.polylines, scene.groups[0], strict=True)]
    scene.polylines[0].append(np.array([[20.0, 30], [60, 35]]))
    path = tmp_path / "plant.json"
    write_scene(path, Scene(CAMERAS, [trunk], ["trunk"], {}, ["a", "b", "c"], scene.polylines))
    assert [len(lines) for lines in read_scene(path).unlabelled] == [3, 2, 2]

    open_scene(path, None)
    said = capsys.readouterr().out
    assert "3 stems" in said
    assert "trunk: a root" in said
    assert said.count("a root") == 1
    assert "Of 7 unlabelled tracings, 1 matched nothing" in said


def test_the_documented_section_is_grouped_as_the_page_says(tmp_path):
    page = (Path(__file__).parents[2] / "docs/curve-files.md").read_text(encoding="utf-8")
    cameras = page.split("```json")[1].split('"stems"')[0]
    section = page[page.index('"unlabelled": {') :].split("```")[0]
    path = tmp_path / "plant.json"
    path.write_text(cameras + section + "}")
    assert read_scene(path).labelled.names == ("front 0 + side 0",)


def test_a_scene_in_which_nothing_matches_says_so():
    with pytest.raises(ValueError, match="no tracings in different views show one curve"):
        Scene(CAMERAS, [], unlabelled=[[LINE], [], []]).solve()


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ('{"2": []}', "the camera '2' is unknown"),
        ('{"0": 5}', "camera '0' needs a list"),
        ('{"0": [[1, 2], [30, 40]]}', "tracing 0.*camera '0' must be a list of"),
        ('{"1": [[[1, 2], [30, 40]], []]}', "tracing 1.*camera '1' needs two or more"),
        ('{"0": [], "1": null}', "from 1 to 300 stems, not 0"),
    ],
)
def test_a_bad_unlabelled_section_is_named(tmp_path, section, message):
    first, second = (camera.matrix.tolist() for camera in CAMERAS[:2])
    path = tmp_path / "plant.json"
    path.write_text(f'{{"cameras": {{"0": {first}, "1": {second}}}, "unlabelled": {section}}}')
    with pytest.raises(ValueError, match=message):
        read_scene(path)
