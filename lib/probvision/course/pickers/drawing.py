"""Many boxes on many pictures. Each goes into a file beside the pictures as soon as it is drawn."""

import csv
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from probvision._support.files import replacing
from probvision.course.pickers.fields import Fields, File, preview
from probvision.io import image_files, read_boxes

DRAWN = "drawn-boxes.csv"


@dataclass
class Boxes(File):
    """Boxes to draw on a folder's pictures, or a file of them from another tool.

    The function gets the path of the chosen file, or else of the drawn boxes, or else None.

    Parameters
    ----------
    value : str or None
        The path of a file of boxes.
    on : str
        The name of the `File` that holds the folder.

    Attributes
    ----------
    kind, example
        As for `File`, but fixed.
    """

    kind: str = field(default="boxes", init=False)
    example: Path | None = field(default=None, init=False)
    on: str

    def _depends_on(self) -> tuple[str, ...]:
        return (self.on,)

    def _folder(self, fields: Fields) -> Path | None:
        """Return the reader's folder. Nothing is drawn on an example."""
        folder = fields[self.on]
        return folder._argument(self.on, fields) if folder.value else None

    def _argument(self, name: str, fields: Fields) -> Path | None:
        folder = self._folder(fields)
        if not self.value and folder is not None and (folder / DRAWN).exists():
            return folder / DRAWN
        path: Path | None = super()._argument(name, fields)
        return path

    def _options(self, fields: Fields) -> dict[str, Any]:
        options = super()._options(fields)
        try:
            folder = self._folder(fields)
            if folder is not None and not self.value:
                options["page"] = _page(folder, image_files(folder)[0].name)
        except (OSError, ValueError) as error:
            options["trouble"] = str(error)
        return options

    def _answer(self, request: dict[str, Any], fields: Fields) -> dict[str, Any]:
        folder = self._folder(fields)
        name = request["picture"]
        if folder is None or name not in [file.name for file in image_files(folder)]:
            raise ValueError(f"{name} is no longer in the folder. Run this cell again.")
        if request["action"] != "show":
            _change(folder, name, request["action"], request.get("box", []))
        return _page(folder, name)


def _drawn(folder: Path) -> dict[str, list[list[float]]]:
    if not (folder / DRAWN).exists():
        return {}
    return {name: boxes.tolist() for name, boxes in read_boxes(folder / DRAWN).items()}


def _change(folder: Path, name: str, action: str, box: list[float]) -> None:
    """Add or remove one box, or mark a picture as empty. The file is the only record."""
    drawn = _drawn(folder)
    boxes = drawn.setdefault(name, [])
    if action == "add" and min(box[2:]) > 0:
        boxes.append(box)
    if action == "remove" and box in boxes:
        boxes.remove(box)
    if action != "empty" and not boxes:  # Only the reader can say that it has no object.
        del drawn[name]
    if not drawn:
        (folder / DRAWN).unlink(missing_ok=True)
        return
    with (
        replacing(folder / DRAWN) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(["image", "x", "y", "width", "height"])
        for picture, some in drawn.items():
            rows = [[f"{number:g}" for number in one] for one in some] or [[""] * 4]
            writer.writerows([picture, *row] for row in rows)


def _page(folder: Path, name: str) -> dict[str, Any]:
    """Return what the browser needs to show one picture and its boxes."""
    drawn = _drawn(folder)
    page = {
        "name": name,
        "names": [file.name for file in image_files(folder)],
        "boxes": drawn.get(name),
        "total": sum(map(len, drawn.values())),
        "file": (folder / DRAWN).as_posix(),
    }
    try:
        picture, size = preview(folder / name)
    except (OSError, ValueError) as error:  # The other pictures must stay within reach.
        return page | {"trouble": str(error)}
    return page | {"picture": picture, "size": size}
