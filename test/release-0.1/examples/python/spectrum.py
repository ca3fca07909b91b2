"""From a table of x, y, z in cm to a momentum spectrum: python spectrum.py points.csv"""

import sys

import numpy as np
import plotly.graph_objects as go
import pyarrow.csv

import gputpc

table = pyarrow.csv.read_csv(sys.argv[1])
clusters = gputpc.Clusters.from_columns(table["x"], table["y"], table["z"])

tracker = gputpc.Tracker(gputpc.Detector.load("alice-run3"), gputpc.Calibration(bz=5.0))
tracks = tracker.process(clusters)
tracks = tracks[tracks["nHits"] >= 70]
print(f"{len(tracks)} tracks, median pT {np.median(tracks.pt):.3f} GeV/c")

figure = go.Figure(go.Histogram(x=tracks.pt, xbins={"start": 0, "end": 3, "size": 0.1}))
figure.update_layout(xaxis_title="pT (GeV/c)", yaxis_title="tracks")
figure.write_html("spectrum.html")
tracks.write_root("tracks.root")
