"""A few figures of the tracks that need no truth, to set before beside after."""

from dataclasses import dataclass

import numpy as np

from .crossings import long_tracks
from .errors import track_pull_widths
from .kinks import kink_share
from .sample import Sample

CLUSTERS = 1e6


@dataclass(frozen=True)
class Quality:
    figures: dict[str, float]
    warnings: list[str]  # the tracker's own, about the first event that has any


def quality_of(sample: Sample) -> Quality:
    hits, chi2, warnings = [], [], list[str]()
    for event in sample.events(CLUSTERS):
        long = event.tracks.records[long_tracks(event)]
        hits.append(long["nHits"])
        chi2.append(long["chi2"] / np.maximum(long["ndf"], 1))
        warnings = warnings or list(event.tracks.warnings)
    lengths = np.concatenate(hits)
    figures = {"long tracks": float(len(lengths))}
    if len(lengths):
        figures |= {"their mean clusters": float(lengths.mean()), "their median χ²/ndf": float(np.median(np.concatenate(chi2)))}
    if (kinks := kink_share(sample)) is not None:
        figures["kinks per 100 stiff tracks"] = 100 * kinks
    return Quality(figures | {f"pull of {name}": width for name, width in track_pull_widths(sample).items()}, warnings)
