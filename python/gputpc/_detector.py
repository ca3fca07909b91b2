"""What a TPC is and how it was run."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._checks import PathLike, check_array, check_type

RowShape: TypeAlias = Literal["straight", "arc"]
Sides: TypeAlias = Literal["both", "A", "C"]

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

    `pad_width2` and `time_width2` are the squared r.m.s. widths of a point charge, in pads and in time bins. `threshold` is in ADC
    counts. The last three give the curve of dE/dx: its minimum, its plateau over that, and the power of a slow particle's energy loss.
    """

    charge_per_electron: float | None = None
    electrons_per_cm: float | None = None
    pad_width2: float | None = None
    time_width2: float | None = None
    threshold: float | None = None
    dedx_of_mip: float | None = None
    dedx_plateau: float | None = None
    dedx_exponent: float | None = None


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
    """What may change from frame to frame, with the keys of frame.json in snake case. Space points need only `bz`, in kG."""

    bz: float
    continuous: bool = False
    time_bins: int = 0
    drift_per_bin: float = 1.0
    time_offset: float = 0.0
    correction: NDArray[np.float32] | None = field(default=None, repr=False)
    dead_pads: NDArray[np.uint8] | None = field(default=None, repr=False)


def check_maps(detector: Detector, calibration: Calibration) -> None:
    """The library gets the maps flat, and so cannot see that their axes are swapped."""
    check_type("detector", detector, Detector)
    check_type("calibration", calibration, Calibration)
    rows = sectors_and_rows(detector)
    if (correction := calibration.correction) is not None:
        check_array("correction", correction, np.float32, 5)
        if correction.shape[:2] != rows or correction.shape[4] != 3 or not correction.size:
            raise ValueError(f"correction must have the shape ({rows[0]}, {rows[1]}, pad knots, drift knots, 3), not {correction.shape}")
    if (dead_pads := calibration.dead_pads) is not None:
        check_array("dead_pads", dead_pads, np.uint8, 3)
        shape = (*rows, max((row.pads for row in detector.rows), default=0))
        if dead_pads.shape != shape:
            raise ValueError(f"dead_pads must have the shape {shape}, not {dead_pads.shape}")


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
    if "correction" in fields:
        shifts, *knots = fields["correction"]
        fields["correction"] = shifts.reshape(*sectors_and_rows(detector), *knots, 3)
    if "dead_pads" in fields:
        fields["dead_pads"] = fields["dead_pads"].reshape(*sectors_and_rows(detector), -1)
    return Calibration(**fields)
