"""The skin model, on photos that it was not trained on."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from probvision.course import datasets
from probvision.image import log_opponent, resize
from probvision.models import roc
from probvision.skin import SkinModel, auto_expose, expose, pixel_features
from probvision.skin.settings import SETTINGS

PHOTOS = datasets.skin_photos()
HAND = PHOTOS["hand"]


@pytest.fixture(scope="module")
def model():
    return SkinModel.pretrained()


@pytest.fixture
def small_jobs(monkeypatch):
    """Work at a twentieth of the usual size, where a test does not depend on real textures."""
    small = replace(SETTINGS, working_pixels=10_000, training_pixels=8000)
    for module in ("features", "model"):
        monkeypatch.setattr(f"probvision.skin.{module}.SETTINGS", small)


@cache
def posterior_of(name):
    return SkinModel.pretrained().posterior(PHOTOS[name].image)


@cache
def mask_of(name, stops):
    return SkinModel.pretrained().segment(expose(PHOTOS[name].image, stops))


@pytest.mark.parametrize(("name", "least"), [("hand", 0.98), ("hopper", 0.98), ("astronaut", 0.85)])
def test_pretrained_model_ranks_skin_first(name, least):
    photo = PHOTOS[name]
    assert roc(photo.skin[photo.known], posterior_of(name)[photo.known]).auc > least


def test_type_and_size_do_not_matter(model):
    posterior = posterior_of("hand")
    assert 0 <= posterior.min() <= posterior.max() <= 1
    assert np.array_equal(model.posterior(HAND.image / 255), posterior)
    large = model.segment(resize(HAND.image, 1920, 1440))
    assert np.mean(large[1::3, 1::3] == mask_of("hand", 0)) > 0.98
    assert model.segment(HAND.image[:1, :3]).shape == (1, 3)


@pytest.mark.parametrize(
    ("colour", "is_skin"),
    [((215, 160, 130), True), ((141, 90, 62), True), ((40, 90, 200), False), ((0, 0, 0), False)],
)
@pytest.mark.usefixtures("small_jobs")
def test_a_flat_patch_is_judged_by_its_colour(model, colour, is_skin):
    assert (model.segment(np.full((20, 30, 3), colour, dtype=np.uint8)) == is_skin).all()


def bayes_rule(model, x):
    """The posterior given the first few features, from scipy's densities."""
    kept = x.shape[-1]

    def density(mixture):
        parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
        return sum(
            w * stats.multivariate_normal.pdf(x, m[:kept], c[:kept, :kept]) for w, m, c in parts
        )

    joint = model.prior * density(model.skin)
    return joint / (joint + (1 - model.prior) * density(model.other))


def test_the_posterior_is_bayes_rule_and_smoothing_blurs_it(model):
    model = replace(model, auto_exposure=False, context=None)
    photo = PHOTOS["hopper"].image[:400, :500]  # the working size, so that nothing is resized
    sharp = model.posterior(photo, smoothing=0)
    face = np.s_[150:300:5, 150:350:5]
    assert sharp[face] == pytest.approx(bayes_rule(model, pixel_features(photo)[face]), abs=1e-5)
    blurred = gaussian_filter(sharp, 4)
    assert abs(model.posterior(photo, smoothing=4) - blurred).max() < 1e-5
    assert np.array_equal(model.segment(photo, threshold=0.2, smoothness=0), sharp > 0.2)


def test_colour_alone_is_bayes_rule_on_the_marginals(model):
    colours = [[215, 160, 130], [141, 90, 62], [90, 120, 100]]
    model = replace(model, prior=0.1)
    expected = bayes_rule(model, log_opponent(colours))
    assert expit(model.colour_log_odds(colours)) == pytest.approx(expected)
    assert expit(model.colour_log_odds(colours[0])) == pytest.approx(expected[:1])


def scene(seed):
    rng = np.random.default_rng(seed)
    mask = np.zeros((60, 90), dtype=bool)
    mask[5 + seed : 30, 40 : 80 - seed] = True
    colours = np.where(mask[..., None], [60, 200, 90], [190, 140, 120]) + rng.normal(
        0, 6, (60, 90, 3)
    )
    return colours.astype(np.uint8), mask


@pytest.mark.parametrize("as_saved", [np.asarray, lambda mask: np.dstack([mask * 252 + 3] * 3)])
@pytest.mark.usefixtures("small_jobs")
def test_fit_learns_whatever_the_masks_mark(as_saved):
    (image, mask), (new_image, new_mask) = scene(0), scene(9)
    found = SkinModel.fit([image], [as_saved(mask)], k=2).segment(new_image)
    assert np.mean(found == new_mask) > 0.99


@pytest.mark.parametrize(
    ("images", "masks", "complaint"),
    [
        ([], [], "one mask for each"),
        ([HAND.image], [HAND.skin.T], r"masks\[0\] has shape"),
        ([HAND.image], [HAND.skin & False], "some pixels as skin"),
        ([HAND.image[..., 0]], [HAND.skin], r"images\[0\] is grey"),
    ],
)
def test_bad_training_data_is_named(images, masks, complaint):
    with pytest.raises(ValueError, match=complaint):
        SkinModel.fit(images, masks)


def test_a_saved_model_comes_back_whole(model, tmp_path):
    model.save(tmp_path / "mine")
    again = SkinModel.load(tmp_path / "mine")
    assert np.array_equal(again.posterior(HAND.image), posterior_of("hand"))
    assert again.trained_on == model.trained_on


def test_format_1_still_opens():
    stored = SkinModel.load(Path(__file__).with_name("format_1.npz"))
    image, mask = scene(9)
    assert np.mean(stored.segment(image) == mask) > 0.99


def test_format_1_gives_the_posterior_that_release_0_1_0_gave(tmp_path):
    stored = SkinModel.load(Path(__file__).with_name("release_model.npz"))
    expected = np.loadtxt(Path(__file__).with_name("release_posterior.csv"), delimiter=",")
    stored.save(tmp_path / "again.npz")
    for model in stored, SkinModel.load(tmp_path / "again.npz"):
        posterior = model.posterior(PHOTOS["hopper"].image // 2)
        assert posterior[150:400:25, 180:340:20] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["hand", "hopper"])
@pytest.mark.parametrize("stops", [0, -2])
def test_skin_is_found_in_good_and_in_dim_light(name, stops):
    photo = PHOTOS[name]
    found = mask_of(name, stops)
    assert found[photo.skin].mean() > 0.85
    assert found[photo.other].mean() < 0.03


@pytest.mark.parametrize("name", ["cat", "coffee"])
def test_fur_and_wood_are_called_skin_half_as_often_as_by_release_0_1_0(model, name):
    release = SkinModel.load(Path(__file__).with_name("release_model.npz"))
    photo = datasets.photo(name)
    assert model.segment(photo).mean() < np.mean(release.posterior(photo) > 0.5) / 2


def test_the_cut_shortens_the_outline(model):
    photo = PHOTOS["hopper"].image
    alone = model.segment(photo, smoothness=0)
    assert np.diff(mask_of("hopper", 0)).sum() < 0.8 * np.diff(alone).sum()


@pytest.mark.usefixtures("small_jobs")
def test_the_ends_of_the_threshold_give_everything_and_nothing(model):
    assert model.segment(HAND.image, threshold=0).all()
    assert not model.segment(HAND.image, threshold=1).any()


@pytest.mark.parametrize("smoothness", [-1, np.nan, np.inf])
def test_a_bad_smoothness_is_named(model, smoothness):
    with pytest.raises(ValueError, match="smoothness"):
        model.segment(HAND.image, smoothness=smoothness)


@pytest.mark.usefixtures("small_jobs")
def test_a_model_of_your_own_works_in_dim_light():
    (image, mask), (new_image, new_mask) = scene(0), scene(9)
    found = SkinModel.fit([image], [mask], k=2).segment(expose(new_image, -3))
    assert np.mean(found == new_mask) > 0.99


def test_the_context_corrects_mixtures_that_are_wrong(model):
    (image, mask), (new_image, new_mask) = scene(0), scene(9)
    assert np.mean(model.segment(new_image) == new_mask) < 0.9
    revised = model.fit_context([image], [mask], views=8)
    assert np.mean(revised.segment(new_image) == new_mask) > 0.97


@pytest.mark.usefixtures("small_jobs")
def test_unknown_pixels_do_not_count_in_the_densities():
    image, mask = scene(0)
    image[45:] = (0, 0, 255)
    mask[45:, :30] = True
    known = np.ones_like(mask)
    known[40:] = False
    model = SkinModel.fit([image], [mask], known=[known], k=1)
    assert model.skin.mean[:3] == pytest.approx(log_opponent([60, 200, 90]), abs=0.05)
    assert model.other.mean[:3] == pytest.approx(log_opponent([190, 140, 120]), abs=0.05)


def test_unknown_pixels_do_not_count_in_the_prior():
    image, mask = scene(0)
    known = np.zeros_like(mask)
    known[:40, 30:] = True
    model = SkinModel.fit([image, image], [mask, mask], known=[known, known & False], k=1)
    assert model.prior == pytest.approx(25 * 40 / (40 * 60), abs=0.005)


def test_every_photo_counts_equally_under_varied_lamps():
    photo = np.full((40, 50, 3), (200, 150, 120), dtype=np.uint8)
    little = np.zeros((40, 50), dtype=bool)
    little[:4] = True
    photos = [photo, photo // np.uint8([1, 3, 4])]
    model = SkinModel.fit(photos, [little, ~little], k=1)
    bright, dim = log_opponent([auto_expose(photo)[0, 0] for photo in photos])[:, 0]
    for density in model.skin, model.other:
        assert density.mean[0] == pytest.approx((bright + dim) / 2, abs=0.01)
        variance = ((bright - dim) / 2) ** 2 + 0.25**2
        assert density.covariances[0, 0, 0] == pytest.approx(variance, rel=0.03)
