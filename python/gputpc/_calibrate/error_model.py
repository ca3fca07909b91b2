"""The variances that the tracker gives a cluster, as functions of the terms to fit. They are those of Detector/GPUClusterErrors.h."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np

from .._checks import Array
from .crossings import Crossings
from .model import State
from .tracker_model import RESPONSE_SETTINGS, UNIFORM_VARIANCE, cluster_size, declared, readout_of, setting

DIFFUSIONS = {"diffusionT": "diffusion_t", "diffusionL": "diffusion_l"}
FLOORS = {"errorFloor": 0.025, "errorFloorPoints": 0.225}  # their `auto` values, in cluster sizes
NATIVE_TERMS = (
    "chargePerElectron",
    "errorPad",
    "errorTimeBin",
    "errorAngle",
    "errorExcessWidth",
    "errorExcessAcross",
    "errorSplit",
    "errorFloor",
)
POINT_TERMS = ("electronsPerCm", "diffusionT", "diffusionL", "errorAngle", "errorFloorPoints")


def terms_of(state: State, *, native: bool) -> dict[str, float]:
    readout, size = asdict(readout_of(state.detector)), np.sqrt(np.prod(cluster_size(state, native=native)))

    def value(name: str) -> float:
        if name in RESPONSE_SETTINGS:
            return readout[RESPONSE_SETTINGS[name]]
        if name in DIFFUSIONS:
            return getattr(state.detector, DIFFUSIONS[name])
        return state.settings.get(name, float(FLOORS[name] * size)) if name in FLOORS else setting(state, name)

    return {name: value(name) for name in (NATIVE_TERMS if native else POINT_TERMS)}


def with_terms(state: State, terms: Mapping[str, float]) -> State:
    for name, value in terms.items():
        if name in RESPONSE_SETTINGS:
            state = state.with_response(**{RESPONSE_SETTINGS[name]: value})
        elif name in DIFFUSIONS:
            state = state.with_detector(**{DIFFUSIONS[name]: value})
        else:
            state = state.with_settings(**{name: value})
    return state


def limits_of(name: str) -> tuple[float, float]:
    """Just inside those that the tracker accepts, so that rounding cannot cross them."""
    return (1e-4, 0.5) if name in DIFFUSIONS else (1.001 * max(declared(name).least, 1e-4), 0.999 * declared(name).most)


def unit_of(name: str) -> str:
    return "cm/√cm" if name in DIFFUSIONS else declared(name).unit.replace("^2", "²")


class ErrorModel:
    """Called with the terms, it gives the variances [y or z, crossings] before `errorTails` scales them."""

    def __init__(self, state: State, crossings: Crossings, *, native: bool) -> None:
        detector, readout = state.detector, readout_of(state.detector)
        self._native, self._crossings, self._path = native, crossings, crossings.path
        self._unit2 = np.stack([crossings.pad_width, crossings.bin_length]) ** 2
        self._streak2 = np.stack([crossings.length_y, crossings.length_z]) ** 2
        self._width2 = np.stack([crossings.width_y, crossings.width_z]) ** 2
        self._diffusion = _pair(detector.diffusion_t, detector.diffusion_l) ** 2 * crossings.drift
        expected = self._diffusion + _pair(readout.pad_width2, readout.time_width2) * self._unit2 + UNIFORM_VARIANCE * self._streak2
        self._excess = np.maximum(self._width2 - expected, 0)
        covered2 = 1 / np.maximum((self._streak2 / self._unit2).max(axis=0) / setting(state, "clusterReach") ** 2, 1)
        self._of_pieces = UNIFORM_VARIANCE * (1 - covered2)

    def __call__(self, terms: Mapping[str, float]) -> Array:
        along_streak = (terms["errorAngle"] + self._of_pieces) * self._streak2
        return along_streak + (self._of_clusters(terms) if self._native else self._of_points(terms))

    def _of_clusters(self, terms: Mapping[str, float]) -> Array:
        electrons = np.maximum(self._crossings.charge / terms["chargePerElectron"], 1)
        counting = (self._diffusion + _pair(terms["errorPad"], terms["errorTimeBin"]) * self._unit2) / electrons
        overlap = terms["errorExcessWidth"] * self._excess + terms["errorExcessAcross"] * self._excess[::-1]
        return counting + overlap + terms["errorSplit"] * self._crossings.is_split * self._width2 + terms["errorFloor"] ** 2

    def _of_points(self, terms: Mapping[str, float]) -> Array:
        diffusion = _pair(terms["diffusionT"], terms["diffusionL"]) ** 2 * self._crossings.drift
        return diffusion / (1 + terms["electronsPerCm"] * self._path) + terms["errorFloorPoints"] ** 2


def _pair(y: float, z: float) -> Array:
    return np.array([[y], [z]])
