"""What the tracker assumes where a state says nothing. The formulas are those of Detector/GPUParamBuilder.cpp and GPUGas.h."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array
from .._detector import Detector
from .._tracker import Setting, settings
from .model import State

LEAST_IONISING = 13  # the (beta gamma)^2 at which a particle loses least
FASTEST = 1e6  # (beta gamma)^2
UNIFORM_VARIANCE = 1 / 12  # of a place anywhere on a line of length 1
TWO_ELECTRON_MASSES = 1.022e6  # eV

# These settings override the response. A calibration keeps their values in the response alone.
RESPONSE_SETTINGS = {
    "chargePerElectron": "charge_per_electron",
    "electronsPerCm": "electrons_per_cm",
    "responsePad": "pad_width2",
    "responseTimeBin": "time_width2",
}


@cache
def declared(name: str) -> Setting:
    return settings()[name]


def setting(state: State, name: str) -> float:
    """Of a setting whose default is a number."""
    return float(state.settings.get(name, declared(name).default))


@dataclass(frozen=True)
class Readout:
    """A detector's response, with the tracker's estimate for each value that it lacks."""

    charge_per_electron: float
    electrons_per_cm: float
    pad_width2: float
    time_width2: float
    threshold: float
    dedx_exponent: float
    dedx_plateau: float
    noise: float
    tail: float


def readout_of(detector: Detector) -> Readout:
    exponent = 1 + loss_per_log_path(detector)
    estimates = {
        "charge_per_electron": 2.9,
        "electrons_per_cm": 28 * max(detector.density / 1.025e-3, 1),
        "pad_width2": 0.2,
        "time_width2": 0.28,
        "threshold": 3,
        "dedx_exponent": exponent,
        "dedx_plateau": float(np.exp(exponent * log_loss(detector, FASTEST))),
        "noise": 1 if detector.response.threshold is None else detector.response.threshold / 3,
        "tail": 0,
    }
    return Readout(**{name: value if (stated := getattr(detector.response, name)) is None else stated for name, value in estimates.items()})


def loss_per_log_path(detector: Detector) -> float:
    """How the most probable loss per cm grows with the logarithm of the path."""
    xi = 0.1535e6 * detector.z_over_a * detector.density  # eV per cm
    ratio = TWO_ELECTRON_MASSES * LEAST_IONISING * xi / detector.excitation_energy**2
    return 1 / max(float(np.log(max(ratio, 1))) + 0.2 - LEAST_IONISING / (1 + LEAST_IONISING), 5)


def log_loss(detector: Detector, beta_gamma2: ArrayLike) -> Array:
    """The logarithm of Bethe's restricted energy loss over its minimum."""

    def bethe(speed: Array) -> Array:
        transfer = np.minimum(TWO_ELECTRON_MASSES * speed, 1e5)
        return (1 + 1 / speed) * np.log(np.minimum(speed, 1e4) * transfer * TWO_ELECTRON_MASSES / detector.excitation_energy**2) - 1

    return np.log(np.maximum(bethe(np.maximum(beta_gamma2, 0.01)) / bethe(np.array(LEAST_IONISING)), 1))


def pad_widths(detector: Detector) -> Array:
    """Of each row; a likely one where the detector has no pads."""
    likely = 2 * detector.diffusion_t * np.sqrt(detector.half_length)
    return np.array([row.pad_width or np.clip(likely, row.height / 6, row.height / 2) for row in detector.rows])


def bin_length(state: State, *, native: bool) -> float:
    return state.calibration.drift_per_bin if native else float(np.mean([row.height for row in state.detector.rows])) / 2


def cluster_size(state: State, *, native: bool) -> tuple[float, float]:
    """The r.m.s. width in y and z of a radial track's cluster after the full drift."""
    detector, readout = state.detector, readout_of(state.detector)

    def size(diffusion: float, response2: float, unit: float) -> float:
        return float(np.sqrt(diffusion**2 * detector.half_length + max(response2, UNIFORM_VARIANCE) * unit**2))

    return (
        size(detector.diffusion_t, readout.pad_width2, pad_widths(detector).mean()),
        size(detector.diffusion_l, readout.time_width2, bin_length(state, native=native)),
    )
