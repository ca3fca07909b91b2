"""What the digits alone tell: how often a pad fires by itself, and the mean shape of a pulse in time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from .._checks import Array
from .._frame import Frame
from .._raw import Digits, RawData
from .._tracker import Tracker

MOST_CELLS = 1e9  # pads times time bins
MOST_BINS = 2000  # of one event
LEVELS = 256  # ADC counts; noise lies below that
PULSE_REACH = 12  # time bins before and after a peak
MOST_PULSES_IN_SECTOR = 2000


@dataclass(frozen=True, eq=False)
class Samples:
    """A cell is quiet if its eight neighbours are empty. A sample in one is most likely noise."""

    quiet_cells: Array  # [sectors, rows, pads]
    lone_samples: Array  # likewise
    lone_by_level: Array  # [sectors, rows, LEVELS]
    pulses: Array  # [pulses, 2 PULSE_REACH + 1], each over its peak


def read_samples(frames: Sequence[Frame], decoder: Tracker) -> Samples:
    detector = frames[0].detector
    pads = np.array([row.pads for row in detector.rows])
    shape, exists = (2 * detector.sectors_per_side, len(pads), pads.max()), np.arange(pads.max()) < pads[:, None, None]
    quiet, lone, by_level, pulses = np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.zeros((*shape[:2], LEVELS), np.int64), []
    for sector, image in _images(frames, decoder, shape):
        filled = image > 0
        is_quiet = _is_quiet(filled) & exists
        row, time, pad = np.nonzero(is_quiet & filled)
        quiet[sector] += is_quiet.sum(axis=1)
        np.add.at(lone[sector], (row, pad), 1)
        np.add.at(by_level[sector], (row, np.minimum(image[row, time, pad], LEVELS - 1)), 1)
        pulses.append(_pulses(image))
    return Samples(quiet, lone, by_level, np.concatenate([np.zeros((0, 2 * PULSE_REACH + 1)), *pulses]))


def _images(frames: Sequence[Frame], decoder: Tracker, shape: tuple[int, int, int]) -> Iterator[tuple[int, Array]]:
    """Each sector with its samples as [rows, time bins, pads]."""
    cells = 0
    for frame, index in ((each, index) for each in frames for index in range(len(each))):
        if cells >= MOST_CELLS:
            return
        decoder.configure(frame.detector, frame.calibration)
        for sector, digits in enumerate(_by_sector(cast(RawData, frame[index]), decoder, shape[0])):
            digits = digits[digits["time"] < MOST_BINS]
            if len(digits):
                image = np.zeros((shape[1], digits["time"].max() + 1, shape[2]), np.uint16)
                image[digits["row"], digits["time"], digits["pad"]] = digits["adc"]
                cells += image.size
                yield sector, image


def _by_sector(raw: RawData, decoder: Tracker, sectors: int) -> Iterator[Array]:
    if isinstance(raw, Digits):
        sector_of = np.ascontiguousarray(raw.records["sector"])
        return (raw.records[sector_of == sector] for sector in range(sectors))
    return (decoder.decode(raw, sector).records for sector in range(sectors))


def _is_quiet(filled: Array) -> Array:
    padded = np.pad(filled, ((0, 0), (1, 1), (1, 1)))
    beside = padded[:, :, :-2] | padded[:, :, 2:]
    in_line = beside | padded[:, :, 1:-1]
    return ~(beside[:, 1:-1] | in_line[:, :-2] | in_line[:, 2:])


def _pulses(image: Array) -> Array:
    """High peaks on one pad, whose tails lie well above the threshold. The highest value may be saturation."""
    samples = image[image > 0]
    if not len(samples) or image.shape[1] <= 2 * PULSE_REACH:
        return np.zeros((0, 2 * PULSE_REACH + 1))
    least = max(np.quantile(samples, 0.9), 15.0 * samples.min())
    inner = image[:, PULSE_REACH:-PULSE_REACH]
    row, time, pad = np.unravel_index(np.flatnonzero((inner >= least) & (inner < samples.max())), inner.shape)
    some = slice(None, None, len(row) // (5 * MOST_PULSES_IN_SECTOR) + 1)
    pulses = image[row[some, None], time[some, None] + np.arange(2 * PULSE_REACH + 1), pad[some, None]].astype(float)
    is_peak = (pulses < pulses[:, PULSE_REACH, None]).sum(axis=1) == 2 * PULSE_REACH
    return pulses[is_peak] / pulses[is_peak, PULSE_REACH, None]
