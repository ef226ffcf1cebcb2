"""The GPLVM against numerical gradients, PCA and scikit-learn's Gaussian process."""

import numpy as np
import pytest
from scipy import linalg, stats
from sklearn import gaussian_process

from probvision.models import GPLVM, PCA
from probvision.models._low_rank import smooth_log_posterior
from probvision.models.gplvm import RBF, Linear, log_posterior


def arc(count=40):
    rng = np.random.default_rng(0)
    t = np.linspace(0, 3, count)
    curve = np.column_stack([9 * np.cos(t), 5 * np.sin(t), t**2])
    return t, rng.normal(curve @ rng.normal(size=(3, 6)) + 70, 0.1)


@pytest.mark.parametrize("kernel", [RBF(), Linear()])
def test_the_score_and_its_gradient(kernel):
    rng = np.random.default_rng(0)
    y, packed = rng.normal(0, 3, (9, 4)), rng.normal(0.3, 1, 20)

    def score(packed):
        return log_posterior(packed[:-2].reshape(9, 2), *np.exp(packed[-2:]), y, kernel)

    numerical = [(score(packed + e)[0] - score(packed - e)[0]) / 2e-5 for e in 1e-5 * np.eye(20)]
    np.testing.assert_allclose(np.append(*score(packed)[1:]), numerical, rtol=1e-6)
    h, (signal, noise) = packed[:-2].reshape(9, 2), np.exp(packed[-2:])
    normal = stats.multivariate_normal(cov=signal * kernel(h, h) + noise * np.eye(9))
    expected = normal.logpdf(y.T).sum() + y.size / 2 * np.log(2 * np.pi) - (h**2).sum() / 2
    assert score(packed)[0] == pytest.approx(expected)


@pytest.mark.parametrize(("k", "signal", "noise"), [(1, 3, 0.2), (2, 40, 0.01), (2, 0.02, 5)])
def test_the_low_rank_shortcut_gives_the_same_score_and_gradients(k, signal, noise):
    rng = np.random.default_rng(0)
    h, y = rng.normal(0.3, 0.6, (400, k)), rng.normal(0, 3, (400, 4))
    quick = smooth_log_posterior(h, signal, noise, y, 0.7)
    for ours, plain in zip(quick, log_posterior(h, signal, noise, y, RBF(), 0.7), strict=True):
        np.testing.assert_allclose(ours, plain, atol=1e-6 * np.abs(plain).max())
    assert smooth_log_posterior(100 * h, signal, noise, y, 0.7) is None


def test_a_linear_kernel_without_the_prior_finds_pca_from_a_random_start():
    x, start = arc()[1], np.random.default_rng(1).normal(size=(40, 2))
    model = GPLVM.fit(x, kernel=Linear(), prior=0, init=start, max_iter=2000)
    assert linalg.subspace_angles(model.latents, PCA.fit(x, 2).project(x)).max() < 1e-4


def test_predictions_are_scikit_learn_s():
    rng, x = np.random.default_rng(0), arc()[1]
    h, new = rng.normal(size=(40, 2)), rng.normal(0, 2, (7, 2))
    kernel = 30 * gaussian_process.kernels.RBF() + gaussian_process.kernels.WhiteKernel(0.4)
    peer = gaussian_process.GaussianProcessRegressor(kernel, optimizer=None)
    means, spreads = peer.fit(h, x - x.mean(axis=0)).predict(new, return_std=True)
    ours = GPLVM(x, h, 30, 0.4).predict(new)
    np.testing.assert_allclose(ours[0], means + x.mean(axis=0))
    np.testing.assert_allclose(ours[1], spreads[:, 0] ** 2)


def test_one_latent_number_unrolls_a_curve_in_any_units():
    t, x = arc()
    for scale, shift in [(1, 0), (1e-5, 0), (1e4, 1e9)]:
        model = GPLVM.fit(x * scale + shift, 1)
        assert abs(stats.spearmanr(model.latents[:, 0], t).statistic) > 0.999
        assert np.sqrt(model.noise) / scale == pytest.approx(0.1, rel=0.2)


def test_nearly_duplicate_samples_leave_positive_variances():
    x = np.vstack([arc(8)[1] + 1e-12 * copy for copy in range(4)])
    model = GPLVM.fit(x)
    means, variances = model.predict(model.latents)
    assert (variances > 0).all()
    np.testing.assert_allclose(means, x, atol=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: GPLVM.fit(x.repeat(51, axis=0)), "random subset"),
        (lambda x: GPLVM.fit(x * 0), "does not vary"),
        (lambda x: GPLVM.fit(x * np.nan), "NaN"),
        (lambda x: GPLVM.fit(x, init=x), "init needs shape"),
        (lambda x: GPLVM.fit(x, prior=-1), "prior"),
        (lambda x: GPLVM(x, x[:5], 1, 1), "latents has 5"),
        (lambda x: GPLVM(x, x, 1, 0), "positive"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(arc()[1])
