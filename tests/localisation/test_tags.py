from datetime import datetime

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL.ExifTags import GPS, IFD, Base
from pillow_heif import register_heif_opener

from probvision.io import read_image
from probvision.localisation import Tags, read_tags

PACKET = (
    '<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:maker="urn:maker" {}>{}</rdf:Description>'
    '</rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
)
SYDNEY = {
    GPS.GPSLatitude: (33, 51, 36),
    GPS.GPSLatitudeRef: "S",
    GPS.GPSLongitude: (151, 12, 18),
    GPS.GPSLongitudeRef: "E",
}
CAMERA = {
    Base.FocalLengthIn35mmFilm: 24,
    Base.DateTimeOriginal: "2024:03:09 14:05:59",
    Base.SubsecTimeOriginal: "25",
}


def attributes(**values):
    return PACKET.format(" ".join(f'maker:{k}="{v}"' for k, v in values.items()), "")


def elements(**values):
    return PACKET.format("", "".join(f"<maker:{k}>{v}</maker:{k}>" for k, v in values.items()))


def saved(path, xmp="", camera=(), gps=(), orientation=1):
    exif = PIL.Image.Exif()
    exif[Base.Orientation] = orientation
    exif[IFD.Exif] = dict(camera)
    exif[IFD.GPSInfo] = dict(gps)
    pixels = np.zeros((32, 48), np.uint8)
    pixels[:8] = 255  # the top of the sensor
    PIL.Image.fromarray(pixels).save(path, exif=exif.tobytes(), xmp=xmp.encode())
    return path


@pytest.mark.parametrize("suffix", ["jpg", "webp", "heic"])
@pytest.mark.parametrize("form", [attributes, elements])
def test_every_tag_is_read(tmp_path, suffix, form):
    register_heif_opener()
    xmp = form(RelativeAltitude="+87.30", FlightYawDegree="-33.5")
    tags = read_tags(saved(tmp_path / f"a.{suffix}", xmp, CAMERA, SYDNEY))
    assert (tags.height, tags.heading, tags.focal_length) == (87.3, 326.5, 24)
    assert tags.gps == pytest.approx((-33.86, 151.205))
    assert tags.time == datetime(2024, 3, 9, 14, 5, 59, 250_000)


@pytest.mark.parametrize(
    ("roll", "pitch", "yaw", "heading"),
    [(0, 0, 0, 152), (0, -90, 0, 0), (0, -89.9, -40, 320), (180, -90, -40, 140)],
)
def test_the_gimbal_is_believed_only_if_it_reports_its_angles(tmp_path, roll, pitch, yaw, heading):
    gimbal = {"GimbalRollDegree": roll, "GimbalPitchDegree": pitch, "GimbalYawDegree": yaw}
    xmp = attributes(FlightYawDegree=152, **gimbal)
    assert read_tags(saved(tmp_path / "a.jpg", xmp)).heading == heading


def test_other_makers_tags_are_read(tmp_path):
    xmp = elements(Yaw="12.5", AboveGroundAltitude="6025/100")
    assert read_tags(saved(tmp_path / "a.jpg", xmp)) == Tags(height=60.25, heading=12.5)
    phone = saved(tmp_path / "b.jpg", gps={GPS.GPSImgDirection: 201.5}, orientation=6)
    assert read_tags(phone) == Tags(heading=201.5)


def test_a_sensor_half_as_wide_as_film_doubles_the_focal_length(tmp_path):
    camera = {Base.FocalLength: 14.0, Base.ExifImageWidth: 3600, Base.ExifImageHeight: 2400}
    camera |= {Base.FocalPlaneXResolution: 2000.0, Base.FocalPlaneResolutionUnit: 3}
    assert read_tags(saved(tmp_path / "a.jpg", camera=camera)).focal_length == pytest.approx(28)


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_the_heading_is_that_of_the_photo_as_it_is_shown(tmp_path, orientation):
    path = saved(tmp_path / "a.jpg", attributes(Yaw=0), orientation=orientation)
    north_up = np.rot90(read_image(path), -round(read_tags(path).heading / 90))
    assert north_up[:8].min() > 200


@pytest.mark.parametrize("text", ["", "nan", "inf", "high", "1/0", "-1e9", "1e9"])
def test_nonsense_is_left_out(tmp_path, text):
    xmp = attributes(RelativeAltitude=text, FlightYawDegree=text)
    camera = {Base.FocalLengthIn35mmFilm: 0, Base.DateTimeOriginal: "0000:00:00 00:00:00"}
    no_fix = SYDNEY | {GPS.GPSLatitude: (0, 0, 0), GPS.GPSLongitude: (0, 0, 0)}
    assert read_tags(saved(tmp_path / "a.jpg", xmp, camera, no_fix)) == Tags()


def test_broken_xmp_does_not_hide_the_exif_and_a_missing_file_is_an_error(tmp_path):
    assert read_tags(saved(tmp_path / "a.jpg", "<x:xmp", CAMERA)).focal_length == 24
    with pytest.raises(FileNotFoundError):
        read_tags(tmp_path / "b.jpg")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, 700), st.integers(0, 255))
def test_a_damaged_byte_never_raises_or_gives_an_impossible_tag(tmp_path_factory, place, byte):
    path = tmp_path_factory.getbasetemp() / "damaged.jpg"
    data = bytearray(saved(path, attributes(Yaw=10), CAMERA, SYDNEY).read_bytes())
    data[place] = byte
    path.write_bytes(data)
    tags = read_tags(path)
    assert tags.heading is None or 0 <= tags.heading < 360
    assert tags.gps is None or abs(tags.gps[0]) <= 90
