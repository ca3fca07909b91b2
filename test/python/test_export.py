import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import uproot


def read_root(file, tree="tracks"):
    with uproot.open(file) as opened:
        assert opened[tree].classname == "TTree"
        return {name: opened[tree][name].array().tolist() for name in opened[tree].keys(recursive=False)}


def read_parquet(file):
    return pq.read_table(file).to_pydict()


@pytest.mark.parametrize("chosen", [slice(None), [7, 2, 40], slice(0)], ids=["all", "some", "none"])
@pytest.mark.parametrize(("kind", "read"), [("root", read_root), ("parquet", read_parquet)])
def test_files_hold_every_field_and_each_tracks_clusters(tracks, tmp_path, chosen, kind, read):
    tracks = replace(tracks[chosen], extras=None)
    getattr(tracks, f"write_{kind}")(tmp_path / "out")
    expected = {name: tracks[name].tolist() for name in tracks.records.dtype.names if name != "firstHit"}
    expected["clusters"] = [tracks.hits[first : first + size].tolist() for first, size in tracks.records[["firstHit", "nHits"]]]
    assert read(tmp_path / "out") == expected


@pytest.mark.parametrize("chosen", [slice(None), [7, 2, 40], slice(0)], ids=["all", "some", "none"])
def test_files_hold_the_other_arrays_too(full, tmp_path, chosen):
    full[chosen].write_root(tmp_path / "all.root")
    full[chosen].write_parquet(tmp_path / "tracks.parquet", vertices=tmp_path / "vertices.parquet")
    columns = read_parquet(tmp_path / "tracks.parquet")
    assert columns == read_root(tmp_path / "all.root")
    assert len(columns) == sum(len(array.dtype) for array in (full.records, full.extras, full.beam, full.residuals))
    sources = {"z": full["z"], "beamZ": full.beam["z"], "beamCov": full.beam["cov"], "vertex": full.beam["vertex"]}
    for name, source in (sources | {"nSigma": full.extras["nSigma"], "absCharge": full.extras["charge"]}).items():
        assert columns[name] == source[chosen].tolist()
    slices = full.records[chosen][["firstHit", "nHits"]]
    assert columns["residualSigmaY"] == [full.residuals["sigmaY"][first : first + size].tolist() for first, size in slices]
    vertices = {name: full.vertices[name].tolist() for name in full.vertices.dtype.names}
    assert read_parquet(tmp_path / "vertices.parquet") == read_root(tmp_path / "all.root", "vertices") == vertices


def test_vertices_that_cannot_be_written_are_refused(tracks, full, tmp_path):
    with pytest.raises(ValueError, match="atBeam"):
        tracks.write_parquet(tmp_path / "tracks.parquet", vertices=tmp_path / "vertices.parquet")
    with pytest.raises(ValueError, match="another name"):
        full.write_root(tmp_path / "all.root", tree="vertices")
    assert not list(tmp_path.iterdir())


def test_a_write_that_fails_leaves_the_earlier_file(tracks, tmp_path, monkeypatch):
    def fill_the_disk(_, file):
        file.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    file = tmp_path / "tracks.parquet"
    file.write_bytes(b"earlier")
    monkeypatch.setattr(pq, "write_table", fill_the_disk)
    with pytest.raises(OSError, match=r"No space.*tracks\.parquet"):
        tracks.write_parquet(file)
    assert list(tmp_path.iterdir()) == [file]
    assert file.read_bytes() == b"earlier"


def test_the_example_finds_the_spectrum_that_went_in(tmp_path):
    def count_and_median(script):
        command = [sys.executable, Path(__file__).parents[2] / "examples/python" / script, "points.csv"]
        words = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()
        return int(words[0]), float(words[-2])

    made, found = count_and_median("make_table.py"), count_and_median("spectrum.py")
    np.testing.assert_allclose(found, made, rtol=0.03)
    assert len(read_root(tmp_path / "tracks.root")["qpt"]) == found[0]
    assert "pT (GeV" in (tmp_path / "spectrum.html").read_text()


def test_a_link_is_followed_and_a_pipe_is_not_replaced(tracks, tmp_path):
    (tmp_path / "link").symlink_to("stored.parquet")
    tracks.write_parquet(tmp_path / "link")
    assert pq.read_table(tmp_path / "stored.parquet").num_rows == len(tracks)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a plain file"):
        tracks.write_parquet(tmp_path / "pipe")
