"""Reads labels.npy or digit_labels.npy, and particles.npy, which only quality checks may see."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from .._checks import Array
from .._clusters import Clusters
from .._core import Error
from .._frame import Frame, read_event
from .._raw import Digits, Input, Pages
from .digit_truth import cluster_labels

PARTICLE_FIELDS = ("x", "y", "z", "px", "py", "pz", "mass", "time0", "eta", "charge", "primary")
BIRTH_FIELDS = ("birthZ", "birthPt")  # may be absent


@dataclass(frozen=True)
class Truth:
    """Of one event. Its particles are numbered anew from 0, without those that left no cluster."""

    labels: Array  # [clusters, 1 or 2]; -1 for none
    clusters_left: Array  # how many clusters each particle gave most of the charge of
    particles: Array | None


def events_with_truth(frame: Frame) -> Iterator[tuple[Input, Callable[[Clusters], Truth] | None]]:
    """Each with the truth of its clusters, which for digits only a result has. An event's own files come before those of the frame."""
    first, shared = 0, None
    for index, number in enumerate(frame.event_numbers):
        given, places = read_event(frame, index)
        name, counted = ("digit_labels", "digits") if isinstance(given, Digits) else ("labels", "clusters")
        if index == 0 and not isinstance(given, Pages) and (shared := _load(frame.folder, name, "")):
            _check_length(frame.folder / f"{name}.npy", len(shared[0]), sum(map(len, frame)), counted)
        if own := None if isinstance(given, Pages) else _load(frame.folder, name, f".{number}"):
            _check_length(frame.folder / f"{name}.{number}.npy", len(own[0]), len(given), counted)
        elif shared:
            own = shared[0][places if len(places) else slice(first, first + len(given))], shared[1]
        yield given, partial(_truth_of, frame, given, *own) if own else None
        first += len(given)


def _truth_of(frame: Frame, given: Input, labels: Array, particles: Array | None, clusters: Clusters) -> Truth:
    return _renumbered(cluster_labels(frame.detector, clusters, given.records, labels) if isinstance(given, Digits) else labels, particles)


def _check_length(file: Path, labels: int, count: int, counted: str) -> None:
    if labels != count:
        raise Error(f"{file}: it has {labels} rows, for {count} {counted}")


def _load(folder: Path, name: str, suffix: str) -> tuple[Array, Array | None] | None:
    labels_file, particles_file = folder / f"{name}{suffix}.npy", folder / f"particles{suffix}.npy"
    if not labels_file.exists():
        return None
    labels = _load_array(labels_file)
    if labels.dtype.kind not in "iu" or labels.ndim == 0 or labels.shape[1:] not in ((), (1,), (2,)):
        raise Error(f"{labels_file}: it must hold integers of the shape [clusters, 2] or [clusters], not {labels.dtype} {labels.shape}")
    particles = _load_particles(particles_file) if particles_file.exists() else None
    if particles is not None and labels.size and labels.max() >= len(particles):
        raise Error(f"{labels_file}: it names particle {labels.max()}, but {particles_file.name} has only {len(particles)}")
    return labels if labels.ndim == 2 else labels[:, None], particles


def _load_particles(file: Path) -> Array:
    particles = _load_array(file)
    for name in (*PARTICLE_FIELDS, *(name for name in BIRTH_FIELDS if name in (particles.dtype.names or ()))):
        if name not in (particles.dtype.names or ()) or particles[name].ndim != 1 or particles[name].dtype.kind not in "biuf":
            raise Error(f"{file}: it needs a field {name}, with one number for each particle")
        if not np.isfinite(particles[name]).all():
            raise Error(f"{file}: particle {np.isfinite(particles[name]).argmin()} has a {name} that is not finite")
    return particles


def _load_array(file: Path) -> Array:
    try:
        return np.asarray(np.lib.format.open_memmap(file, mode="r"))
    except ValueError as error:
        raise Error(f"{file}: it is not a whole .npy file of plain data ({error})") from error


def _renumbered(labels: Array, particles: Array | None) -> Truth:
    labelled = labels >= 0
    present = np.unique(labels[labelled])
    renumbered = np.where(labelled, np.searchsorted(present, labels), -1).astype(np.int32)
    clusters_left = np.bincount(renumbered[labelled[:, 0], 0], minlength=len(present))
    return Truth(renumbered, clusters_left, None if particles is None else particles[present])
