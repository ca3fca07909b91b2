"""What a TPC is and how it was run."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._checks import PathLike, check_array, check_type

RowShape: TypeAlias = Literal["straight", "arc"]
Sides: TypeAlias = Literal["both", "A", "C"]
SettingValue: TypeAlias = float | Literal["auto"]

UNIFORM_FIELD = ((0.0,) * 10, (0.0,) * 10, (1.0,) + (0.0,) * 9)


@dataclass(frozen=True)
class PadRow:
    """A row at `x`, an arc's radius, with pads of length `height`. Only native clusters and dead pads need the rest."""

    x: float
    height: float
    _: KW_ONLY
    pad_width: float = 0.0
    pads: int = 0


@dataclass(frozen=True, eq=False)
class FieldMap:
    """The field over the frame's `bz`, in the lab frame. `values` is float32 [x, y, z, 3], on even knots from the corner `min` to `max`."""

    values: NDArray[np.float32] = field(repr=False)
    _: KW_ONLY
    min: Sequence[float]
    max: Sequence[float]

    def __post_init__(self) -> None:
        check_array("values", self.values, np.float32, 4)
        if self.values.shape[3] != 3 or not self.values.size:
            raise ValueError(f"values must have the shape (x knots, y knots, z knots, 3), not {self.values.shape}")
        for name in ("min", "max"):
            corner = getattr(self, name)
            if np.shape(corner) != (3,):
                raise ValueError(f"{name} must be a corner (x, y, z), not {corner!r}")
            object.__setattr__(self, name, tuple(map(float, corner)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FieldMap) and (self.min, self.max) == (other.min, other.max) and np.array_equal(self.values, other.values)

    def __hash__(self) -> int:
        return hash((self.min, self.max, self.values.shape))


@dataclass(frozen=True, kw_only=True)
class Response:
    """What the readout makes of an electron. The tracker estimates each value that is None.

    `pad_width2` and `time_width2` are the squared r.m.s. widths of a point charge, in pads and in time bins. `threshold` and `noise`
    are in ADC counts, and `tail` is the share of a sample that the pulse leaves in the next one. The three for dE/dx give its minimum,
    its plateau over that, and the power of a slow particle's energy loss.
    """

    charge_per_electron: float | None = None
    electrons_per_cm: float | None = None
    pad_width2: float | None = None
    time_width2: float | None = None
    threshold: float | None = None
    dedx_of_mip: float | None = None
    dedx_plateau: float | None = None
    dedx_exponent: float | None = None
    noise: float | None = None
    tail: float | None = None


@dataclass(frozen=True)
class MaterialLayer:
    """A thin cylinder about the z axis, as a track that crosses it at right angles meets it."""

    radius: float
    _: KW_ONLY
    radiation_lengths: float
    grams_per_cm2: float


@dataclass(frozen=True, kw_only=True)
class Detector:
    """A TPC, with the keys of a detector file in snake case. The defaults are straight rows, a uniform field and ALICE's gas."""

    name: str = ""
    sectors_per_side: int
    half_length: float
    rows: Sequence[PadRow] = field(repr=False)
    first_sector_angle: float | None = None
    field_shape: Sequence[Sequence[float]] = field(default=UNIFORM_FIELD, repr=False)
    radiation_length: float = 28811.7
    density: float = 1.025e-3
    diffusion_t: float = 0.0209
    diffusion_l: float = 0.0221
    row_shape: RowShape = "straight"
    sides: Sides = "both"
    field_map: FieldMap | None = None
    z_over_a: float = 0.497
    excitation_energy: float = 130.0
    response: Response = Response()
    material: Sequence[MaterialLayer] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "rows", tuple(self.rows))
        for row in self.rows:
            check_type("each row", row, PadRow)
        object.__setattr__(self, "material", tuple(self.material))
        for layer in self.material:
            check_type("each layer of material", layer, MaterialLayer)
        check_type("response", self.response, Response)
        if self.field_map is not None:
            check_type("field_map", self.field_map, FieldMap)
        for name, choices in {"row_shape": get_args(RowShape), "sides": get_args(Sides)}.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {getattr(self, name)!r}")

    @staticmethod
    def load(source: PathLike) -> "Detector":
        """Reads a detector's JSON file, or gives a built-in one: "alice-run3", or the approximate "sphenix", "ild" and "cepc"."""
        return detector_from(_core.load_detector(Path(source)))


@dataclass(frozen=True, kw_only=True, eq=False)
class Calibration:
    """What may change from frame to frame, with the keys of frame.json in snake case. Space points need only `bz`, in kG.

    `pad_gain` and `pad_noise` are its keys gain and noise.
    `settings` are those that belong to these values, and a Tracker starts from them. `folder` is the calibration folder that both came
    from, for a result to record.
    """

    bz: float
    continuous: bool = False
    time_bins: int = 0
    drift_per_bin: float = 1.0
    time_offset: float = 0.0
    correction: NDArray[np.float32] | None = field(default=None, repr=False)
    dead_pads: NDArray[np.uint8] | None = field(default=None, repr=False)
    row_gain: NDArray[np.float32] | None = field(default=None, repr=False)
    pad_gain: NDArray[np.float32] | None = field(default=None, repr=False)
    pad_noise: NDArray[np.float32] | None = field(default=None, repr=False)
    splines: NDArray[np.float32] | None = field(default=None, repr=False)
    settings: Mapping[str, SettingValue] = field(default_factory=dict)
    folder: Path | None = None


def check_maps(detector: Detector, calibration: Calibration) -> None:
    """The library gets the maps flat, and so cannot see that their axes are swapped."""
    check_type("detector", detector, Detector)
    check_type("calibration", calibration, Calibration)
    rows = sectors_and_rows(detector)
    if (correction := calibration.correction) is not None:
        check_array("correction", correction, np.float32, 5)
        if correction.shape[:2] != rows or correction.shape[4] != 3 or not correction.size:
            raise ValueError(f"correction must have the shape ({rows[0]}, {rows[1]}, pad knots, drift knots, 3), not {correction.shape}")
    if (splines := calibration.splines) is not None:
        check_array("splines", splines, np.float32, 6)
        if splines.shape[:2] != rows or splines.shape[4:] != (4, 4) or not splines.size:
            raise ValueError(f"splines must have the shape ({rows[0]}, {rows[1]}, pad knots, drift knots, 4, 4), not {splines.shape}")
    pads = (*rows, max((row.pads for row in detector.rows), default=0))
    for name, shape in {"dead_pads": pads, "pad_gain": pads, "pad_noise": pads, "row_gain": rows}.items():
        if (values := getattr(calibration, name)) is not None:
            check_array(name, values, np.uint8 if name == "dead_pads" else np.float32, len(shape))
            if values.shape != shape:
                raise ValueError(f"{name} must have the shape {shape}, not {values.shape}")


def sectors_and_rows(detector: Detector) -> tuple[int, int]:
    return 2 * detector.sectors_per_side, len(detector.rows)


def detector_from(fields: dict[str, Any]) -> Detector:
    fields["rows"] = [PadRow(**row) for row in fields["rows"]]
    fields["material"] = [MaterialLayer(**layer) for layer in fields["material"]]
    fields["field_shape"] = tuple(map(tuple, fields["field_shape"]))
    fields["response"] = Response(**fields["response"])
    if grid := fields.get("field_map"):
        fields["field_map"] = FieldMap(grid["values"].reshape(*grid["knots"], 3), min=grid["min"], max=grid["max"])
    return Detector(**fields)


def calibration_from(fields: dict[str, Any], detector: Detector) -> Calibration:
    for name, of_knot in {"correction": (3,), "splines": (4, 4)}.items():
        if name in fields:
            values, *knots = fields[name]
            fields[name] = values.reshape(*sectors_and_rows(detector), *knots, *of_knot)
    for name in fields.keys() & {"dead_pads", "pad_gain", "pad_noise"}:
        fields[name] = fields[name].reshape(*sectors_and_rows(detector), -1)
    if "row_gain" in fields:
        fields["row_gain"] = fields["row_gain"].reshape(sectors_and_rows(detector))
    return Calibration(**fields)
