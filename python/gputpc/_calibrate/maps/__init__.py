"""The correction map: the modules' alignment and, with reference tracks, the space charge. One step fits both.

    reference = Reference(file, frames)   # read it first: it raises ValueError or Error for a bad file
    step = Maps(reference, **options)     # or Maps(None, ...) for the alignment alone; the options are those of Sample

The step belongs before those that fit residuals, and with a reference also before the drift, as a wrong map spoils what they look at.
It owns `calibration.correction`, to which it adds, and which it leaves as it is unless something is significant.

It reads `sample.pieces` and `sample.state`, and finds its own tracks with lenient settings. Its first `fit` repeats until the map
stands: one to four rounds on 4,000 tracks, and one or two on up to 60,000 matched references or, without any, 15,000 tracks.
A later `fit` refits those tracks if the drift velocity or the time offset has changed, and else costs nothing.
"""

from .reference import Reference
from .step import Maps

__all__ = ["Maps", "Reference"]
