"""What a camera wrote in a photo's EXIF and XMP tags about how the photo was taken."""

import math
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from xml.etree import ElementTree as ET

import PIL.Image
from PIL.ExifTags import GPSTAGS, IFD, TAGS
from pillow_heif import register_heif_opener

from probvision.io._pages import DAMAGE

FILM_DIAGONAL = math.hypot(36, 24)  # of a frame of 35 mm film, in millimetres
MILLIMETRES = {2: 25.4, 3: 10, 4: 1}  # in each of EXIF's units of length
INCHES = 2  # the unit if none is given
# A tag outside these limits is a placeholder, such as 0, or is damaged.
HEIGHTS = (1, 20_000)  # in metres
FOCAL_LENGTHS = (5, 2000)  # in millimetres
ANGLES = (-360, 360)  # in degrees
# For each EXIF orientation: how far clockwise the top, as shown, is from the top of the sensor.
TURNS = {3: 180, 4: 180, 5: 270, 6: 270, 7: 90, 8: 90}
DESCRIPTION = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}Description"

type Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Tags:
    """How a photo was taken, according to its camera. Each is None if it is absent or nonsense.

    Parameters
    ----------
    height : float, optional
        In metres above the point of take-off, which need not be level with the ground in view.
    heading : float, optional
        Where the top of the photo points, as `read_image` shows it, in degrees clockwise from
        north.
    focal_length : float, optional
        In millimetres, of the lens that would give the same view on 35 mm film.
    gps : (latitude, longitude), optional
        Of the camera, in degrees.
    time : datetime, optional
        By the camera's clock, with no time zone.
    """

    height: float | None = None
    heading: float | None = None
    focal_length: float | None = None
    gps: tuple[float, float] | None = None
    time: datetime | None = None


def read_tags(path: str | Path) -> Tags:
    """Read a photo's height, heading, focal length, GPS position and time.

    The heading is the first of these that the file has: the yaw of a gimbal that reports its
    angles, the camera's yaw, the compass direction of the picture, and the aircraft's yaw.

    Parameters
    ----------
    path : str or Path
        A picture file. A damaged tag is left out, and the others are still read.

    Returns
    -------
    Tags

    Examples
    --------
    >>> from probvision.course import datasets
    >>> read_tags(datasets.photo_path("astronaut")).height is None
    True
    """
    fields = _read_fields(Path(path).expanduser())
    height = _number(fields, "RelativeAltitude", HEIGHTS)
    height = height or _number(fields, "AboveGroundAltitude", HEIGHTS)
    return Tags(height, _heading(fields), _focal_length(fields), _gps(fields), _time(fields))


def _read_fields(path: Path) -> Fields:
    """Gather by name all of a file's XMP and EXIF tags that can be read."""
    register_heif_opener()
    fields: dict[str, Any] = {}
    unreadable = (*DAMAGE, PIL.Image.DecompressionBombError)
    # Pillow warns of each damaged tag that it skips.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"), suppress(*unreadable):
        picture = PIL.Image.open(file)
        with suppress(*unreadable):
            fields |= _xmp_fields(picture.info["xmp"])
        exif = picture.getexif()
        fields |= _named(exif, TAGS)
        for directory, names in [(IFD.Exif, TAGS), (IFD.GPSInfo, GPSTAGS)]:
            with suppress(*unreadable):
                fields |= _named(exif.get_ifd(directory), names)
    return fields


def _named(directory: Mapping[int, Any], names: Mapping[int, str]) -> Fields:
    """Give EXIF's numbered tags their names."""
    return {names[code]: value for code, value in directory.items() if code in names}


def _xmp_fields(packet: bytes) -> Fields:
    """Return an XMP packet's properties, which may be attributes or elements, without prefixes."""
    properties: dict[str, Any] = {}
    for description in ET.fromstring(packet.strip(b"\0 \r\n")).iter(DESCRIPTION):
        properties |= description.attrib
        properties |= {element.tag: element.text for element in description}
    return {name.rpartition("}")[2]: text for name, text in properties.items()}


def _number(fields: Fields, name: str, limits: tuple[float, float]) -> float | None:
    """Read a tag such as 24, "+119.70" or "1197/10", if it is there and within the limits."""
    numerator, _, denominator = str(fields.get(name)).partition("/")
    try:
        value = float(numerator) / float(denominator or 1)
    except ValueError, ZeroDivisionError:
        return None
    least, most = limits
    return value if least <= value <= most else None


def _heading(fields: Fields) -> float | None:
    """Return where the top of the upright photo points, by the best tag that there is."""
    turn = TURNS.get(fields.get("Orientation", 1), 0)
    candidates = [
        (_gimbal_yaw(fields), turn),
        (_number(fields, "CameraYawDegree", ANGLES), turn),
        (_number(fields, "Yaw", ANGLES), turn),
        (_number(fields, "GPSImgDirection", ANGLES), 0),  # of the picture, not of the sensor
        (_number(fields, "FlightYawDegree", ANGLES), turn),
    ]
    for yaw, correction in candidates:
        if yaw is not None:
            return (yaw + correction) % 360
    return None


def _gimbal_yaw(fields: Fields) -> float | None:
    """Return where the top of the sensor points, unless the gimbal writes 0 for every angle."""
    yaw = _number(fields, "GimbalYawDegree", ANGLES)
    pitch = _number(fields, "GimbalPitchDegree", ANGLES)
    roll = _number(fields, "GimbalRollDegree", ANGLES)
    if yaw is None or not (yaw or pitch or roll):
        return None
    return yaw + (roll or 0)  # looking straight down, both turn about the same axis


def _focal_length(fields: Fields) -> float | None:
    """Return the 35 mm equivalent, as it is given or else from the size of the sensor."""
    if given := _number(fields, "FocalLengthIn35mmFilm", FOCAL_LENGTHS):
        return given
    try:
        diagonal = math.hypot(float(fields["ExifImageWidth"]), float(fields["ExifImageHeight"]))
        unit = MILLIMETRES[fields.get("FocalPlaneResolutionUnit", INCHES)]
        sensor_diagonal = unit * diagonal / float(fields["FocalPlaneXResolution"])
        equivalent = float(fields["FocalLength"]) * FILM_DIAGONAL / sensor_diagonal
    except DAMAGE:
        return None
    least, most = FOCAL_LENGTHS
    return equivalent if least <= equivalent <= most else None


def _gps(fields: Fields) -> tuple[float, float] | None:
    """Return the (latitude, longitude). A receiver with no fix writes zeros, or the status V."""
    try:
        latitude = _degrees(fields, "GPSLatitude", {"N": 1, "S": -1})
        longitude = _degrees(fields, "GPSLongitude", {"E": 1, "W": -1})
    except DAMAGE:
        return None
    has_fix = (latitude, longitude) != (0, 0) and fields.get("GPSStatus") != "V"
    is_on_earth = abs(latitude) <= 90 and abs(longitude) <= 180
    return (latitude, longitude) if has_fix and is_on_earth else None


def _degrees(fields: Fields, name: str, signs: Mapping[str, int]) -> float:
    """Turn degrees, minutes, seconds and a hemisphere's letter into signed degrees."""
    degrees, minutes, seconds = map(float, fields[name])
    hemisphere = fields[f"{name}Ref"].strip("\0 ").upper()
    return signs[hemisphere] * (degrees + minutes / 60 + seconds / 3600)


def _time(fields: Fields) -> datetime | None:
    """Return when the shutter opened, with any fraction of a second."""
    try:
        time = datetime.strptime(fields["DateTimeOriginal"].strip("\0 "), "%Y:%m:%d %H:%M:%S")
    except DAMAGE:
        return None
    digits = str(fields.get("SubsecTimeOriginal")).strip("\0 ")
    return time + timedelta(seconds=float(f"0.{digits}") if digits.isdecimal() else 0)
