"""Faces found in the MIT+CMU photos beside OpenCV's cascades, and cars in the UIUC photos."""

import cv2
import numpy as np

from probvision.command.training.public_sets import half_of
from probvision.course import datasets
from probvision.detection import Cascade
from probvision.geometry import iou
from probvision.image import resize
from tests import public_sets

ALLOWED_PER_130 = (10, 31, 95)  # the paper's counts of false detections, on 130 photos


def match(boxes, scores, truths, is_right):
    """Each detection's score, and whether it is the best one on some true object."""
    free = list(range(len(truths)))
    for index in np.argsort(-np.asarray(scores), kind="stable"):
        hit = next((t for t in free if is_right(boxes[index], truths[t])), None)
        free = [t for t in free if t != hit]
        yield scores[index], hit is not None


def curve(outcomes):
    """The true and false detections at each distinct score, from the highest down."""
    scores, right = np.array(sorted(outcomes, reverse=True)).T
    last_of_equals = np.append(np.diff(scores) != 0, True)
    return right.cumsum()[last_of_equals], (1 - right).cumsum()[last_of_equals]


def holds_face(box, face):
    inside = ((face >= box[:2]) & (face <= box[:2] + box[2:])).all()
    return inside and box[2] <= 5 * np.linalg.norm(face[0] - face[1])


def ours(cascade, **options):
    def detect(photo):
        found = cascade.detect(photo, **options)
        return found.boxes, found.scores

    return detect


def opencv(name, neighbours=1):
    peer = cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_{name}.xml")
    return lambda photo: peer.detectMultiScale2(photo, 1.1, neighbours)  # scored by neighbours


def face_row(name, detect, photos):
    outcomes = [o for photo, faces in photos for o in match(*detect(photo), faces, holds_face)]
    (true, false), total = curve(outcomes), sum(len(faces) for _, faces in photos)
    row = {f"{total} faces in {len(photos)} photos": name}
    for allowed in (round(count * len(photos) / 130) for count in ALLOWED_PER_130):
        row[f"{allowed} false"] = f"{true[false <= allowed].max(initial=0) / total:.1%}"
    return row | {"Every detection": f"{true[-1] / total:.1%}, {false[-1]:.0f} false"}


def faces(data):
    photos, cascade = public_sets.mit_cmu(data), Cascade.pretrained()
    yield face_row("Ours", ours(cascade), photos)
    yield face_row("Ours, `least_score=0`", ours(cascade, least_score=0), photos)
    for name in ("frontalface_default", "frontalface_alt"):
        yield face_row(f"OpenCV `{name}`", opencv(name), photos)


def marks(detect, photo, truths):
    """How many of the true boxes are found, and how many detections are false."""
    boxes, scores = detect(photo)
    right = [hit for _, hit in match(boxes, scores, truths, lambda a, b: iou(a, b) > 0.4)]
    return f"{sum(right)} of {len(truths)}, {len(right) - sum(right)} false"


def large_photo_row(name, detect, aerial, portraits):
    solvay = datasets.solvay()
    height, width = solvay.image.shape
    enlarged = [resize(photo, 4000, 2250) for photo in aerial]
    counts = [len(detect(photo)[0]) for photo in enlarged]
    sharp_count = sum(len(detect(photo)[0]) for photo in aerial)
    sharp_megapixels = sum(photo.size for photo in aerial) / 1e6
    alone = sum(len(detect(portrait)[0]) == 1 for portrait in portraits)
    row = {
        "At the defaults": name,
        "False in an aerial photo enlarged to 9 MP": f"{np.mean(counts):.2f}",
        "False in 9 MP of them, not enlarged": f"{9 * sharp_count / sharp_megapixels:.2f}",
        "Portraits with exactly one face": f"{alone} of {len(portraits)}",
    }
    group = resize(solvay.image, 4 * width, 4 * height)
    row["Solvay, enlarged to 10 MP"] = marks(detect, group, 4 * solvay.boxes)
    for scale in (1, 0.65):
        small = resize(solvay.image, round(scale * width), round(scale * height))
        large = enlarged[0].copy()
        large[: small.shape[0], : small.shape[1]] = small
        face_width = scale * np.median(solvay.boxes[:, 2])
        row[f"Faces of {face_width:.0f} px in 9 MP"] = marks(detect, large, scale * solvay.boxes)
    return row


def large_photos(data):
    """Use the halves that training leaves out. The drone's last photo shows a person."""
    aerial = half_of(data, "drone/photos", 0)[:-1]
    portraits = half_of(data, "london", 0)
    yield large_photo_row("Ours", ours(Cascade.pretrained()), aerial, portraits)
    peer = opencv("frontalface_alt", neighbours=3)
    yield large_photo_row("OpenCV `frontalface_alt`", peer, aerial, portraits)


def cars(data):
    """Train on the crops and detect in the photos, both with the defaults."""
    crops, others, photos = public_sets.uiuc_cars(data)
    boxes = [[(0, 0, 100, 40)]] * len(crops) + [[]] * len(others)
    cascade = Cascade.fit([*crops, *others], boxes)
    detect = ours(cascade, least_score=0)

    def is_car(box, corner):
        return np.linalg.norm((box[:2] + box[2:] / 2 - corner - [50, 20]) / [25, 10]) <= 1

    outcomes = []
    for photo, corners in photos:
        outcomes += match(*detect(photo), corners, is_car)
    kept = [is_right for score, is_right in outcomes if score >= cascade.least_score]
    (true, false), total = curve(outcomes), sum(len(corners) for _, corners in photos)
    recall = np.minimum(true / total, true / (true + false)).max()
    yield {
        "UIUC": f"{total} cars",
        "Stages": len(cascade.stages),
        "Recall at equal precision": f"{recall:.1%}",
        "By default": f"{sum(kept) / total:.1%}, {kept.count(False)} false",
    }
