"""Reading OpenCV's cascades of stumps on upright Haar features."""

import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np

from probvision.detection.features import Features
from probvision.detection.stages import Stages

MAX_BYTES = 20_000_000
LARGEST_NUMBER = 2**15  # in a rectangle, which no window's side can reach

# How OpenCV judges a window.
RIM = 1  # pixels along each side that its mean and standard deviation leave out
FLAT = 10  # levels: the standard deviation up to which a window is rejected
STAGE_TOLERANCE = 1e-5  # by which a score may fall short of the stage threshold


def read_stages(path: str | Path) -> Stages:
    """Read a cascade's XML file, and refuse any other kind of cascade by name."""
    path = Path(path).expanduser()
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a cascade")
    try:
        root = ET.parse(path).getroot()
        _require_upright_haar(root)
        return _stages(root)
    except ET.ParseError as error:
        raise ValueError(f"{path} is not XML, or is cut short: {error}") from None
    except LookupError, OverflowError:
        raise ValueError(f"{path} is damaged: a stump's numbers or feature are missing") from None
    except ValueError as error:
        raise ValueError(f"Cannot read {path}: {error}") from None


def _require_upright_haar(root: ET.Element) -> None:
    if root.find("*[@type_id='opencv-haar-classifier']") is not None:
        raise ValueError("it is in OpenCV's old format; convert it with CascadeClassifier.convert")
    kind = root.findtext("*/featureType", "").strip()
    if not kind:
        raise ValueError("it is not a cascade")
    if kind != "HAAR":
        raise ValueError(f"it has {kind} features, not Haar")
    if any(int(flag.text or 0) for flag in root.iterfind("*/features/_/tilted")):
        raise ValueError("it has tilted features, and only upright ones are supported")


def _stages(root: ET.Element) -> Stages:
    width = int(root.findtext("*/width", "0"))
    height = int(root.findtext("*/height", "0"))
    area = (width - 2 * RIM) * (height - 2 * RIM)
    features = dict(enumerate(root.iterfind("*/features/_")))
    rectangles = []
    thresholds = []
    votes = []
    ends = []
    stage_thresholds = []
    for stage in root.iterfind("*/stages/_"):
        for stump in stage.iterfind("weakClassifiers/_"):
            node = _numbers(stump.findtext("internalNodes"))  # two children, feature, threshold
            leaves = _numbers(stump.findtext("leafValues"))
            if len(node) > 4:
                raise ValueError("it has trees, and only stumps are supported")
            rectangles.append(_rectangles(features[int(node[2])]))
            thresholds.append(node[3] * area)  # OpenCV divides a feature by the area too.
            votes.append([leaves[0], leaves[1]])
        ends.append(len(thresholds))
        stage_thresholds.append(_numbers(stage.findtext("stageThreshold"))[0] - STAGE_TOLERANCE)
    numbers = np.array(rectangles)
    if not rectangles or not (abs(numbers) < LARGEST_NUMBER).all() or (numbers % 1).any():
        raise ValueError("it needs stumps, on rectangles whose weights are small whole numbers")
    return Stages(
        (width, height),
        Features(numbers.astype(int)),
        np.array(thresholds),
        np.array(votes),
        np.array(ends),
        np.array(stage_thresholds),
        carry=False,
        rim=RIM,
        flat=FLAT,
        centred=False,
    )


def _rectangles(feature: ET.Element) -> list[list[float]]:
    """Return a feature's rectangles, with spare ones to make up four."""
    parts = [_numbers(part.text) for part in feature.iterfind("rects/_")]
    spare = [0.0, 0.0, 0.0, 0.0, 0.0]
    return parts + [spare] * (4 - len(parts))


def _numbers(text: str | None) -> list[float]:
    return [float(word) for word in (text or "").split()]
