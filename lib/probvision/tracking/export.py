"""Saving a track as a table and as an annotated video."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, Mask, Seed
from probvision._support.files import replacing
from probvision._support.progress import with_progress
from probvision.io import Frames, image_files, read_frames, write_video
from probvision.io.video import USUAL_RATE, as_mp4
from probvision.tracking._boxes import centre_of
from probvision.tracking._drawing import annotate
from probvision.tracking.tracker import State, track


class Track(NamedTuple):
    """Where the target was in each of T frames.

    Attributes
    ----------
    boxes : (T, 4) array
        Its (x, y, width, height), in pixels.
    lost : (T,) boolean array
        Where this is true, the box is only a guess.
    """

    boxes: Floats
    lost: Mask

    @property
    def centres(self) -> Floats:
        """The (x, y) of each box's middle, shape (T, 2)."""
        return np.array([centre_of(box) for box in self.boxes])

    def times(self, rate: float) -> Floats:
        """Return each frame's time.

        Parameters
        ----------
        rate : float
            Frames a second.

        Returns
        -------
        (T,) array
            In seconds from the first frame.
        """
        return np.arange(len(self.boxes)) / rate


def csv_lines(rows: Iterable[tuple[Floats, bool, float]]) -> Iterator[str]:
    """Format a track as a table.

    Parameters
    ----------
    rows : iterable of (box, lost, time)
        One for each frame. The time is in seconds.

    Yields
    ------
    str
        A header, and then a line for each frame.
    """
    yield "frame,x,y,width,height,lost,time,centre_x,centre_y\n"
    for frame, (box, lost, time) in enumerate(rows):
        x, y, width, height = box
        centre_x, centre_y = centre_of(box)
        yield (
            f"{frame},{x:z.2f},{y:z.2f},{width:.2f},{height:.2f},{int(lost)},"
            f"{time:.4f},{centre_x:z.2f},{centre_y:z.2f}\n"
        )


def save_track(path: str | Path, states: Iterable[State]) -> None:
    """Write a CSV file with a row for each frame.

    The columns are frame (from 0), x, y, width, height, lost (0 or 1), time (in seconds), centre_x
    and centre_y.

    Parameters
    ----------
    path : str or Path
        It is written whole or not at all.
    states : iterable of State
        From `track`.
    """
    with replacing(path) as scratch, scratch.open("w", newline="") as file:
        states = with_progress(states, None, "frame")
        file.writelines(csv_lines((state.box, state.lost, state.time) for state in states))


def save_video(path: str | Path, frames: Iterable[Image], states: Iterable[State]) -> None:
    """Write a video of the frames, each with its box and up to 100 particles drawn on.

    Parameters
    ----------
    path : str or Path
        A name that ends in .mp4.
    frames : iterable of (H, W, 3) or (H, W) arrays
        Those from `read_frames` keep their rate. Any others play at 30 a second.
    states : iterable of State
        One for each frame, from `track`.
    """
    if isinstance(frames, Iterator) and isinstance(states, Iterator):
        raise ValueError(
            "frames and states can each be read only once, so they may share the frames out; "
            "give the frames as a list or from read_frames"
        )
    rate = USUAL_RATE
    expected = None
    if isinstance(frames, Frames):
        _require_output(Path(path).expanduser(), frames.path)
        rate = frames.rate
        expected = frames.expected
    write_video(path, with_progress(_annotated(frames, states), expected, "frame"), rate)


def track_file(
    clip: str | Path,
    box: ArrayLike,
    *,
    csv: str | Path | None = None,
    video: str | Path | None = None,
    rng: Seed = 0,
) -> Track:
    """Track a target through a clip, and write the table and video that are asked for.

    The clip is decoded once, and only boxes are kept. Unless the whole job succeeds, existing
    files stay as they were.

    Parameters
    ----------
    clip : str or Path
        A video, a GIF or a folder of numbered pictures.
    box : (4,) array
        The target's (x, y, width, height) in the first frame, in pixels.
    csv, video : str or Path, optional
        Where to write what `save_track` and `save_video` would.
    rng : int or Generator
        The seed, or the source of random numbers.

    Returns
    -------
    Track
        `.boxes`, `.lost` and `.centres`, with a row for each frame.
    """
    frames = read_frames(clip)
    table = None if csv is None else Path(csv).expanduser()
    film = None if video is None else as_mp4(video).expanduser()
    if table and film and table.resolve() == film.resolve():
        raise ValueError(f"The table and the video cannot both be {table}")
    boxes: list[Floats] = []
    lost: list[bool] = []

    def recorded() -> Iterator[tuple[Image, State]]:
        for frame, state in _frames_with_states(frames, box, rng):
            boxes.append(state.box)
            lost.append(state.lost)
            yield frame, state

    with ExitStack() as stack:
        scratch = {path: _reserve(stack, path, frames.path) for path in (table, film) if path}
        if film:
            drawn = (annotate(frame, state) for frame, state in recorded())
            write_video(scratch[film], drawn, frames.rate)
        else:
            for _ in recorded():
                pass
        result = Track(np.array(boxes), np.array(lost))
        if table:
            lines = csv_lines(zip(boxes, lost, result.times(frames.rate), strict=True))
            scratch[table].write_text("".join(lines), newline="")
    return result


def _frames_with_states(frames: Frames, box: ArrayLike, rng: Seed) -> Iterator[tuple[Image, State]]:
    """Track, and give each state with its frame. itertools.tee would hold dozens of frames."""
    waiting: deque[Image] = deque()

    def remembered() -> Iterator[Image]:
        for frame in with_progress(frames, frames.expected, "frame"):
            waiting.append(frame)
            yield frame

    for state in track(remembered(), box, rng=rng):
        yield waiting.popleft(), state


def _annotated(frames: Iterable[Image], states: Iterable[State]) -> Iterator[Image]:
    for index, (frame, state) in enumerate(zip_longest(frames, states)):
        if frame is None or state is None:
            short = "frames" if frame is None else "states"
            raise ValueError(f"Each frame needs one state, but the {short} end after {index}")
        yield annotate(frame, state)


def _require_output(path: Path, clip: Path) -> None:
    """Refuse to write over a folder, a device or any part of the clip."""
    if not path.exists():
        return
    if not path.is_file():
        raise ValueError(f"Cannot write {path}: it is a folder or a device, not a file")
    sources = image_files(clip) if clip.is_dir() else [clip]
    if any(path.samefile(source) for source in sources):
        raise ValueError(f"Writing {path} would destroy the clip; choose another name")


def _reserve(stack: ExitStack, path: Path, clip: Path) -> Path:
    """Create the scratch file for `path` now, so that a bad name fails before the long work."""
    try:
        _require_output(path, clip)
        scratch = stack.enter_context(replacing(path))
        scratch.touch()
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror}") from None
    return scratch
