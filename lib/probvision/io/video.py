"""Reading and writing clips one frame at a time, so that length costs no memory."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from statistics import median

from probvision._support.arrays import Image
from probvision._support.files import replacing
from probvision.image import as_uint8, to_rgb
from probvision.io._pages import NotAPictureError, Page, read_pages
from probvision.io.images import image_files
lazy from probvision.io import _ffmpeg

MAX_PIXELS = 40_000_000  # 8K fits
USUAL_RATE = 30.0
TIMED_PAGES = 9  # an animation's rate comes from several pages, since the first is often held
ENDINGS = {b"GIF8": b"\0;", b"\x89PNG": b"IEND"}  # by how the file starts
TAIL_BYTES = 64  # searched for an ending, since some programs sign their name after it


@dataclass(frozen=True, eq=False)
class Frames:
    """A clip's RGB uint8 (H, W, 3) frames. Each loop over it reads the clip again.

    Attributes
    ----------
    path : Path
        The file or folder.
    rate : float
        Frames a second, on average; 30 if the clip does not say.
    expected : int or None
        About how many frames there are, for a progress bar.
    """

    path: Path
    rate: float
    expected: int | None
    _read: Callable[[], Generator[Image]] = field(repr=False)

    def __iter__(self) -> Generator[Image]:
        return self._read()


def read_frames(path: str | Path) -> Frames:
    """Open a clip, to loop over its frames as a player shows them.

    Parameters
    ----------
    path : str or Path
        A local video, an animated picture such as a GIF, or a folder of numbered pictures. The
        limit is 40 megapixels a frame.

    Returns
    -------
    Frames
        Upright RGB uint8 frames, (H, W, 3). A file that is damaged or cut short raises a
        ValueError, here or when the loop reaches the place.

    Examples
    --------
    >>> from probvision.course import datasets
    >>> frames = read_frames(datasets.ball_path())
    >>> frames.expected, next(iter(frames)).shape
    (295, (240, 320, 3))
    """
    path = Path(path).expanduser().absolute()
    if path.is_dir():
        return _folder(path)
    if not path.is_file():
        raise ValueError(f"There is no file or folder {path}")
    with suppress(NotAPictureError):
        return _animation(path)
    return _video(path)


def _video(path: Path) -> Frames:
    pixels, rate, count = _ffmpeg.survey(path)
    if pixels > MAX_PIXELS:
        raise _too_large(path)
    with closing(_ffmpeg.decode(path)) as trial:
        if next(trial, None) is None:
            raise ValueError(f"{path} holds no frames, or is cut short")
    return Frames(path, rate or USUAL_RATE, count, partial(_ffmpeg.decode, path))


def _animation(path: Path) -> Frames:
    _require_ending(path)
    delays = []  # in milliseconds
    with closing(read_pages(path, MAX_PIXELS)) as pages:
        for page in islice(pages, TIMED_PAGES):
            delays.append(page.tags.get("duration") or 1000 / USUAL_RATE)
    if page.count == 1:
        raise ValueError(f"{path} is a single picture; give a video, or a folder of frames")
    if "version" in page.tags:  # a GIF, in which Pillow steps over damage and FFmpeg does not
        _ffmpeg.require_whole(path)
    return _pictures(path, 1000 / median(delays), page.count, [path])


def _require_ending(path: Path) -> None:
    """Refuse a GIF or PNG that lacks its closing mark, which Pillow takes for a shorter clip."""
    with path.open("rb") as file:
        ending = ENDINGS.get(file.read(4))
        file.seek(max(path.stat().st_size - TAIL_BYTES, 0))
        if ending and ending not in file.read():
            raise ValueError(f"{path} is damaged or cut short: part of the file is missing")


def _folder(path: Path) -> Frames:
    pictures = image_files(path)
    files = [file for file in pictures if re.search(r"\d", file.stem)] or pictures
    return _pictures(path, USUAL_RATE, len(files), files)


def _pictures(path: Path, rate: float, count: int, files: list[Path]) -> Frames:
    """Make a clip of pictures. Deep ones share one scale, or the clip would flicker."""
    pages = partial(_pages, files, count // len(files))
    _, first = next(pages())
    extremes = None
    if first.deep:
        darkest, brightest = zip(*(page.extremes() for _, page in pages()), strict=True)
        extremes = min(darkest), max(brightest)
    return Frames(path, rate, count, partial(_shown, pages, extremes))


def _pages(files: list[Path], pages_each: int) -> Iterator[tuple[Path, Page]]:
    for file in files:
        for page in islice(read_pages(file, MAX_PIXELS), pages_each):
            yield file, page


def _shown(
    pages: Callable[[], Iterator[tuple[Path, Page]]], extremes: tuple[float, float] | None
) -> Generator[Image]:
    return _alike((file, page.shown(extremes)) for file, page in pages())


def _alike(frames: Iterable[tuple[Path, Image]]) -> Generator[Image]:
    """Yield pictures as RGB, provided that they are of one size. Each comes with its file."""
    first = None
    for index, (path, frame) in enumerate(frames):
        height, width = frame.shape[:2]
        if width * height > MAX_PIXELS:
            raise _too_large(path)
        size = f"{width}×{height}"
        first = first or size
        if size != first:
            raise ValueError(f"{path}: frame {index} is {size}, but the first is {first}")
        yield frame if frame.ndim == 3 else to_rgb(frame)


def _too_large(path: Path) -> ValueError:
    return ValueError(f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels a frame")


def as_mp4(path: str | Path) -> Path:
    """Refuse a name that `write_video` cannot write.

    Parameters
    ----------
    path : str or Path
        It must end in .mp4.

    Returns
    -------
    Path
    """
    if Path(path).suffix.lower() != ".mp4":
        raise ValueError(f"Cannot write {path}: a video's name must end in .mp4")
    return Path(path)


def write_video(path: str | Path, frames: Iterable[Image], rate: float = USUAL_RATE) -> None:
    """Write frames as an H.264 .mp4 file that browsers play, whole or not at all.

    Parameters
    ----------
    path : str or Path
        A name that ends in .mp4.
    frames : iterable of arrays
        Grey (H, W) or RGB (H, W, 3) pictures of one size. An odd width or height grows by one
        pixel, as browsers require.
    rate : float
        Frames a second.
    """
    path = as_mp4(path)
    if not 0.001 <= rate <= 100_000:
        raise ValueError(f"rate must be from 0.001 to 100,000 frames a second, not {rate}")
    checked = _alike((path, as_uint8(frame, "each frame")) for frame in frames)
    first = next(checked, None)
    if first is None:
        raise ValueError(f"Cannot write {path}: there are no frames")
    with replacing(path) as scratch:
        try:
            _ffmpeg.encode(scratch, chain([first], checked), float(rate))
        except _ffmpeg.Error as error:
            raise ValueError(f"Cannot write {path}: {error.strerror}") from None
