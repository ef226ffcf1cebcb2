import subprocess
import sys
import weakref
from dataclasses import replace

import numpy as np
import pytest
import tqdm
from PIL import Image

from probvision._support import progress
from probvision.course.own_data.clip import open_clip
from probvision.io import _ffmpeg, read_frames, write_video
from probvision.tracking import State, _drawing, export, track
from probvision.tracking._drawing import annotate
from probvision.tracking.export import save_track, save_video, track_file

BOX = (30, 40, 20, 10)
GREY = np.full((72, 96, 3), 100, np.uint8)


def state(x=30.0, lost=False, time=0.0):
    return State(np.array([[80, 60]]), np.ones(1), np.array([x, 40, 20, 10]), lost, time)


def drift(frames, box, rng):
    for index, _ in enumerate(frames):
        yield state(box[0] + index, lost=index == 2)


@pytest.fixture
def clip(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "track", drift)
    monkeypatch.chdir(tmp_path)
    write_video("clip.mp4", [GREY] * 20, 12)
    return tmp_path / "clip.mp4"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_table_has_a_line_a_frame(tmp_path):
    save_track(tmp_path / "t.csv", iter([state(-0.001), state(1.234, lost=True, time=0.04)]))
    assert (tmp_path / "t.csv").read_text().splitlines() == [
        "frame,x,y,width,height,lost,time,centre_x,centre_y",
        "0,0.00,40.00,20.00,10.00,0,0.0000,9.50,44.50",
        "1,1.23,40.00,20.00,10.00,1,0.0400,10.73,44.50",
    ]


def test_states_keep_the_time_of_their_clip(clip):
    times = [state.time for state in track(read_frames(clip), BOX)]
    assert times == pytest.approx(np.arange(20) / 12)


def test_the_drawing_surrounds_the_box_and_says_when_it_is_lost():
    found, lost = annotate(GREY, state()), annotate(GREY, state(lost=True))
    assert np.all(GREY == 100)
    assert np.all(found[40:50, 30:50] == 100)
    assert np.all(found[[39, 50, 45, 45], [40, 40, 29, 50]] == _drawing.FOUND)
    assert tuple(found[60, 80]) == _drawing.PARTICLE
    assert np.all(found[:30] == 100)
    assert np.all(lost[:30] == _drawing.LOST, axis=-1).any()


def test_lines_thicken_with_the_frame():
    drawn = annotate(np.zeros((1080, 1920), np.uint8), state())
    assert np.all(drawn[45, :30] == _drawing.FOUND, axis=-1).sum() == 10


def test_the_video_keeps_the_rate_of_its_clip(clip):
    frames = read_frames(clip)
    save_video("out.mp4", frames, drift(frames, BOX, 0))
    saved = read_frames("out.mp4")
    assert (saved.rate, saved.expected) == (12, 20)
    with pytest.raises(ValueError, match="destroy the clip"):
        save_video(clip, frames, drift(frames, BOX, 0))


def test_frames_and_states_must_pair_up(tmp_path):
    with pytest.raises(ValueError, match="states end after 1"):
        save_video(tmp_path / "out.mp4", [GREY] * 2, [state()])
    shared = iter([GREY] * 4)
    with pytest.raises(ValueError, match="only once"):
        save_video(tmp_path / "out.mp4", shared, drift(shared, BOX, 0))
    assert not contents(tmp_path)


def test_the_whole_job_is_one_quiet_pass_that_keeps_no_frames(clip, monkeypatch, capsys):
    seen, decode = [], _ffmpeg.decode

    def watched(path):
        for frame in decode(path):
            seen.append(weakref.ref(frame))
            assert sum(ref() is not None for ref in seen) <= 3
            yield frame

    monkeypatch.setattr(_ffmpeg, "decode", watched)
    boxes, lost = track_file(clip, BOX, csv="new/t.csv", video="out.mp4")
    assert len(seen) == 1 + 20  # opening a clip tries its first frame
    assert capsys.readouterr() == ("", "")
    assert boxes[:, 0].tolist() == list(range(30, 50))
    assert np.flatnonzero(lost).tolist() == [2]
    table = np.loadtxt("new/t.csv", delimiter=",", skiprows=1)
    np.testing.assert_array_equal(table[:, 1:6], np.column_stack([boxes, lost]))
    np.testing.assert_allclose(table[:, 6], np.arange(20) / 12, atol=1e-4)
    np.testing.assert_array_equal(table[:, 7:], boxes[:, :2] + [9.5, 4.5])
    assert read_frames("out.mp4").expected == 20


def test_a_long_job_shows_progress(clip, monkeypatch, capsys):
    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.setattr(progress, "wanted", lambda: True)
    track_file(clip, BOX)
    assert "1/20" in capsys.readouterr().err


def test_a_bar_finishes_even_if_the_clip_is_shorter_than_it_says(clip, monkeypatch):
    bars = []

    class Watched(tqdm.tqdm):
        def __enter__(self):
            bars.append(self)
            return self

    monkeypatch.setattr(progress, "PATIENCE", -1)
    monkeypatch.setattr(progress, "wanted", lambda: True)
    monkeypatch.setattr(progress, "tqdm", Watched)
    monkeypatch.setattr(export, "read_frames", lambda _: replace(read_frames(clip), expected=25))
    track_file(clip, BOX)
    assert [(bar.n, bar.total) for bar in bars] == [(20, 20)]


def test_the_previews_run_from_the_first_frame_to_the_last(clip):
    titles = [ax.get_title() for ax in open_clip(clip, BOX, None).axes[:6]]
    assert titles == [f"frame {index}" for index in (0, 4, 8, 11, 15, 19)]


def test_the_trajectory_is_drawn_against_time_with_a_gap_while_lost(clip):
    times, x = open_clip(clip, BOX, None).axes[7].lines[0].get_data()
    assert times == pytest.approx(np.arange(20) / 12)
    np.testing.assert_array_equal(x[:4], [39.5, 40.5, np.nan, 42.5])


def test_importing_the_tracker_does_not_load_ffmpeg():
    code = "import sys, probvision.tracking; sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ({"video": "clip.mp4"}, "destroy the clip"),
        ({"csv": "link.csv"}, "destroy the clip"),
        ({"csv": "a.mp4", "video": "./a.mp4"}, "both"),
        ({"csv": "."}, "folder"),
        ({"csv": "clip.mp4/t.csv"}, "Cannot write clip.mp4/t.csv"),
        ({"csv": "t.csv", "video": "out.avi"}, r"out\.avi.*\.mp4"),
    ],
)
def test_bad_outputs_are_refused_before_the_work(clip, monkeypatch, outputs, message):
    (clip.parent / "link.csv").hardlink_to(clip)
    monkeypatch.setattr(export, "track", None)
    before = contents(clip.parent)
    with pytest.raises(ValueError, match=message):
        track_file(clip, BOX, **outputs)
    assert contents(clip.parent) == before


def test_a_frame_of_a_folder_is_not_overwritten(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "1.png")
    with pytest.raises(ValueError, match="destroy the clip"):
        track_file(tmp_path, BOX, csv=tmp_path / "1.png")


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ValueError])
def test_a_failure_part_way_leaves_the_old_files(clip, monkeypatch, failure):
    def failing(frames, box, rng):
        yield from drift(frames, box, rng)
        raise failure

    track_file(clip, (1, 2, 3, 4), csv="t.csv", video="out.mp4")
    before = contents(clip.parent)
    monkeypatch.setattr(export, "track", failing)
    with pytest.raises(failure):
        track_file(clip, BOX, csv="t.csv", video="out.mp4")
    with pytest.raises(failure):
        save_track("t.csv", failing([GREY], BOX, 0))
    assert contents(clip.parent) == before
