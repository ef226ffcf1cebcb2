from dataclasses import replace

import numpy as np
import pytest

from probvision.course import datasets
from probvision.course.simulated.ball import spinning_ball
from probvision.tracking import (
    ColourModel,
    RandomWalk,
    Template,
    condense,
)
from probvision.tracking._sampling import BIN_COLOURS

PHOTO = datasets.photo("coffee")


def test_the_map_is_the_two_mixtures_log_ratio():
    model = ColourModel.fit(PHOTO, (230, 110, 110, 60))
    colours = (PHOTO // 8 * 8 + 3.5)[::9, ::9].reshape(-1, 3)
    target, background = model.target.log_pdf(colours), model.background.log_pdf(colours)
    familiar = np.minimum(target, background) > -15  # elsewhere the stray share takes over
    assert familiar.sum() > 100
    log_ratios = model.log_ratio_map(PHOTO)[::9, ::9].ravel()
    assert log_ratios[familiar] == pytest.approx((target - background)[familiar], abs=0.3)


def test_a_patch_sums_its_log_ratios_and_gains_nothing_by_leaving_the_frame():
    clip, centres = spinning_ball(0, frames=2)
    model = ColourModel.fit(clip[0], (*(centres[0] - 16), 33, 33))
    y, x = np.indices(clip[0].shape[:2])
    for place in centres[0], centres[0] + [25, 3], (200, 100):
        expected = model.log_ratio_map(clip[0])[np.hypot(x - place[0], y - place[1]) < 16.5].sum()
        assert model.log_likelihood(clip[0], [place]) == pytest.approx(expected, rel=0.05)
    room, cut, outside = model.log_likelihood(clip[0], [[200, 100], [319, 100], [900, -50]])
    assert [cut, outside] == pytest.approx([room, room], rel=0.3)


def test_the_histograms_are_the_mixtures_densities():
    model = ColourModel.fit(PHOTO, (230, 110, 110, 60))
    for histogram, mixture in zip(model.histograms, [model.target, model.background], strict=True):
        densities = np.exp(mixture.log_pdf(BIN_COLOURS))
        expected = 0.99 * densities / densities.sum() + 0.01 / len(densities)
        np.testing.assert_allclose(histogram, expected, rtol=1e-5)


def test_template_score_is_the_squared_difference():
    template = Template.fit(PHOTO, (200, 90, 13, 8))
    difference = PHOTO[95:103, 170:183].astype(float) - PHOTO[90:98, 200:213]
    scores = template.log_likelihood(PHOTO, [[206, 93.5], [176, 98.5]])
    assert scores == pytest.approx([0, -(difference**2).sum() / 800])


@pytest.mark.parametrize(("turn", "template_holds"), [(0, True), (6, False)])
def test_only_the_mixture_keeps_a_spinning_ball(turn, template_holds):
    clip, centres = spinning_ball(turn)
    box = (*(centres[0] - 16), 33, 33)
    by_template = np.array(list(Template.fit(clip[0], box).follow(clip, centres[0], 8)))
    assert (abs(by_template - centres).max() < 10) == template_holds
    likelihood = ColourModel.fit(clip[0], box).log_likelihood
    beliefs = condense([centres[0]] * 300, clip, RandomWalk(8), likelihood, temperature=100)
    assert abs([belief.mean for belief in beliefs] - centres).max() < 4


@pytest.mark.parametrize("kind", [ColourModel, Template])
def test_a_saved_model_scores_as_before(kind, tmp_path):
    model = kind.fit(PHOTO, (230, 110, 110, 60))
    model.save(tmp_path / "model.npz")
    places = [[280, 140], [31.5, 300]]
    again = kind.load(tmp_path / "model.npz").log_likelihood(PHOTO, places)
    assert again == pytest.approx(model.log_likelihood(PHOTO, places), rel=1e-12)


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (ColourModel, {"size": [0, 5]}),
        (ColourModel, {"size": [5, 5, 5]}),
        (ColourModel, {"target": None}),
        (ColourModel, {"stray_share": 0}),
        (Template, {"offsets": [[0, 0]]}),
        (Template, {"colours": np.full((104, 3), 300)}),
        (Template, {"noise": 0}),
    ],
)
def test_nonsense_parameters_are_named(kind, change):
    model = kind.fit(PHOTO, (200, 90, 13, 8))
    with pytest.raises(ValueError, match=next(iter(change))):
        replace(model, **change)
