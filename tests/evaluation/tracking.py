"""Tracking: precision at 20 pixels in one pass, on VOT clips and on simulated ones.

Then both errors of `lost`, in colour and in grey.
"""

import numpy as np

from probvision.tracking import track
from tests import public_sets
from tests.evaluation.trackers import PEERS, ours, to_bgr
from tests.tracking.clips import SCRIPTS, clip, covered, cut_away, in_grey

SEEDS = range(5)


def precision(boxes, truth, radius=20):
    """The share of labelled frames, those without NaN, whose centre is within the radius."""
    offsets = (np.array(list(boxes)) - truth)[~np.isnan(truth).any(axis=1)]
    return np.mean(np.linalg.norm(offsets[:, :2] + offsets[:, 2:] / 2, axis=1) <= radius)


def compare(frames, truth):
    runs = [precision(ours(frames, truth[0], seed), truth) for seed in SEEDS]
    bgr = to_bgr(frames)
    peers = {name: precision(peer(bgr, truth[0]), truth) for name, peer in PEERS.items()}
    return {"Ours, mean": np.mean(runs), "Ours, worst seed": min(runs)} | peers


def simulated(name):
    made = clip(name)
    return made.frames, np.where(made.visible[:, None], made.boxes, np.nan)


def table(title, names, read):
    rows = []
    for name in names:
        rows.append(compare(*read(name)))
        yield {title: name} | rows[-1]
    yield {title: "Mean"} | {column: np.mean([row[column] for row in rows]) for column in rows[0]}


def lost_errors(frames, truth, hidden):
    """Count the frames off the target, those of them not `lost`, those on it, and those `lost`.

    A box is off if the target is hidden, or lies over 20 pixels and over a box size away.
    """
    states = list(track(frames, truth[0]))
    lost = np.array([state.lost for state in states])
    offsets = np.array([state.box for state in states]) - truth
    errors = np.linalg.norm(offsets[:, :2] + offsets[:, 2:] / 2, axis=1)
    off = hidden | (errors > np.maximum(20, np.sqrt(truth[:, 2] * truth[:, 3])))
    on = ~hidden & (errors <= 20)
    return np.array([off.sum(), (off & ~lost).sum(), on.sum(), (on & lost).sum()])


def trials(data):
    """Yield each kind of trial's name, frames, true boxes, and where the target is hidden."""
    for name in public_sets.vot_names(data):
        frames, truth = public_sets.vot(data, name)
        yield "VOT", frames, truth, np.zeros(len(frames), bool)
        for scene in range(3, 50, 12):
            yield "VOT, cut to another scene", *cut_away(frames, truth, scene)
            yield "VOT, covered", *covered(frames, truth, scene)
    for name in ["pillar", "exit"]:
        made = clip(name)
        yield "Simulated pillar and exit", made.frames, made.boxes, ~made.visible


def lost_table(data):
    counts = {}
    for kind, frames, truth, hidden in trials(data):
        for title, shown in [(kind, frames), (f"{kind}, grey", in_grey(frames))]:
            counts[title] = counts.get(title, 0) + lost_errors(shown, truth, hidden)
    for title, (off, claimed, on, disowned) in counts.items():
        yield {
            "Errors of `lost`": title,
            "Off the target, not lost": f"{claimed} of {off}",
            "On the target, lost": f"{disowned} of {on}",
        }


def evaluate(data):
    yield from table("VOT", public_sets.vot_names(data), lambda name: public_sets.vot(data, name))
    yield from table("Simulated", SCRIPTS, simulated)
    yield from lost_table(data)
