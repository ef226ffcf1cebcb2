"""Notebook 09: follow a target through the reader's clip."""

import math
import os
import tempfile
from base64 import b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path

import ipywidgets
import numpy as np
import PIL.Image
from IPython.display import publish_display_data
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from PIL import ImageDraw

from probvision._support.arrays import Floats, Image, Mask
from probvision.course import plots
from probvision.course.display import Figure, subplots
from probvision.course.mime import EXPORTING
from probvision.course.own_data.results import announce, unused
from probvision.course.plots.tracks import FOUND, LOST
from probvision.image import shrink, to_rgb
from probvision.io import read_frames, write_video
from probvision.tracking import track_file

PLAYER_SIDE = 480  # pixels
PLAYER_FRAMES = 900  # A longer clip is thinned to this, so that the page stays light.
STILLS = 6


def open_clip(clip: str | Path, box: Sequence[float] | None, save_to: str | Path | None) -> Figure:
    """Track a box through a clip, play the result, and draw its trajectory and six frames.

    Parameters
    ----------
    clip : str or Path
        A video, a GIF or a folder of pictures.
    box : (x, y, width, height), or None
        The target in the first frame, in pixels. Without it, that frame is shown.
    save_to : str or Path, optional
        A folder in which to write the track, as a table and as a video.

    Returns
    -------
    Figure
    """
    clip = Path(clip)
    frames = read_frames(clip)
    if box is None:
        figure, ax = subplots(size=(6, 4), alt="The clip's first frame, with its coordinates")
        plots.picture(ax, next(iter(frames)), f"{clip.name}: now choose a box round the target")
        ax.set_axis_on()
        ax.set(xlabel="x (px)", ylabel="y (px)")
        return figure

    csv = video = None
    if save_to:
        stem = f"{clip.stem}-track"
        csv, video = unused(Path(save_to, f"{stem}.csv"), Path(save_to, f"{stem}.mp4"))
    result = track_file(clip, box, csv=csv, video=video)
    boxes, lost = result
    print(f"{clip.name}: {len(lost)} frames, and the target is lost in {lost.sum()}.")
    if csv and video:
        announce(csv, video)

    figure, axes = subplots(
        3,
        3,
        size=(9, 7),
        alt="Six frames of the clip, each with the tracker's box; then the target's trajectory "
        "over the first frame, and its x and y against time",
    )
    stills = np.unique(np.linspace(0, len(lost) - 1, STILLS).round().astype(int)).tolist()
    for ax in axes.flat[:STILLS]:
        ax.set_axis_off()
    step = math.ceil(len(lost) / PLAYER_FRAMES)

    def for_the_player() -> Iterator[Image]:
        """Decode the clip once, for the stills and the player both."""
        for index, frame in enumerate(frames):
            if index == 0:
                plots.tracks.trajectory(
                    axes[-1], frame, result.times(frames.rate), result.centres, lost
                )
            if index in stills:
                _draw_still(axes.flat[stills.index(index)], frame, index, boxes, lost)
            if index % step == 0:
                yield _small_with_box(frame, boxes[index], LOST if lost[index] else FOUND)

    _play(for_the_player(), frames.rate / step)
    return figure


def _draw_still(ax: Axes, frame: Image, index: int, boxes: Floats, lost: Mask) -> None:
    plots.picture(ax, frame, f"frame {index}: lost" if lost[index] else f"frame {index}")
    plots.box(ax, boxes[index], LOST if lost[index] else FOUND)


def _small_with_box(frame: Image, box: Floats, colour: str) -> Image:
    small = PIL.Image.fromarray(to_rgb(shrink(frame, PLAYER_SIDE)))
    x, y, width, height = box * small.width / frame.shape[1]
    ImageDraw.Draw(small).rectangle([x, y, x + width, y + height], outline=to_hex(colour), width=2)
    return np.asarray(small)


def _play(frames: Iterator[Image], rate: float) -> None:
    """Show a player: a widget in Jupyter, so that the saved notebook stays small."""
    with tempfile.TemporaryDirectory() as folder:
        write_video(Path(folder, "track.mp4"), frames, rate)
        content = Path(folder, "track.mp4").read_bytes()
    if EXPORTING in os.environ:
        source = f"data:video/mp4;base64,{b64encode(content).decode()}"
        options = 'controls loop muted playsinline aria-label="The tracked clip"'
        publish_display_data({"text/html": f'<video {options} src="{source}"></video>'})
        return
    layout = {"width": f"{PLAYER_SIDE}px", "max_width": "100%", "max_height": f"{PLAYER_SIDE}px"}
    player = ipywidgets.Video(value=content, format="mp4", loop=False, layout=layout)
    note = {"text/plain": "Run this cell in Jupyter to play the tracked clip."}
    publish_display_data(player._repr_mimebundle_() | note)
