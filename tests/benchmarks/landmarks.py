"""A landmark search beside dlib's shape predictor, on people whom neither has seen."""

from functools import partial

import numpy as np

from probvision.course import datasets
from probvision.image import to_rgb
from probvision.shape import ActiveShapeModel
from tests.benchmarks.measure import duration, seconds
from tests.evaluation.shapes import box_round, dlib_search, errors, resized, search_from_box

PEOPLE = 30  # who train the models; the other ten test them
ZOOM = 3  # dlib rounds landmarks to whole pixels, which would cost it dear at the bundled size
LARGE = (3000, 4000)  # rows and columns


def in_a_large_photo(image, shape):
    """Enlarge a face to about 800 pixels across, in a colour picture of 12 megapixels."""
    image, shape = resized(image, shape, 4)
    rows, columns = np.subtract(LARGE, image.shape) // 2
    padded = np.pad(image, [(rows, rows), (columns, columns)], "edge")
    return to_rgb(padded), shape + np.array([columns, rows])


def trial(search, examples):
    """The time of one search, and the mean error as a share of the outer eye distance."""
    jobs = [partial(search, image, box_round(shape)) for image, shape in examples]
    took, found = seconds(lambda: [job() for job in jobs], budget=0.5)
    truth = np.array([shape for _, shape in examples])
    eyes = np.linalg.norm(truth[:, 36] - truth[:, 45], axis=1)
    return took / len(jobs), np.mean(errors(found, truth) / eyes)


def speed():
    faces = datasets.faces()
    pairs = zip(faces.images, datasets.face_landmarks(), strict=True)
    examples = [resized(image, shape, ZOOM) for image, shape in pairs]
    train = [examples[i] for i in np.flatnonzero(faces.person < PEOPLE)[::3]]
    test = [examples[i] for i in np.flatnonzero(faces.person >= PEOPLE)[::2]]
    images = [image for image, _ in train]
    shapes = np.array([shape for _, shape in train])

    peer = dlib_search(images, shapes)
    # The pretrained model learned other annotators' landmarks, which its error here includes.
    models = {
        f"trained on {len(train)} faces": ActiveShapeModel.fit(images, shapes),
        "pretrained": ActiveShapeModel.pretrained(),
    }
    sizes = {"276×336": test, "12 megapixels": [in_a_large_photo(*pair) for pair in test[::5]]}
    for size, pictures in sizes.items():
        peer_time, peer_error = trial(peer, pictures)
        for name, model in models.items():
            our_time, our_error = trial(search_from_box(model), pictures)
            yield {
                "Job": f"68 landmarks, {name}, {size}",
                "Ours": duration(our_time),
                "Peer": f"{duration(peer_time)} dlib",
                "Ratio": f"{peer_time / our_time:.2f}×",
                "Our error": f"{our_error:.2%}",
                "Peer's error": f"{peer_error:.2%}",
            }
