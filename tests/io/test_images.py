"""Pictures read as a viewer shows them."""

import cv2
import numpy as np
import PIL.Image
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ImageCms

from probvision.course import datasets
from probvision.io import image_files, images, read_image

RGB = np.random.default_rng(0).integers(256, size=(6, 9, 3), dtype=np.uint8)
GREY = RGB[..., 0]


def in_bits(pixels, bits):
    return np.rint(pixels * ((2**bits - 1) / 255)).astype(np.uint16)


def with_palette(pixels):
    """Give each colour an entry of its own. Pillow's `quantize` may merge near ones."""
    colours, entries = np.unique(pixels.reshape(-1, 3), axis=0, return_inverse=True)
    picture = PIL.Image.fromarray(entries.reshape(pixels.shape[:2]).astype(np.uint8))
    picture.putpalette(colours.tobytes())
    return picture


def by_opencv(path, pixels):
    """Write a PNG, or a TIFF compressed by LZW."""
    cv2.imwrite(str(path), pixels[..., ::-1] if pixels.ndim == 3 else pixels)


def in_planes(path, pixels):
    planes = np.moveaxis(np.atleast_3d(pixels), -1, 0).squeeze()
    layout = {"planarconfig": "separate", "photometric": "rgb"} if pixels.ndim == 3 else {}
    tifffile.imwrite(path, planes, byteorder=">", compression="zlib", **layout)


@pytest.mark.parametrize(
    ("orientation", "stored"),
    [
        (1, RGB),
        (2, RGB[:, ::-1]),
        (3, RGB[::-1, ::-1]),
        (4, RGB[::-1]),
        (5, RGB.swapaxes(0, 1)),
        (6, np.rot90(RGB)),
        (7, RGB[::-1, ::-1].swapaxes(0, 1)),
        (8, np.rot90(RGB, -1)),
    ],
)
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_a_phone_s_rotation_is_applied(tmp_path, orientation, stored, suffix):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    PIL.Image.fromarray(stored).save(tmp_path / f"a.{suffix}", exif=exif)
    assert np.array_equal(read_image(tmp_path / f"a.{suffix}"), RGB)
    with_palette(stored).save(tmp_path / f"palette.{suffix}", exif=exif)
    assert np.array_equal(read_image(tmp_path / f"palette.{suffix}"), RGB)
    PIL.Image.fromarray(in_bits(stored[..., 0], 12)).save(tmp_path / f"deep.{suffix}", exif=exif)
    assert np.array_equal(read_image(tmp_path / f"deep.{suffix}"), GREY)


@pytest.mark.parametrize(
    ("picture", "suffix", "expected"),
    [
        (PIL.Image.fromarray(GREY), "png", GREY),
        (PIL.Image.fromarray(GREY).convert("LA"), "png", GREY),
        (PIL.Image.fromarray(GREY > 99), "png", (GREY > 99) * 255),
        (PIL.Image.fromarray(GREY * np.uint16(257)), "png", GREY),
        (PIL.Image.fromarray(GREY * np.uint16(257)), "pgm", GREY),
        (PIL.Image.fromarray(GREY.astype(np.int32)), "tif", GREY),
        (PIL.Image.fromarray(GREY / np.float32(255)), "tif", GREY),
        (with_palette(RGB), "gif", RGB),
        (PIL.Image.fromarray(RGB).convert("CMYK"), "tif", RGB),
        (PIL.Image.fromarray(RGB).convert("RGBA"), "png", RGB),
        (PIL.Image.new("RGBA", (9, 6), (200, 0, 0, 0)), "png", np.full_like(RGB, 255)),
    ],
)
def test_modes_and_depths(tmp_path, picture, suffix, expected):
    picture.save(tmp_path / f"a.{suffix}")
    pixels = read_image(tmp_path / f"a.{suffix}")
    assert pixels.dtype == np.uint8
    assert np.array_equal(pixels, expected)


@pytest.mark.parametrize("bits", [8, 10, 11, 12, 14, 16])
@pytest.mark.parametrize("pixels", [GREY, RGB], ids=["grey", "colour"])
@pytest.mark.parametrize(
    ("write", "suffix"),
    [(tifffile.imwrite, "tif"), (in_planes, "tif"), (by_opencv, "tif"), (by_opencv, "png")],
)
def test_fewer_bits_stored_in_sixteen(tmp_path, write, suffix, pixels, bits):
    write(tmp_path / f"a.{suffix}", in_bits(pixels, bits))
    assert np.array_equal(read_image(tmp_path / f"a.{suffix}"), pixels)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(-6, 9), st.sampled_from([np.float32, np.float64]))
def test_floats_in_any_unit_keep_their_contrast(tmp_path_factory, exponent, dtype):
    path = tmp_path_factory.getbasetemp() / "floats.tif"
    tifffile.imwrite(path, (RGB / RGB.max() * 10**exponent).astype(dtype), photometric="rgb")
    shown = read_image(path)
    assert shown.max() >= 63
    assert shown == pytest.approx(RGB * (shown.max() / RGB.max()), abs=1)


@pytest.mark.parametrize(("black", "white"), [(0, 1.02), (0, 260), (-1, 1), (290, 305)])
def test_floats_of_no_usual_scale_are_stretched(tmp_path, black, white):
    ramp = np.arange(256).reshape(8, 32)
    tifffile.imwrite(tmp_path / "a.tif", np.float32(black + ramp / 255 * (white - black)))
    assert np.array_equal(read_image(tmp_path / "a.tif"), ramp)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [1, 4])
@pytest.mark.parametrize(
    ("levels", "no_data"),
    [
        (np.float32(GREY), np.finfo(np.float32).min),
        (np.float32(GREY / 255), 1e20),
        (np.float32(GREY / 255), np.nan),
        (np.float32(GREY / 255), np.inf),
        (GREY / 255, np.finfo(float).min),
        (np.int16(in_bits(GREY, 12)), -9999),
        (in_bits(GREY, 14), 65535),
    ],
)
def test_no_data_does_not_set_the_scale(tmp_path, levels, no_data, rows):
    levels = levels.copy()
    levels[:rows] = no_data
    tifffile.imwrite(tmp_path / "a.tif", levels)
    assert np.array_equal(read_image(tmp_path / "a.tif")[rows:], GREY[rows:])


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        (np.float32([-3e38, 20, 200]), [0, 20, 200]),
        (np.float32([0, 20, 200]), [0, 20, 200]),
        (np.uint16([102, 1023, 65535]), [25, 255, 255]),
        (np.uint16([6553, 65535]), [25, 255]),
        (np.uint16([0, 0]), [0, 0]),
    ],
)
def test_a_drawing_s_few_greys_are_data(tmp_path, levels, expected):
    tifffile.imwrite(tmp_path / "a.tif", levels[None])
    assert read_image(tmp_path / "a.tif").tolist() == [expected]


@pytest.mark.parametrize(
    "negative", [255 - GREY, in_bits(255 - GREY, 12), in_bits(255 - GREY, 16), 1 - GREY / 255]
)
def test_white_is_zero(tmp_path, negative):
    tifffile.imwrite(tmp_path / "a.tif", negative, photometric="miniswhite")
    assert np.array_equal(read_image(tmp_path / "a.tif"), GREY)


@pytest.mark.parametrize("fourth", ["unassalpha", "unspecified"])
def test_a_deep_fourth_band_is_alpha_only_if_it_says_so(tmp_path, fourth):
    opaque = GREY > 99
    bands = np.dstack([in_bits(RGB, 12), opaque * np.uint16(65535)])
    tifffile.imwrite(tmp_path / "a.tif", bands, photometric="rgb", extrasamples=[fourth])
    expected = np.where(opaque[..., None], RGB, 255) if fourth == "unassalpha" else RGB
    assert np.array_equal(read_image(tmp_path / "a.tif"), expected)


def test_opacity_is_upright_and_absent_if_all_is_opaque(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(np.dstack([RGB, GREY]))).save(tmp_path / "a.png", exif=exif)
    image, opacity = images.read_image_and_opacity(tmp_path / "a.png")
    assert np.array_equal(image, read_image(tmp_path / "a.png"))
    assert np.array_equal(opacity, GREY)
    PIL.Image.fromarray(RGB).convert("RGBA").save(tmp_path / "a.png")
    assert images.read_image_and_opacity(tmp_path / "a.png")[1] is None


def test_a_phone_s_heic_photo_is_turned_once(tmp_path):
    photo = read_image(datasets.photo_path("cat"))[:64, :96]
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    stored = pillow_heif.from_pillow(PIL.Image.fromarray(np.rot90(photo)))
    stored.save(tmp_path / "IMG_1.HEIC", quality=95, exif=exif.tobytes())
    (path,) = image_files(tmp_path)
    assert np.mean(abs(read_image(path) - photo.astype(int))) < 3


@pytest.mark.parametrize("name", ["imageio:chelsea.png", "<video0>", "a.zip/b.png"])
def test_a_name_is_only_ever_a_local_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.zip").mkdir()
    PIL.Image.fromarray(RGB).save(tmp_path / name, "png")
    assert np.array_equal(read_image(name), RGB)


def test_a_colour_profile_is_applied_and_a_broken_one_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    for profile, expected in [(swapped, RGB[..., ::-1]), (b"nonsense", RGB)]:
        PIL.Image.fromarray(RGB).save(tmp_path / "a.png", icc_profile=profile)
        assert read_image(tmp_path / "a.png") == pytest.approx(expected.astype(int), abs=2)


def test_bad_files_are_named(tmp_path, monkeypatch):
    PIL.Image.fromarray(RGB).save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:120])
    (tmp_path / "words.jpg").write_text("hello")
    with pytest.raises(ValueError, match=r"cut\.png is damaged"):
        read_image(tmp_path / "cut.png")
    with pytest.raises(ValueError, match=r"words\.jpg is not a picture"):
        read_image(tmp_path / "words.jpg")
    monkeypatch.setattr(images, "MAX_PIXELS", 50)
    with pytest.raises(ValueError, match="over the limit"):
        read_image(tmp_path / "whole.png")


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("suffix", ["avif", "bmp", "gif", "jpg", "png", "tif", "webp"])
def test_a_changed_byte_gives_a_picture_or_names_the_file(tmp_path, suffix, monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 10_000)
    PIL.Image.fromarray(RGB).save(path := tmp_path / f"a.{suffix}")
    content = path.read_bytes()
    for place in range(0, min(len(content), 300), 2):
        path.write_bytes(content[:place] + bytes([content[place] ^ 7]) + content[place + 1 :])
        try:
            outcome = read_image(path)
        except ValueError as error:
            outcome = str(error)
        assert path.name in outcome if isinstance(outcome, str) else outcome.dtype == np.uint8


def test_folders_are_listed_in_numeric_order_without_strays(tmp_path):
    with pytest.raises(ValueError, match="no pictures"):
        image_files(tmp_path)
    for name in ["f10.JPG", "F2.png", "f1.jpg", ".DS_Store", "._f1.jpg", "Thumbs.db"]:
        (tmp_path / name).touch()
    assert [path.name for path in image_files(tmp_path)] == ["f1.jpg", "F2.png", "f10.JPG"]


@pytest.mark.parametrize(
    "stems",
    [
        ["t_0.25", "t_0.5", "t_1.0", "t_1.125", "t_2", "t_10.5"],
        ["t=-1.5", "t=-0.25", "t=0", "t=0.5"],
        ["shot-1", "shot-2", "shot-10"],
        ["frame.1", "frame.2", "frame.10"],
        ["take1.1", "take1.2", "take1.10", "take2.1"],
        ["2024.1.9", "2024.1.10", "2024.2.1", "2024.10.1"],
        ["1e5", "2a", "info", "nan"],
    ],
)
def test_numbers_in_names_are_read_as_a_person_would(tmp_path, stems):
    for stem in stems:
        (tmp_path / f"{stem}.png").touch()
    assert [path.stem for path in image_files(tmp_path)] == stems
