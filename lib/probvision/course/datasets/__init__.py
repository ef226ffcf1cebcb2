"""Real data: the sets that come with the course."""

# Each name loads on first use, so a notebook waits only for its own.
lazy from probvision.course.datasets import landmark_sets, neurons, places
lazy from probvision.course.datasets.bundled import (
    DATA,
    FACE_SHAPE,
    Ball,
    Boxed,
    Faces,
    SkinPhoto,
    ball,
    ball_path,
    crowns,
    data_files,
    faces,
    heart,
    pedestrians,
    photo,
    photo_path,
    portraits,
    scenes,
    skin_photos,
    solvay,
)
lazy from probvision.course.datasets.detection_sets import (
    are_right,
    face_picture,
)
lazy from probvision.course.datasets.detector_windows import DetectorExamples, detector_examples
lazy from probvision.course.datasets.landmark_sets import (
    FACE_OUTLINES,
    Landmarks,
    apes,
    brains,
    face_landmarks,
    mice,
    wings,
)
lazy from probvision.course.datasets.patches import face_patches
lazy from probvision.course.datasets.places import MAP_TABLE, graffiti, las_vegas
lazy from probvision.course.datasets.stereo import StereoPair, motorcycle

__all__ = [
    "DATA",
    "FACE_OUTLINES",
    "FACE_SHAPE",
    "MAP_TABLE",
    "Ball",
    "Boxed",
    "DetectorExamples",
    "Faces",
    "Landmarks",
    "SkinPhoto",
    "StereoPair",
    "apes",
    "are_right",
    "ball",
    "ball_path",
    "brains",
    "crowns",
    "data_files",
    "detector_examples",
    "face_landmarks",
    "face_patches",
    "face_picture",
    "faces",
    "graffiti",
    "heart",
    "landmark_sets",
    "las_vegas",
    "mice",
    "motorcycle",
    "neurons",
    "pedestrians",
    "photo",
    "photo_path",
    "places",
    "portraits",
    "scenes",
    "skin_photos",
    "solvay",
    "wings",
]
