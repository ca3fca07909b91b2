"""The limit for cutting a track at a kink. Where the errors have long tails, chance passes the usual one too often.

A decay's kink lies far beyond any limit, so the kinks that a doubled limit takes away are mostly false.
"""

from functools import cache
from itertools import pairwise

import numpy as np

from .._geometry import measures_momentum
from .._records import TrackFlag
from .crossings import long_tracks
from .halves import stiff_tracks
from .measurement import CONFIRMED
from .model import Finding, Outcome, Profile, State
from .sample import Sample
from .tracker_model import declared, setting

CLUSTERS, FEWEST_TRACKS = 1e6, 200
FALSE_KINKS = 0.01  # per track: more than this raise the limit
FACTORS = (1, 2, 4, 8)


class Kinks:
    title = "Kinks"

    def __init__(self, given: State) -> None:
        self._given = setting(given, "kinkChi2")

    def fit(self, sample: Sample) -> Outcome:
        before = setting(sample.state, "kinkChi2")
        if kink_share(sample) is None or not measures_momentum(sample.pieces[0].frame):
            return Outcome(sample.state, [Finding("kinkChi2", before, note="too few long and stiff tracks in a field")])

        @cache
        def share_at(limit: float) -> float:
            return kink_share(sample if limit == before else sample.of(sample.state.with_settings(kinkChi2=limit))) or 0

        limits = [min(factor * self._given, declared("kinkChi2").most) for factor in FACTORS]
        # The limit is lowered again only by a clear margin, or it might swing for ever.
        allowed = {limit: FALSE_KINKS * (0.7 if limit < before else 1) for limit in limits}
        after = next(
            (low for low, high in pairwise(limits) if share_at(low) < allowed[low] or share_at(low) - share_at(high) < allowed[low]),
            limits[-1],
        )
        finding = Finding("kinkChi2", before, after, note=CONFIRMED if after == self._given else "the given one cut sound tracks")
        return Outcome(sample.state if after == before else sample.state.with_settings(kinkChi2=after), [finding], after != before)

    def profiles(self, sample: Sample) -> list[Profile]:
        return []


def kink_share(sample: Sample) -> float | None:
    """Kinks per long and stiff track. Each kink has two tracks."""
    kinks, tracks = 0.0, 0
    for event in sample.events(CLUSTERS):
        stiff = stiff_tracks(event) & event.is_whole
        kinks += np.count_nonzero(stiff & (event.tracks["flags"] & TrackFlag.KINK != 0)) / 2
        tracks += int(np.count_nonzero(stiff & long_tracks(event)))
    return kinks / tracks if tracks >= FEWEST_TRACKS else None
