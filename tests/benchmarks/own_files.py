"""A reader's files for each notebook, `n` times the usual size, written in the current folder.

Each function returns the settings that point a notebook at them.
"""

from itertools import cycle, islice
from pathlib import Path

import numpy as np
import PIL.Image

from probvision import curves, io
from probvision.course import datasets
from probvision.course.simulated import flights, plants, unlabelled
from probvision.image import random_crops
from tests.benchmarks import jobs


def photo(n):
    side = round(3400 * n**0.5)
    PIL.Image.fromarray(datasets.photo("astronaut")).resize((side, side)).save("photo.jpg")
    return {"photo": "photo.jpg"}


def boxed_photo(n):
    box = np.multiply([60, 60, 2400, 3300], n**0.5)
    return photo(n) | {"box": ",".join(map(str, box)), "save_to": "cut-out.png"}


def table(n):
    jobs.as_csv("table.csv", np.column_stack([jobs.rows(n), jobs.labels(n)]))
    return {"table": "table.csv"}


def folder(n):
    for name in "cat", "coffee":
        Path("pets", name).mkdir(parents=True)
        for index, crop in enumerate(random_crops(datasets.photo(name), 50 * n, 200)):
            PIL.Image.fromarray(crop).resize((800, 600)).save(f"pets/{name}/{index}.jpg")
    return {"folder": "pets"}


def landmarks(n):
    jobs.as_csv("faces.csv", jobs.faces(n, 200)[1].reshape(-1, 136))
    return {"landmarks": "faces.csv"}


def clip(n):
    frames = list(io.read_frames(datasets.ball_path()))
    io.write_video("clip.mp4", islice(cycle(frames + frames[::-1]), 300 * n))
    return {"clip": "clip.mp4", "box": "81,120,14,14"}


def flight(n):
    tile = jobs.ground(2.5 * n)
    jobs.as_jpeg("map.jpg", tile.image)
    Path("drone").mkdir()
    for index in range(3 * n):
        jobs.as_jpeg(f"drone/{index}.jpg", flights.Shot((500, 500), 12 * index).of(tile).photo)
    return {"photo": "drone", "map_file": "map.jpg", "bounds": ",".join(map(str, tile.bounds))}


def scene(n):
    curves.write_scene("plant.json", jobs.scene(n))
    return {"scene_file": "plant.json"}


def tangle(n):
    traced = unlabelled.scene(plants.plant(8 * n))
    curves.write_scene("tangle.json", curves.Scene(traced.cameras, [], unlabelled=traced.polylines))
    return {"scene_file": "tangle.json"}


FILES = {
    "01": photo,
    "02": photo,
    "03": table,
    "04": folder,
    "05": photo,
    "06": photo,
    "07": landmarks,
    "08": landmarks,
    "09": clip,
    "10": table,
    "11": photo,
    "12": flight,
    "13": scene,
    "14": tangle,
    "15": boxed_photo,
}
