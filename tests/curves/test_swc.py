"""SWC files: stems, round trips and refusals."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probvision.course.simulated import plants
from probvision.curves import Skeleton, from_ground_truth, read_swc, swc, write_swc
from probvision.geometry.polylines import arc_lengths


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("swc") / "tree é.swc"


def read(path, text):
    path.write_text(text, encoding="utf-8")
    return read_swc(path)


def edges(skeleton):
    return sorted(edge for c in skeleton.curves for edge in np.hstack([c[:-1], c[1:]]).tolist())


def length(skeleton):
    return sum(arc_lengths(curve)[-1] for curve in skeleton.curves)


def test_the_longest_way_is_taken_whatever_the_order_and_separators(path):
    skeleton = read(
        path,
        "\ufeff# two trees and a lone point\r\n"
        "5,0, 0,2,40, 1, 4\n4\t0\t0\t1\t40\t1\t2\n\n3 0 5 0 90 1 2.0 # one long step\n"
        "9 0 7 7 27 1 8\n2 0 0 0 40 1 0\n0 1 0 0 0 NA -1\n8 0 7 7 7 1 -1\n20 0 1 1 1 1 -1\n"
        "6 0 3 0 0 1 0\n7 0 0 0 40 1 2",
    )
    assert skeleton.parents == [-1, -1, 0, 0]
    assert [curve.tolist() for curve in skeleton.curves] == [
        [[0, 0, 0], [0, 0, 40], [5, 0, 90]],
        [[7, 7, 7], [7, 7, 27]],
        [[0, 0, 0], [3, 0, 0]],
        [[0, 0, 40], [0, 1, 40], [0, 2, 40]],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "# three-point soma\n 1 1 0 0 0 6 -1\n 2 1 0 -6 0 6 1\n 3 1 0 6 0 6 1\n 4 3 5 0 9 1 1",
        "##n,type,x,y,z,radius,parent,segment_id,layer\n1 3 0 0 0 1 -1 0 1\n2 3 5 0 9 1 1 0 1",
        "1 1 0 0 0 1 0\n2 3 5 0 9 1 1",
        "1.0e+00 1 0 0 0 1 -1.0e+00\r2.0e+00 3 5 0 9 1 1.0e+00",
    ],
)
def test_other_tools_files(path, text):
    assert [curve.tolist() for curve in read(path, text).curves] == [[[0, 0, 0], [5, 0, 9]]]


@given(st.integers(0, 10**6))
def test_a_random_forest_keeps_its_edges_and_round_trips(path, seed):
    rng = np.random.default_rng(seed)
    points, parents = rng.normal(50, [3, 40, 700], (40, 3)), rng.integers(-1, np.arange(40))
    rows = ["{} 0 {} {} {} 1 {}".format(i, *points[i], parents[i]) for i in rng.permutation(40)]
    first = read(path, "\n".join(rows))
    assert edges(first) == sorted(np.hstack([points[parents], points])[parents >= 0].tolist())
    for index, parent in enumerate(first.parents):
        assert parent < index
        assert parent < 0 or first.curves[index][0].tolist() in first.curves[parent].tolist()
    write_swc(path, first)
    again = read_swc(path)
    assert again.parents == first.parents
    assert all(map(np.array_equal, again.curves, first.curves, strict=True))


def test_a_child_between_points_or_off_its_parent_is_joined_at_the_nearest_place(path):
    curves = [[[0, 0, 30], [4, 0, 30]], [[0, 0, 0], [0, 0, 90]], [[0, 1, 7], [0, 9, 7]]]
    write_swc(path, Skeleton(curves, [1, -1, 1]))
    trunk, off, between = read_swc(path).curves
    assert trunk[:, 2] == pytest.approx([0, 7, 30, 90])
    assert off[:, 1] == pytest.approx([0, 1, 9])
    np.testing.assert_allclose(between, curves[0])


def test_a_model_is_written_as_one_tree_from_its_reconstruction(path):
    truth = plants.plant(4, 3)
    cameras = plants.cameras_around(truth)
    trees = from_ground_truth(truth, cameras, plants.trace(truth, cameras), plants.PRIOR)
    write_swc(path, trees)
    found, curves = read_swc(path), [curve.points for curve in trees.reconstruct(100)]
    assert sorted(found.parents)[:2] == [-1, 0]
    assert length(found) == pytest.approx(sum(arc_lengths(c)[-1] for c in curves), rel=1e-4)
    np.testing.assert_allclose(
        sorted(c[-1].tolist() for c in found.curves), sorted(c[-1].tolist() for c in curves)
    )


def test_a_deep_tree_needs_no_recursion(path):
    rows = [f"{i} 0 {i} 0 0 1 {i - 1}" for i in range(20_000)]
    assert length(read(path, "\n".join(rows[::-1]))) == 19_999


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ("2 0 1 1 1 1 3\n3 0 2 2 2 1 4\n4 0 3 3 3 1 3", "line [45] is in a cycle"),
        ("2 0 1 1 1 1 2", "line 3 is in a cycle"),
        ("1 0 1 1 1 1 -1", "line 3 repeats the id 1 of line 2"),
        ("2 0 1 1 1 1 7", "line 3 has the missing parent 7"),
        ("2 0 1 nan 1 1 1", "line 3 has NaN"),
        ("2 0 1 1e200 1 1 1", "line 3 has NaN, or a number beyond"),
        ("2.5 0 1 1 1 1 1", "line 3 needs a whole id"),
        ("2 0 1,5 1 1 1 1", "line 3 needs 7 numbers"),
        ("", "it has no two joined points"),
    ],
)
def test_errors_name_the_file_and_the_line(path, rows, complaint):
    with pytest.raises(ValueError, match=f"tree é.swc: {complaint}"):
        read(path, f"# a comment\n1 0 0 0 0 1 -1\n{rows}")


def test_too_many_lines_are_refused(path):
    with pytest.raises(ValueError, match="limit of 1,000,000 lines"):
        read(path, "\n" * (swc.MOST_ROWS + 1))


CELLS = st.sampled_from(["-1", "0", "1", "2", "3"] * 8 + ["nan", "1e999", "1e-200", ".5", "#", ""])
ROWS = st.lists(st.lists(CELLS, min_size=7, max_size=7).map(" ".join), max_size=4).map("\n".join)


@settings(max_examples=300)
@given(st.binary() | ROWS.map(lambda rows: f"0 0 0 0 0 1 -1\n{rows}".encode()))
def test_only_value_errors_escape(path, content):
    path.write_bytes(content)
    try:
        skeleton = read_swc(path)
    except ValueError:
        return
    write_swc(path, skeleton)
    assert length(read_swc(path)) == pytest.approx(length(skeleton))
