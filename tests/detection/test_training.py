from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scipy import ndimage

from probvision.command.training import face_network, face_training
from probvision.course import datasets
from probvision.detection import (
    Cascade,
    Features,
    Recipe,
    boost,
    discrete,
    gentle,
    jittered,
    next_stage,
    train_stages,
)
from probvision.image import resize, to_grey

SIZE = (14, 18)
FACES = np.array([resize(face, *SIZE) for face in datasets.faces().images])
SCENES = [to_grey(scene)[::2, ::2] for scene in datasets.scenes()]
SMALL = Recipe(sizes=[2, 4, 8], negatives=400, features=500)


@pytest.mark.parametrize("options", [{}, {"voting": discrete, "carry": False}])
def test_each_stage_learns_from_what_fools_the_others(options):
    recipe = Recipe(sizes=[4, 16, 40], negatives=400, features=500, **options)
    run = list(train_stages(jittered(FACES[:300], SIZE, 3), SCENES[:30], recipe))
    stages = run[-1].stages
    assert stages.ends.tolist() == [4, 20, 60]
    assert (stages.first(2).judge(run[2].negatives)[0] == 2).all()
    assert len(run[2].negatives) > 100
    assert run[-1].recall >= 0.99**3 - 0.01
    assert np.mean(stages.judge(FACES[300:])[0] == 3) > 0.75
    levels = [level for scene in SCENES[30:] for level in Cascade(stages).levels(scene, 1.5)]
    assert np.mean(np.concatenate([level.passed.ravel() for level in levels]) == 3) < 0.05


def test_an_interrupted_command_goes_on_from_its_last_stage(tmp_path, monkeypatch):
    monkeypatch.setattr(face_training, "RECIPE", SMALL)
    monkeypatch.setattr(face_training, "face_windows", lambda _: FACES)
    monkeypatch.setattr(face_training.public_sets, "backgrounds", lambda _: [])
    material = face_network.Material(FACES[:20], SCENES[:4], list(datasets.faces().images[:4]))
    monkeypatch.setattr(face_network, "read_material", lambda _: material)
    monkeypatch.setattr(face_network, "ROUNDS", 2)
    monkeypatch.setattr(face_network, "STEPS", 3)
    monkeypatch.setattr(face_network, "LONGEST_SIDE", 80)

    def interrupted(*arguments, **options):
        yield from islice(train_stages(*arguments, **options), 2)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(face_training, "train_stages", interrupted)
        with pytest.raises(KeyboardInterrupt):
            face_training.train_faces(tmp_path, tmp_path / "mine.npz")
    before = Cascade.load(tmp_path / "mine.unfinished.npz").stages
    monkeypatch.setattr(face_training, "face_windows", lambda _: FACES[::2])
    after = Cascade.load(face_training.train_faces(tmp_path, tmp_path / "mine.npz")).stages
    assert Cascade.load(tmp_path / "mine.npz").network.side == 24
    assert (len(before), len(after)) == (2, 3)
    assert (after.first(2).thresholds == before.thresholds).all()
    assert [path.name for path in tmp_path.iterdir()] == ["mine.npz"]


@pytest.mark.parametrize(
    ("objects", "backgrounds", "message"),
    [
        ([FACES[0], FACES[1, :9]], SCENES, "of one size"),
        (FACES[:5], SCENES, "12 or more"),
        (FACES, [SCENES[0][:9]], "as large as a window"),
        (FACES, [], "as large as a window"),
    ],
)
def test_bad_input_is_named(objects, backgrounds, message):
    with pytest.raises(ValueError, match=message):
        next(train_stages(objects, backgrounds, SMALL))


def test_training_takes_a_generator_and_draws_from_it():
    def first_stage(rng):
        return next(train_stages(FACES[:100], SCENES[:5], SMALL, rng=rng)).stages.thresholds

    rng = np.random.default_rng(5)
    stumps = first_stage(rng)
    assert np.array_equal(first_stage(np.random.default_rng(5)), stumps)
    assert not np.array_equal(first_stage(rng), stumps)


def test_the_stage_threshold_is_set_on_the_last_sixth_of_the_objects():
    recipe = Recipe(sizes=[30], recall=0.8, negatives=400, features=300)
    progress = next(train_stages(FACES[:300], SCENES[:10], recipe))
    passed, _ = progress.stages.judge(FACES[250:300])
    assert progress.recall == np.mean(passed == 1)
    assert 0.8 <= progress.recall <= 0.84


@pytest.mark.parametrize("carry", [True, False])
def test_a_stage_boosts_from_the_scores_so_far_only_if_they_are_carried(carry):
    recipe = Recipe(sizes=[3], negatives=200, features=100, carry=carry)
    first = next(train_stages(FACES, SCENES[:5], recipe))
    stages = replace(first.stages, stage_thresholds=[-99])  # so that every window reaches the next
    windows = np.concatenate([FACES, first.negatives])
    is_face = np.arange(len(windows)) < len(FACES)
    scores = stages.judge(windows)[1] * carry
    _, expected = next(boost(Features.sample(*SIZE, 100), windows, is_face, scores, gentle))
    longer = next_stage(stages, 1, FACES, first.negatives, FACES, recipe, np.random.default_rng(0))
    assert longer.votes[-1] == pytest.approx([expected.below, expected.above])


def test_jittered_copies_move_a_dot_as_far_as_is_promised():
    picture = np.zeros((31, 41), np.uint8)
    picture[14:17, 27:30] = 250  # 8 pixels to the right of the middle
    copies = jittered([picture, 0 * picture], (25, 15), 300, turn=5)
    assert copies.shape == (600, 15, 25)
    assert not copies[300:].any()
    y, x = np.transpose([ndimage.center_of_mass(copy) for copy in copies[:300]]) - [[7], [12]]
    assert np.mean(x < 0) == pytest.approx(0.5, abs=0.1)
    assert abs(abs(x) - 8).max() < 1.6
    shift_variance = 1 / 6  # of a triangular distribution from -1 to 1
    assert y.var() == pytest.approx((8 * np.radians(5)) ** 2 + shift_variance, rel=0.2)
