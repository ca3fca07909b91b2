"""The steps of a round, in their order."""

from typing import Any

from .beam import Beam
from .drift import Drift
from .energy_loss import EnergyLoss
from .errors import Errors
from .gains import Gains
from .kinks import Kinks
from .maps import Maps, Reference
from .model import State, Step
from .pads import Pads
from .vertex_times import VertexTimes
from .widths import Widths


def steps_for(given: State, reference: Reference | None, options: dict[str, Any]) -> list[Step]:
    """Positions come before errors, as a cluster in the wrong place looks like a badly measured one."""
    # Space charge moves tracks along z too, and must not be taken for a wrong drift.
    places: list[Step] = [Drift(given), Maps(None, **options)] if reference is None else [Maps(reference, **options), Drift(given)]
    return [
        Pads(given),
        *places,
        Beam(given),
        Widths(given),
        Gains(given),
        Errors(given),
        Kinks(given),
        EnergyLoss(given),
        VertexTimes(given),
    ]
