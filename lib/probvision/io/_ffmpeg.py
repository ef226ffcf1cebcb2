"""Decoding and encoding video files with FFmpeg, through PyAV.

imageio's plugin for PyAV hands over bare arrays. It hides the colour tags, the timestamps of
packets and the decoder's word that it patched a frame, and it passes no settings to the encoder.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cache
from pathlib import Path
from threading import Lock

import av
import av.filter
import av.logging
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from probvision._support.arrays import Floats, Image

# Playlists are left out, since they name other files and addresses.
FORMATS = "mov,avi,matroska,mpegts,mpeg,mpegvideo,ogg,flv,asf,dv,mxf,yuv4mpegpipe,gif"
# The default conversion to RGB rounds differently on different processors.
EXACT = "bilinear+accurate_rnd+bitexact"
DEEP_RGB = "gbrp16le"  # in planes, since FFmpeg 8 can garble the packed form, rgb48
EXACT_PIXELS = 1_000_000  # beyond this, speed matters more
# FFmpeg's numbers for a colour matrix, primaries or transfer curve.
BT709 = 1
UNSPECIFIED = 2
PQ = 16
HLG = 18
MATROSKA = "matroska,webm"
MP4 = "mov,mp4,m4a,3gp,3g2,mj2"
# In these, the header's rate may be a guess, or only the tick of the clock.
LOOSE_RATES = (MATROSKA, "avi", "flv", "asf")
RATE_TOLERANCE = 0.02  # a stated rate this near the timestamps' is kept, since they are rounded
LOG_SETTINGS = Lock()  # FFmpeg has one log for all threads

# Linear light, from the wide primaries of BT.2020 to those of sRGB.
WIDE_TO_SRGB = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    dtype=np.float32,
)
HLG_WHITE = 0.265  # the light of white paper, as a share of the peak: a signal of 75%
PQ_WHITE = 203 / 10_000  # the same, in candelas a square metre
KNEE = 0.85  # light above this share of white is compressed, to make room for highlights
BRIGHTEST = 8  # times white; anything brighter looks the same
STEPS_TO_WHITE = 8192  # of linear light, which is enough to tell the darkest sRGB levels apart
FULL_SIGNAL = 255 * 256  # FFmpeg's white, when it converts to 16-bit RGB

Error = av.FFmpegError


@contextmanager
def opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """Give a local file and its video stream. If the block cannot decode it, name the file."""
    only = {"protocol_whitelist": "file", "format_whitelist": FORMATS}
    try:
        container = av.open(f"file:{path}", container_options=only)
    except av.FFmpegError:
        raise ValueError(f"{path} is not a video we can read, or is damaged or cut short") from None
    with container:
        cover = av.stream.Disposition.attached_pic
        streams = [stream for stream in container.streams.video if not stream.disposition & cover]
        if not streams:
            raise ValueError(f"{path} holds no video, only sound or other data")
        if streams[0].codec_context is None:
            raise ValueError(f"{path} is cut short, or its codec is unknown; save it as H.264")
        try:
            yield container, streams[0]
        except av.FFmpegError as error:
            raise ValueError(f"{path} is damaged or cut short: {error.strerror}") from None


def survey(path: Path) -> tuple[int, float | None, int | None]:
    """Return a video's pixels a frame, its rate and its number of frames, without decoding it."""
    with _complaints() as complaints, opened(path) as (container, stream):
        kind = container.format.name
        stated = stream.average_rate or stream.guessed_rate
        rate = float(stated) if stated else None
        count = stream.frames or round((container.duration or 0) / av.time_base * (rate or 0))
        if kind == MP4 and (entries := list(stream.index_entries)):
            if max(entry.pos + entry.size for entry in entries) > path.stat().st_size:
                raise _missing_part()
            count = sum(not entry.is_discard for entry in entries)
        elif kind == MP4 or kind in LOOSE_RATES:
            times = _frame_times(container, stream)
            count = len(times)
            if count > 1 and max(times) > min(times):
                measured = (count - 1) / (max(times) - min(times))
                if not rate or abs(measured / rate - 1) > RATE_TOLERANCE:
                    rate = measured
        # FFmpeg steps over a hole or a cut in a Matroska file, and says so only in its log.
        if any(source == MATROSKA for _, source, _ in complaints):
            raise _missing_part()
        return stream.codec_context.width * stream.codec_context.height, rate, count or None


@contextmanager
def _complaints() -> Iterator[list[tuple[int, str, str]]]:
    """Collect the errors that FFmpeg logs in the block, each as (level, source, text)."""
    with LOG_SETTINGS, av.logging.Capture() as complaints:
        level = av.logging.get_level()
        skip_repeated = av.logging.get_skip_repeated()
        av.logging.set_level(av.logging.ERROR)
        av.logging.set_skip_repeated(False)
        try:
            yield complaints
        finally:
            av.logging.set_level(level)
            av.logging.set_skip_repeated(skip_repeated)


def _frame_times(container: InputContainer, stream: av.VideoStream) -> list[float]:
    """List when each frame is shown, in seconds. Raise if the file ends too soon."""
    kind = container.format.name
    ticks = []
    for packet in container.demux():
        if packet.is_corrupt and kind in ("avi", MP4):
            raise _missing_part()
        tick = packet.dts if kind == "avi" or packet.pts is None else packet.pts  # AVI has no pts
        is_frame = packet.stream_index == stream.index and packet.size > 0
        if is_frame and tick is not None and not packet.is_discard:
            ticks.append(tick)
    if _ends_early(kind, stream, ticks):
        raise _missing_part()
    return [float(tick * (stream.time_base or 0)) for tick in ticks]


def _ends_early(kind: str, stream: av.VideoStream, ticks: list[int]) -> bool:
    """Whether the header promises more. A count is no proof: frames may be dropped or trimmed."""
    if not ticks or not stream.duration or len(ticks) >= stream.frames:
        return False
    if kind == "avi":  # FFmpeg shortens the duration if the file is smaller than it says
        return stream.duration < stream.frames and max(ticks) + 1 < stream.frames
    longest_frame = np.diff(sorted(ticks)).max(initial=0)
    return kind == MP4 and bool(np.ptp(ticks) + 2 * longest_frame < stream.duration)


def require_whole(path: Path) -> None:
    """Decode a clip only to raise if it is damaged."""
    with opened(path) as (container, stream):
        for _ in _whole_frames(container, stream):
            pass


def _missing_part() -> av.InvalidDataError:
    return av.InvalidDataError(0, "part of the file is missing")


def decode(path: Path) -> Generator[Image]:
    """Yield a video's frames as a player shows them, at the size of the first."""
    with opened(path) as (container, stream):
        convert = None
        for frame in _whole_frames(container, stream):
            convert = convert or _converter(frame, stream)
            yield convert(frame)


def _whole_frames(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """Yield the frames, and raise where FFmpeg would patch one up or pass over some."""
    damage = av.InvalidDataError(0, "some frames cannot be decoded")
    indexed = container.format.name in ("avi", MP4)
    unread = sum(entry.size > 0 for entry in stream.index_entries) if indexed else 0
    stream.codec_context.thread_type = "AUTO"
    for packet in container.demux(stream):
        unread -= packet.size > 0
        if packet.is_corrupt:
            raise damage
        # An empty packet repeats a frame, unless it is the last, which empties the decoder.
        for frame in packet.decode() if packet.size or packet.dts is None else []:
            if frame.is_corrupt:
                raise damage
            yield frame
    if unread > 0:
        raise damage


def _converter(first: av.VideoFrame, stream: av.VideoStream) -> Callable[[av.VideoFrame], Image]:
    """Return a function that makes frames like this one upright and RGB."""
    width = first.width
    height = first.height
    # Players take high definition for BT.709 unless it says otherwise.
    guess = first.colorspace == UNSPECIFIED and (width >= 1280 or height > 576)
    matrix = "bt709" if guess else "auto"
    method = EXACT if width * height <= EXACT_PIXELS else "bilinear"
    curve = stream.codec_context.color_trc
    primaries = stream.codec_context.color_primaries
    high_range = curve in (PQ, HLG)

    # One graph of FFmpeg's filters follows the frame's colour tags, and turns it upright.
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_buffer(width=width, height=height, format=first.format, time_base=Fraction(1)),
        graph.add("scale", f"{width}:{height}:flags={method}:in_color_matrix={matrix}"),
        graph.add("format", DEEP_RGB if high_range else "rgb24"),
        *map(graph.add, _turns(first)),
        graph.add("buffersink"),
    ).configure()

    def convert(frame: av.VideoFrame) -> Image:
        graph.vpush(frame)
        pixels = graph.vpull().to_ndarray()
        if high_range:
            return _tone_mapped(pixels, curve, primaries)
        return pixels.copy()  # because the decoder may build the next frame on an RGB one

    return convert


def _tone_mapped(signal: Image, curve: int, primaries: int) -> Image:
    """Turn 16-bit RGB of high dynamic range into sRGB, by way of linear light."""
    light = _light_table(curve).take(signal)
    if primaries != BT709:
        light = light @ WIDE_TO_SRGB.T
    light *= STEPS_TO_WHITE
    return _srgb_table().take(light.astype(np.int32), mode="clip")


@cache
def _light_table(curve: int) -> Floats:
    """Tabulate the light of each 16-bit signal, with white paper at 1."""
    signal = np.minimum(np.arange(2**16) / FULL_SIGNAL, 1)
    light = _hlg_light(signal) / HLG_WHITE if curve == HLG else _pq_light(signal) / PQ_WHITE
    return light.astype(np.float32)


@cache
def _srgb_table() -> Image:
    """Tabulate the sRGB level of each step of light, with the highlights rolled off."""
    light = np.arange(BRIGHTEST * STEPS_TO_WHITE) / STEPS_TO_WHITE
    excess = np.maximum(light - KNEE, 0) / (1 - KNEE)
    light = np.minimum(light, KNEE) + (1 - KNEE) * excess / (1 + excess)
    srgb = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(255 * srgb).astype(np.uint8)


def _hlg_light(signal: Floats) -> Floats:
    """Undo the hybrid log-gamma curve of BT.2100: a square root that turns into a logarithm."""
    a = 0.17883277
    b = 1 - 4 * a
    c = 0.5 - a * np.log(4 * a)
    return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)


def _pq_light(signal: Floats) -> Floats:
    """Undo the perceptual quantiser of BT.2100."""
    m1 = 2610 / 16384
    m2 = 2523 / 32
    c1 = 107 / 128
    c2 = 2413 / 128
    c3 = 2392 / 128
    root = signal ** (1 / m2)
    return (np.maximum(root - c1, 0) / (c2 - c3 * root)) ** (1 / m1)


def _turns(frame: av.VideoFrame) -> list[str]:
    """Name the filters for a phone's display matrix, which maps (x, y) to (ax + cy, bx + dy)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return []
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    sideways = abs(b) > abs(a)
    across, down = (c, b) if sideways else (a, d)
    needed = {"transpose": sideways, "hflip": across < 0, "vflip": down < 0}
    return [name for name in needed if needed[name]]


def encode(path: Path, frames: Iterable[Image], rate: float) -> None:
    """Write RGB frames of one size as H.264 in MP4, in the form that browsers play."""
    with av.open(f"file:{path}", "w", "mp4", container_options={"movflags": "faststart"}) as file:
        quality = {"crf": "20", "preset": "veryfast"}
        stream = file.add_stream("libx264", Fraction(rate).limit_denominator(1001), quality)
        reformatter = VideoReformatter()
        codec = stream.codec_context
        codec.pix_fmt = "yuv420p"
        codec.color_range = ColorRange.MPEG
        codec.thread_type = "AUTO"
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        for index, pixels in enumerate(frames):
            # Colour is stored at half size, so an odd side repeats its last row or column.
            extra = [(0, side % 2) for side in pixels.shape[:2]]
            even = np.pad(pixels, [*extra, (0, 0)], "edge")
            if index == 0:
                codec.height, codec.width = even.shape[:2]
            frame = reformatter.reformat(
                av.VideoFrame.from_ndarray(even, "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
            )
            frame.pts = index
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
