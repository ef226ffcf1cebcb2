"""Comparing the reader's groups in notebook 07, from files as people save them."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import procrustes

from probvision.course import datasets
from probvision.course.own_data import compare_groups, open_specimens
from probvision.io import Specimens, read_specimens

APES = datasets.apes()
SHAPES = APES.shapes[24:36]
SEXES = APES.labels["sex"][24:36]
NAMES = [f"gorilla_{sex}_{number}" for number, sex in enumerate(SEXES)]


def write_tps(path, unscaled=()):
    lines = []
    for number, (name, shape) in enumerate(zip(NAMES, SHAPES, strict=True)):
        lines += ["LM=8", *(f"{x} {-y}" for x, y in shape), f"IMAGE={name}.JPG", f"ID={number}"]
        if number not in unscaled:
            lines.append("SCALE=0.5")
    path.write_text("\r\n".join(lines))
    return path


def test_a_tps_file_takes_groups_from_a_table_and_saves_its_measurements(tmp_path, capsys):
    rows = [f"{sex};{name.upper()}" for sex, name in zip(SEXES, NAMES, strict=True)]
    rows[0] = rows[0].replace("female", "Female ")
    (tmp_path / "sexes.csv").write_text("\n".join(["Sex;Photo", *reversed(rows[:-1])]))
    specimens, sized = open_specimens(write_tps(tmp_path / "a.tps"), tmp_path / "sexes.csv")
    compare_groups(specimens, "sex", sized=sized, save_as=tmp_path / "out.csv")
    said = capsys.readouterr().out
    for expected in (" female: n = 6", " male: n = 5", f"lack of a group: {NAMES[-1]}"):
        assert expected in said

    table = pd.read_csv(tmp_path / "out.csv")
    assert table["Sex"][:-1].tolist() == SEXES[:-1].tolist()
    assert table["centroid_size"].tolist() == pytest.approx(0.5 * np.sqrt(8 * SHAPES.var(1).sum(1)))
    mean = read_specimens(tmp_path / "out.csv").shapes.mean(axis=0)
    distances = [procrustes(shape, mean)[2] ** 0.5 for shape in SHAPES]
    assert table["distance_to_mean"].tolist() == pytest.approx(distances, rel=1e-4)


def test_names_make_groups_and_sizes_in_mixed_units_are_left_out(tmp_path, capsys):
    specimens, sized = open_specimens(write_tps(tmp_path / "a.tps", unscaled=[3]), None)
    compare_groups(specimens, sized=sized, save_as=tmp_path / "out.csv")
    assert "female to male" in capsys.readouterr().out
    assert "centroid_size" not in pd.read_csv(tmp_path / "out.csv")


def test_genotypes_stay_apart_in_three_dimensions(capsys):
    columns = {"genotype": np.array(["AA", "Aa", "aa"] * 3 + ["NA"])}
    compare_groups(Specimens(datasets.brains().shapes[:10], NAMES[:10], columns))
    assert capsys.readouterr().out.count("n = 3") == 3


def test_without_groups_the_table_is_still_saved_and_never_replaced(tmp_path):
    for _ in range(2):
        assert compare_groups(Specimens(SHAPES, NAMES), save_as=tmp_path / "out.csv") is None
    assert len(list(tmp_path.glob("out*.csv"))) == 2


def test_a_wrong_column_or_table_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"no column 'site'.* are: sex"):
        compare_groups(Specimens(SHAPES, NAMES, {"sex": SEXES}), "site")
    (tmp_path / "other.csv").write_text("id,sex\nq,f\nr,m")
    with pytest.raises(ValueError, match=r"no column of other\.csv holds the specimens' names"):
        open_specimens(write_tps(tmp_path / "a.tps"), tmp_path / "other.csv")
