"""Tables as people save them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probvision.io import read_table

CLEAN = "age,dose,sex\n63,1.5,male\n41,,female\n57,-0.25,male\n"


def read(folder, text):
    (folder / "table.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_table(folder / "table.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ", ").replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",\n"),
        "Trial results\n\n" + CLEAN,
        "Trial results,,\n" + CLEAN,
        "Trial results, March\n" + CLEAN,
        CLEAN.replace("age", "AGE").replace("25,male", '25,"Male"'),
        CLEAN.replace(",,", ",N/A,"),
    ],
)
def test_everyday_variants_read_the_same(tmp_path, text):
    table = read(tmp_path, text)
    assert len(table.names) == len(table) == 3
    assert table["age"].tolist() == [63, 41, 57]
    assert np.array_equal(table["dose"], [1.5, np.nan, -0.25], equal_nan=True)
    assert table["Sex"].tolist() == ["male", "female", "male"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "expected a header"),
        ("1,2\n3,4\n", "add a header"),
        ("a,A\n1,2\n", "two columns"),
        (CLEAN + "1,2\n", "line 5 has 2 cells"),
        (CLEAN.replace("41", "4l"), "line 3, column 'age': '4l' is not a number"),
        ("a;b\n1,234;x\n7;y\n", "thousands"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace("sex", "sex\nyears,mg,"), "line 2.*units"),
        (CLEAN.replace("sex", "sex\n-,-,"), "line 2 looks like units"),
        (CLEAN + "Total,1.25,\n", "line 5.*summary"),
        (CLEAN.replace("41", "1e999"), "line 3.*over the limit"),
        *(
            (f"a;b\n{cell};x\n{cell};y\n", "line 2.*plain form")
            for cell in ["1.234,5", "1\xa0234", "(2.5)", "2.5-", "$3", "12 %"]
        ),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, text, complaint):
    with pytest.raises(ValueError, match=complaint):
        read(tmp_path, text)


def test_long_and_large_tables_are_refused_unparsed(tmp_path):
    with pytest.raises(ValueError, match="1,000,000 lines"):
        read(tmp_path, "a,b\n" + "1,2\n" * 1_000_000)
    with (tmp_path / "table.csv").open("wb") as file:
        file.truncate(100_000_001)
    with pytest.raises(ValueError, match="100 MB"):
        read_table(tmp_path / "table.csv")


def test_a_category_is_one_however_it_is_encoded_and_stays_text(tmp_path):
    cells = ["Île sud", "I\u0302le sud", "île\xa0sud", "=1+1", "<b>", "3.1.2024", "10-19"]
    table = read(tmp_path, "n,cafe\u0301\n" + "".join(f"1,{cell}\n" for cell in cells))
    assert table["Café"].tolist() == ["Île sud"] * 3 + cells[3:]


def test_rows_for_classifying_are_complete(tmp_path):
    x, labels, names = read(tmp_path, CLEAN).for_classifying()
    assert (x.tolist(), labels.tolist(), names) == (
        [[63, 1.5], [57, -0.25]],
        ["male"] * 2,
        ["age", "dose"],
    )
    with pytest.raises(ValueError, match="Every row has a gap"):
        read(tmp_path, "a,b,y\n1,,p\n,2,q\n").for_classifying()


@given(st.text('ab1.,;\t\n" -'))
def test_any_text_gives_a_table_or_names_the_file(tmp_path_factory, text):
    try:
        outcome = read(tmp_path_factory.getbasetemp(), text)
    except ValueError as error:
        outcome = str(error)
    assert "table.csv" in outcome if isinstance(outcome, str) else len(outcome) > 0


def test_a_thousands_point_beside_decimal_commas_is_not_guessed(tmp_path):
    with pytest.raises(ValueError, match=r"line 3, column 'b': '1\.250' may hold a thousands"):
        read(tmp_path, "a;b\n0,5;900\n1,5;1.250\n")
    assert read(tmp_path, "a;b\n0.5;900\n1.5;1.250\n")["b"][1] == 1.25
