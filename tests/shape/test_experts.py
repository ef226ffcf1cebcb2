import numpy as np
import pytest
from scipy import fft
from scipy.special import ndtr

from probvision.geometry import Pose
from probvision.image import to_grey
from probvision.image.correlation import respond
from probvision.image.gradients import edge_cells
from probvision.shape import Patches, Profiles, Votes
from probvision.shape._close_up import CloseUp
from probvision.shape._patches import centred_patches, faded_spectra, respond_nearby
from probvision.shape.settings import ACTIVE

# A tilted rectangle, with a landmark at each corner and in the middle of each side.
POSE = Pose(30 * np.array([[0.8, -0.6], [0.6, 0.8]]), np.array([70.0, 55]))
RING = np.array([[-1, -1], [0, -1], [1, -1], [1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0]])
SHAPE = POSE(RING * [1, 0.6])
UPRIGHT = POSE.inverse(np.dstack(np.meshgrid(np.arange(150), np.arange(120))))
IMAGE = np.uint8(40 + 150 * ndtr(30 * ([1, 0.6] - abs(UPRIGHT))).prod(axis=2))
OUTLINES = [[*range(8), 0]]


def test_a_close_up_samples_the_picture_where_its_pose_says():
    y, x = np.indices((70, 110))
    image, shape = np.uint8(x + 2 * y), np.array([[30.0, 25], [80, 30], [52.5, 44]])
    for scale in 0.5, 3, 9:
        pose = Pose(scale * np.array([[0.8, -0.6], [0.6, 0.8]]), np.array([200.0, 140]))
        close_up = CloseUp.around(image, shape, pose, pixel=1, margin=2, colour=False)
        expected = shape @ [1, 2]
        assert 255 * close_up.brightness_at(shape) == pytest.approx(expected, abs=1)


def test_edge_cells_add_up_to_the_gradient():
    y, x = np.indices((8, 12))
    directions = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1], [1, 0], [-1, 0], [0, 1], [0, -1]])
    units = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    cells = edge_cells(3.0 * x - 7.0 * y)
    assert cells.shape == (8, 3, 5)
    assert cells[:, 1, 2] @ units == pytest.approx([6, -14], rel=1e-3)


def test_mean_shift_weighs_the_likelihood_against_the_distance():
    votes = Votes(np.array([[[10.0, 16], [5, 5]]]), np.array([[0, 2.0]]))
    proposals = votes.mean_shift(np.array([[10.0, 5]]), bandwidth=3)
    assert proposals == pytest.approx(np.array([[13, 5]]))


def test_a_profile_finds_its_edge_from_two_pitches_away():
    experts = Profiles.fit([IMAGE], SHAPE[None], [POSE], 0.05, OUTLINES)
    astray = SHAPE + POSE.matrix @ [0, 0.1]
    places = experts.look(IMAGE, astray, POSE).places[:, :, 0]
    assert places[[1, 5]] == pytest.approx(SHAPE[[1, 5]])
    assert places[[3, 7]] == pytest.approx(astray[[3, 7]])  # it cannot slide along an edge


def test_a_patch_finds_its_corner_with_a_response_near_one():
    experts = Patches.fit([IMAGE], SHAPE[None], [POSE], 0.1)
    votes = experts.look(IMAGE, SHAPE + POSE.matrix @ [0.2, -0.1], POSE)
    corners = [0, 2, 4, 6]
    assert votes.mean_shift(SHAPE + 5, bandwidth=100)[corners] == pytest.approx(
        SHAPE[corners], abs=1.5
    )
    assert votes.log_likelihoods[corners].max(axis=1) / ACTIVE.sharpness == pytest.approx(
        0.8, abs=0.25
    )


def test_a_patch_finds_a_corner_that_shows_only_in_colour():
    image = np.where(IMAGE[..., None] > 115, [200, 80, 100], [50, 156, 102]).astype(np.uint8)
    assert np.ptp(to_grey(image)) == 0
    experts = Patches.fit([image], SHAPE[None], [POSE], 0.1)
    astray = SHAPE + POSE.matrix @ [0.2, -0.1]
    proposals = experts.look(image, astray, POSE).mean_shift(astray, bandwidth=100)
    assert proposals[::2] == pytest.approx(SHAPE[::2], abs=2)


@pytest.mark.parametrize(
    ("outlines", "message"),
    [([[0, 1, 2]], "landmark 3 is on no outline"), ([range(1, 9)], "landmarks end at 7")],
)
def test_outlines_must_cover_exactly_the_landmarks(outlines, message):
    with pytest.raises(ValueError, match=message):
        Profiles.fit([IMAGE], SHAPE[None], [POSE], 0.05, outlines)


@pytest.mark.parametrize("side", [12, 16])
def test_the_matrix_transforms_correlate_as_scipy_s_do(side):
    rng = np.random.default_rng(0)
    cells = rng.normal(3, 5, (4, 25, 31)).astype(np.float32)
    corners = np.array([[0, 9], [15, 0], [4, 5]])
    filters = fft.rfft2(rng.normal(size=(3, 4, side, side))).astype(np.complex64)
    patches = np.array([cells[:, y : y + side, x : x + side] for x, y in corners], float)
    patches -= patches.mean(axis=(2, 3), keepdims=True)
    fade = np.cos(np.pi * (np.arange(side) - side // 2) / (side + 1))
    everywhere = respond(filters, fft.rfft2(patches * np.outer(fade, fade)))
    nearby = slice(side // 2 - side // 3, side // 2 + side // 3 + 1)

    laid_out = filters.swapaxes(0, 2).copy().swapaxes(0, 2)
    found = respond_nearby(laid_out, faded_spectra(centred_patches(cells, corners, side)))
    assert found == pytest.approx(everywhere[:, nearby, nearby].reshape(3, -1), abs=1e-3)


def test_a_close_up_averages_a_fine_pattern_away():
    stripes = np.tile(np.uint8([0, 200]), (90, 70))
    pose = Pose(4 * np.eye(2), np.array([70.0, 45]))
    close_up = CloseUp.around(stripes, pose(RING * 5), pose, pixel=1, margin=2, colour=True)
    assert close_up.levels[0] == pytest.approx(100 / 255, abs=1e-6)
    assert close_up.levels[1:] == pytest.approx(0, abs=1e-6)
