"""From a frame to a pT spectrum and the K0s and Lambda peaks: python physics.py FRAME"""

import sys

import numpy as np
from numpy.typing import NDArray
from plotly.subplots import make_subplots

import gputpc
from gputpc import Species

Vectors = NDArray[np.float64]  # [pairs, 3]


def unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def dot(a: Vectors, b: Vectors) -> NDArray[np.float64]:
    return np.sum(a * b, axis=1)


def meeting_point(a: gputpc.States, b: gputpc.States) -> Vectors:
    """Halfway between the two tangents, where they come closest."""
    u, v, gap = unit(a.momentum), unit(b.momentum), b.position - a.position
    normal = np.cross(u, v)
    along_a, along_b = (dot(np.cross(gap, each), normal) / dot(normal, normal) for each in (v, u))
    return (a.position + along_a[:, None] * u + b.position + along_b[:, None] * v) / 2


frame = gputpc.Frame(sys.argv[1])
tracker = gputpc.Tracker(frame.detector, frame.calibration, settings={"atBeam": 1})
tracks = tracker.process(frame[0])
tracks = tracks[(tracks["nHits"] >= 70) & (tracks["dEdx"] > 0) & (tracks.beam["ok"] == 1)]
beam, vertices = tracks.beam, tracks.vertices[tracks.vertices["nTracks"] >= 20]

# Primaries belong to a collision, as do secondaries that point back to it. The pT at the beam line is that before any material.
is_primary = (beam["vertex"] >= 0) & (np.abs(np.arcsinh(beam["tgl"])) < 0.8)
pt = 1 / np.abs(beam["qpt"][is_primary])

# A track's z depends on its collision's time. Give each track the collision that it then passes closest to.
shifts = (tracks.extras["side"] * frame.calibration.drift_per_bin)[:, None] * (vertices["time0"] - tracks["time0"][:, None])
collision = np.abs(beam["z"][:, None] + shifts - vertices["z"]).argmin(axis=1)
states = tracks.states()
states["z"][:] += shifts[np.arange(len(tracks)), collision]

# The daughters of a neutral particle miss the beam line. Pair those of one collision, and carry both to where they meet.
misses = np.abs(beam["dca"]) > 2 * np.sqrt(beam["cov"][:, 0])
positive, negative = (np.flatnonzero(misses & (tracks.charge == sign)) for sign in (1, -1))
pairs = np.nonzero(collision[positive, None] == collision[negative])
positive, negative = positive[pairs[0]], negative[pairs[1]]
a, b = (tracker.carry(states[each], line=(0, 0)) for each in (positive, negative))
for _ in range(3):
    decay = meeting_point(a, b).clip(-200, 200)
    a, b = (tracker.carry(states[each], point=decay) for each in (positive, negative))

momentum = a.momentum + b.momentum
flight = decay - np.column_stack([vertices[name] for name in "xyz"])[collision[positive]]
is_decay = a.ok & b.ok & (np.linalg.norm(a.position - b.position, axis=1) < 1.5)
is_decay &= (np.hypot(flight[:, 0], flight[:, 1]) > 3) & (dot(unit(flight), unit(momentum)) > 0.99)


def masses(first: Species, second: Species) -> NDArray[np.float64]:
    """Of the pairs whose dE/dx fits a positive `first` and a negative `second`."""
    fits = np.abs(tracks.extras["nSigma"]) < 3
    energy = np.sqrt(dot(a.momentum, a.momentum) + first.mass**2) + np.sqrt(dot(b.momentum, b.momentum) + second.mass**2)
    return np.sqrt(energy**2 - dot(momentum, momentum))[is_decay & fits[positive, first] & fits[negative, second]]


k0s = masses(Species.PION, Species.PION)
lambdas = np.concatenate([masses(Species.PROTON, Species.PION), masses(Species.PION, Species.PROTON)])

figure = make_subplots(cols=3, subplot_titles=["Primaries", "K⁰s → π⁺π⁻", "Λ → pπ⁻, and its antiparticle"])
figure.add_histogram(x=pt, xbins={"start": 0, "end": 4, "size": 0.1}, row=1, col=1)
print(f"{len(vertices)} collisions, {len(pt)} primaries, median pT {np.median(pt):.3f} GeV/c")
for column, (name, mass, start, end) in enumerate([("K0s", k0s, 0.4, 0.6), ("Lambda", lambdas, 1.08, 1.16)], start=2):
    step = (end - start) / 40
    figure.add_histogram(x=mass, xbins={"start": start, "end": end, "size": step}, row=1, col=column)
    tallest = start + step * (np.histogram(mass, 40, (start, end))[0].argmax() + 0.5)
    peak = mass[np.abs(mass - tallest) < 2.5 * step]
    print(f"{name}: {len(peak)} candidates in a peak at {np.median(peak):.4f} GeV/c2")
figure.update_xaxes(title="mass (GeV/c²)").update_xaxes(title="pT (GeV/c)", col=1).update_yaxes(type="log", dtick=1, col=1)
figure.update_layout(template="simple_white", height=360, showlegend=False, margin={"l": 40, "r": 20, "t": 40, "b": 50})
figure.write_html("physics.html", config={"displayModeBar": False})
