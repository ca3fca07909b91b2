"""What the steps of a calibration share: the state that they improve, and what they say of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Protocol

from .._checks import Array
from .._detector import Calibration, Detector

if TYPE_CHECKING:
    from .sample import Sample


@dataclass(frozen=True)
class State:
    """All that is calibrated. `settings` has only those that differ from their defaults."""

    detector: Detector
    calibration: Calibration
    settings: Mapping[str, float] = field(default_factory=dict)

    def with_calibration(self, **changes: Any) -> "State":
        return replace(self, calibration=replace(self.calibration, **changes))

    def with_detector(self, **changes: Any) -> "State":
        return replace(self, detector=replace(self.detector, **changes))

    def with_response(self, **changes: float | None) -> "State":
        return self.with_detector(response=replace(self.detector.response, **changes))

    def with_settings(self, **changes: float) -> "State":
        return replace(self, settings={**self.settings, **changes})


@dataclass(frozen=True)
class Finding:
    """What a step has to say about one quantity. Of several rounds, the first `before` and the last `after` are reported.

    `after` is None where the data cannot tell, and `note` then says why. For a map, the values are a measure of its size.
    """

    name: str
    before: float | None = None
    after: float | None = None
    error: float | None = None
    unit: str = ""
    note: str = ""

    @property
    def status(self) -> Literal["changed", "confirmed", "undetermined"]:
        return "undetermined" if self.after is None else "confirmed" if self.after == self.before else "changed"


@dataclass(frozen=True, eq=False)
class Profile:
    """A curve that shows how well a state describes the data. The page overlays those of one title, before and after."""

    title: str
    x_label: str
    y_label: str
    x: Array
    y: Array  # NaN where there are no data
    error: Array | None = None
    ideal: float | None = None  # the y of a perfect calibration


@dataclass(frozen=True)
class Outcome:
    """`moved` says that the state changed by enough to be worth another round."""

    state: State
    findings: list[Finding]
    moved: bool = False


class Step(Protocol):
    """One fit. The loop calls it in each round, on tracks that were made with `sample.state`. It may remember earlier rounds."""

    title: str

    def fit(self, sample: "Sample") -> Outcome: ...

    def profiles(self, sample: "Sample") -> list[Profile]:
        """Called twice: with the state that was given, and with the final one."""
