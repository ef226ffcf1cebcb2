"""Tables with words and gaps, as the trees and AdaBoost see them."""

import hashlib

import numpy as np
import pytest

from probvision.course import datasets
from probvision.io.spreadsheets import parse_table
from probvision.io.tables import Table, is_missing
from probvision.models import AdaBoost, DecisionTree, RandomForest
from probvision.models.questions import Features

each_kind = pytest.mark.parametrize("kind", [DecisionTree, RandomForest, AdaBoost])
ROWS = ["red,10,Ripe", "green,30,raw", "green,20,raw", "blue,?,raw", "green,90,raw", "red,40,ripe"]
FRUIT = parse_table("\n".join(["colour,mass,state", *ROWS * 8]))


def test_the_heart_patients():
    heart = datasets.heart()
    assert (len(heart), len(heart.names)) == (303, 14)
    assert sum(is_missing(column).sum() for column in heart.columns.values()) == 6
    stump = DecisionTree.fit(Table({"pain": heart["chest pain"]}), heart["disease"], depth=1)
    assert stump.counts.tolist() == [[164, 139], [125, 34], [39, 105]]
    text = datasets.data_files("heart", "*.csv")[0].read_text(encoding="utf-8")
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "801af46d1bdb567e"


def test_words_and_gaps_become_features():
    features = Features.fit(FRUIT.without("STATE"))
    assert [features.question(feature, 25) for feature in range(5)] == [
        "colour: green",
        "colour: red",
        "colour: blue",
        "mass > 25",
        "mass: missing",
    ]
    new = parse_table("id,Mass,colour\n1,,RED\n2,7,mauve\n3,8,")
    assert features(new).tolist() == [[0, 1, 0, 30, 1], [1, 0, 0, 7, 0], [1, 0, 0, 8, 0]]


@each_kind
def test_a_table_with_text_labels(kind):
    for labels in ("State", FRUIT["state"]):
        model = kind.fit(FRUIT, labels)
        assert (model.predict(FRUIT) == FRUIT["state"]).all()
        # The label is not a feature, and one row's empty cell gives its column no type.
        assert model.predict(parse_table("mass,colour,id\n,red,1")).tolist() == ["Ripe"]
        assert model.predict(parse_table("mass,colour,id\n90,,1")).tolist() == ["raw"]


@each_kind
def test_a_gap_can_be_the_clue(kind):
    x = np.column_stack([[1, np.nan, 2, 3, np.nan, 2] * 8, np.full(48, np.nan)])
    model = kind.fit(x, np.isnan(x[:, 0]))
    assert model.predict([[2, 5], [np.nan, np.nan]]).tolist() == [False, True]


@each_kind
def test_a_first_gap_at_prediction_takes_the_median(kind):
    x = np.array([1, 2, 3, 4, 1000] * 8)
    assert kind.fit(x, x > 3).predict([np.nan, 900]).tolist() == [False, True]


def test_a_column_of_one_word_or_of_none():
    colours, gaps = FRUIT.rows([1, 2, 4])["colour"], np.array(["", "", ""])
    table = Table({"colour": colours, "note": gaps, "mass": np.array([3, 1, 2])})
    assert DecisionTree.fit(table, [1, 0, 0]).question(0) == "mass > 2.5"


@each_kind
@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (np.empty((0, 3)), [], "one or more samples"),
        (np.ones((2, 2, 2)), [0, 1], "one a row"),
        ([1, np.inf], [0, 1], "infinity in row 1"),
        ([["a"], ["b"]], [0, 1], "words in a Table"),
        ([[1, 2], [3]], [0, 1], "rectangular"),
        ([1, 2, 3], [0, 1], "3 rows"),
        ([1, 2], [1, 1], "but has 1"),
        (range(200), np.arange(200) / 7, "but has 200"),
        ([1, 2, 3], [0, np.nan, 1], "no label in row 1"),
        ([1, 2, 3], ["a", "b", ""], "no label in row 2"),
        ([1, 2, 3], [None, "a", "b"], "no label in row 0"),
        ([1, 2], np.array([1, "a"], object), "mixes"),
        (FRUIT, "taste", "no column 'taste'"),
        (Table({"state": FRUIT["state"]}), "state", "no column left"),
        (Table({"id": np.arange(300).astype(str)}), np.arange(300) % 2, "'id' has 300 categories"),
    ],
)
def test_bad_training_data_is_refused(kind, x, y, message):
    with pytest.raises(ValueError, match=message):
        kind.fit(x, y)


@each_kind
def test_rows_unlike_the_training_rows_are_refused(kind):
    model = kind.fit(FRUIT, "state")
    for x, message in [
        ([[0, 1]], "must be a Table"),
        (FRUIT.without("mass"), "no column 'mass'"),
        (parse_table("colour,mass\nred,heavy"), "'mass' must hold numbers"),
        (parse_table("colour,mass\n4,5"), "'colour' must hold words"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(x)
    with pytest.raises(ValueError, match="needs 2 values a row, but has 3"):
        kind.fit(np.eye(2), [0, 1]).predict(np.eye(3))
