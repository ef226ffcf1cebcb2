from copy import deepcopy

import pytest

from probvision.course.mime import CHOSEN, SUMMARY, WIDGET
from probvision.course.saving_hook import before_saving

SLIDER = {WIDGET: {}, SUMMARY: {}, "image/png": "…", "text/plain": "A line"}
OWN = {WIDGET: {}, "text/plain": "IntSlider(value=0)"}
BAR = {WIDGET: {}, "text/plain": " 40%|####      | 2/5 [00:00<?, ?step/s]"}


def saved(source, metadata):
    outputs = [{"data": deepcopy(data)} for data in (SLIDER, OWN, BAR)] + [{"text": "42"}]
    cells = [{"cell_type": "code", "source": source, "outputs": outputs}]
    before_saving(model={"type": "notebook", "content": {"cells": cells, "metadata": metadata}})
    return [set(output.get("data", output)) for output in cells[0]["outputs"]]


def test_a_course_notebook_keeps_its_pictures_and_loses_its_widgets():
    expected = [{SUMMARY, "image/png", "text/plain"}, {"text/plain"}, {"text"}]
    assert saved("import probvision", {}) == expected


def test_the_reader_s_own_widgets_stay_if_their_state_is_stored():
    assert [WIDGET in keys for keys in saved("import probvision", {"widgets": {}})] == [0, 1, 0]


def test_other_notebooks_and_files_are_left_alone():
    assert saved("import numpy", {}) == [set(SLIDER), set(OWN), set(BAR), {"text"}]
    text_file = {"type": "file", "content": "probvision"}
    before_saving(model=text_file)
    assert text_file == {"type": "file", "content": "probvision"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("photo = None  # é\nbox = (0.0,\n  0.0)", 'photo = "it\'s é"  # é\nbox = (1.0, 2.0)'),
        ('photo = "typed.png"\nbox = (0.0, 0.0)', 'photo = "typed.png"\nbox = (1.0, 2.0)'),
        ("photo = (None", "photo = (None"),
        ('label = ""', "label = 'age'"),
    ],
    ids=["untouched", "typed since", "half typed", "text"],
)
def test_a_choice_is_written_into_the_parameters_but_never_over_the_reader_s(source, expected):
    chosen = {"photo": ["None", repr("it's é")], "box": ["(0.0, 0.0)", "(1.0, 2.0)"]}
    chosen["label"] = ["''", "'age'"]
    form = {"data": {WIDGET: {}, "text/plain": ""}, "metadata": {CHOSEN: chosen}}
    cells = [
        {
            "cell_type": "code",
            "source": source,
            "outputs": [],
            "metadata": {"tags": ["parameters"]},
        },
        {"cell_type": "code", "source": "probvision", "outputs": [form]},
    ]
    before_saving(model={"type": "notebook", "content": {"cells": cells}})
    assert cells[0]["source"] == expected
    assert form["metadata"] == {}
