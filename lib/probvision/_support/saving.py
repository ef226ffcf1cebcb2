"""Saving and loading models: one .npz file each, with no pickle."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Self
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from probvision._support.files import replacing

type Arrays = dict[str, NDArray[Any]]

MAX_BYTES = 2_000_000_000  # once unpacked
LARGEST = 1e15  # so that products of a model's numbers cannot overflow

_KINDS: dict[str, type[Saveable]] = {}  # the only classes that a file can ask for


class Saveable:
    """Gives a frozen dataclass `save` and `load`.

    Its fields may be arrays, numbers, text, None, other such dataclasses, or tuples of these.
    Loading calls the constructors, so their checks apply to the file. A model that has a file
    layout of its own overrides `_to_arrays` and `_from_arrays`.
    """

    FORMAT: ClassVar[int] = 1

    def __init_subclass__(cls) -> None:
        """Let files name the new class."""
        super().__init_subclass__()
        known = _KINDS.get(cls.__name__, cls)
        if known.__module__ == cls.__module__:  # a cell that is run again redefines its class
            _KINDS[cls.__name__] = cls

    def save(self, path: str | Path) -> None:
        """Write the model to an .npz file, whole or not at all.

        Parameters
        ----------
        path : str or Path
            Missing folders are made, and a file that is there is replaced.
        """
        arrays = self._to_arrays()
        if sum(np.asarray(array).nbytes for array in arrays.values()) > MAX_BYTES:
            raise ValueError(f"This model is over the limit of {MAX_BYTES // 10**6:,} MB to save")
        kind = type(self).__name__
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, kind=kind, format=self.FORMAT, **arrays)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a model that `save` wrote, in this release or an earlier one.

        Parameters
        ----------
        path : str or Path
            The file that `save` wrote.

        Returns
        -------
        The model.

        Raises
        ------
        ValueError
            If the file is damaged, is too new, or holds another kind of model.
        """
        kind = cls.__name__
        with Path(path).expanduser().open("rb") as file:
            try:
                arrays = _unpacked(file)
                saved_kind = arrays.pop("kind").item()
                if saved_kind not in [ancestor.__name__ for ancestor in cls.__mro__]:
                    raise ValueError(f"it holds a {saved_kind}")
                if arrays["format"].item() not in range(1, cls.FORMAT + 1):
                    raise ValueError(
                        f"its format, {arrays['format']}, is unknown; upgrade probvision"
                    )
                return cls._from_arrays(arrays)
            except AttributeError, BadZipFile, LookupError, RecursionError, TypeError:
                raise ValueError(f"{path} is not a saved {kind}, or is damaged") from None
            except ValueError as error:
                raise ValueError(f"Cannot open {path} as a {kind}: {error}") from None

    def _to_arrays(self) -> dict[str, Any]:
        """Return what to store, by name: here, every array, and the rest as JSON in `layout`."""
        arrays: Arrays = {}
        layout = _describe(self, "model", arrays)
        return {"layout": json.dumps(layout), **arrays}

    @classmethod
    def _from_arrays(cls, arrays: Arrays) -> Self:
        """Undo `_to_arrays`. The file's `format` is among the arrays."""
        layout = json.loads(arrays["layout"].item())
        return cls(**_rebuild_fields(layout, arrays))


def require_ordinary_numbers(arrays: Arrays, texts: tuple[str, ...] = ()) -> None:
    """Refuse stored arrays that hold NaN, huge numbers or, except for those named, text."""
    for name, array in arrays.items():
        if name in texts:
            continue
        if array.dtype.kind not in "biuf" or not (abs(array * 1.0) <= LARGEST).all():
            raise ValueError(f"{name} must hold numbers within ±{LARGEST:g}, and no NaN")


def _describe(value: Any, name: str, arrays: Arrays) -> Any:
    """Return a value in JSON's terms, and move each array that it holds into `arrays`."""
    if isinstance(value, Saveable):
        parts = {}
        for field in fields(value):  # type: ignore[arg-type]
            if field.init:
                part = getattr(value, field.name)
                parts[field.name] = _describe(part, f"{name}.{field.name}", arrays)
        return {"kind": type(value).__name__, "fields": parts}
    if isinstance(value, tuple | list):
        return [_describe(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
    if isinstance(value, np.ndarray):
        is_text = value.dtype.kind in "OT"  # only text of fixed width is stored without pickle
        arrays[name] = np.array(value.tolist()) if is_text else value
        if arrays[name].dtype == object:
            kind = type(value.flat[0]).__name__
            raise ValueError(f"{name} holds {kind} objects; to save it, fit with .astype(str)")
        return {"array": name}
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, int | float | str):
        return value
    raise ValueError(f"{name} is a {type(value).__name__}, which cannot be saved")


def _rebuild(layout: Any, arrays: Arrays) -> Any:
    if isinstance(layout, list):
        return tuple(_rebuild(item, arrays) for item in layout)
    if not isinstance(layout, dict):
        return layout
    if "array" in layout:
        return arrays[layout["array"]]
    if layout["kind"] not in _KINDS:
        raise ValueError(f"it holds a {layout['kind']}; define that class first")
    return _KINDS[layout["kind"]](**_rebuild_fields(layout, arrays))


def _rebuild_fields(layout: Any, arrays: Arrays) -> dict[str, Any]:
    return {name: _rebuild(part, arrays) for name, part in layout["fields"].items()}


def _unpacked(file: BinaryIO) -> Arrays:
    try:
        if sum(member.file_size for member in ZipFile(file).infolist()) <= MAX_BYTES:
            archive = np.lib.npyio.NpzFile(file)
            return {name: np.asarray(archive[name]) for name in archive}
    except Exception as error:  # zipfile, zlib and NumPy have a dozen kinds between them
        raise BadZipFile from error
    raise ValueError(f"unpacked, it is over the limit of {MAX_BYTES // 10**6:,} MB")
