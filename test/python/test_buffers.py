"""Batches, and arrays of other libraries. Those on a GPU run only where there is one, with CuPy or PyTorch."""

import numpy as np
import pytest
from helpers import same_tracks

import gputpc


class Foreign:
    """An array that offers nothing but DLPack."""

    def __init__(self, array, device=None):
        self.array, self.device = array, device

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device or self.array.__dlpack_device__()


def test_a_batch_gives_each_event_its_own_tracks(frame, tracker, tracks):
    in_row = frame[0].in_row.copy()
    in_row[18:] = 0
    half = gputpc.Clusters(frame[0].records[: in_row.sum()], in_row)
    first, second, third = tracker.process_batch(event for event in (frame[0], half, frame[0]))
    assert same_tracks(first, tracks)
    assert same_tracks(second, tracker.process(half))
    assert same_tracks(third, tracks)
    with pytest.raises(gputpc.Error, match="event 1"):
        tracker.process_batch([half, gputpc.Clusters.from_columns([1e9], [0], [0])])
    with pytest.raises(ValueError, match="each of the 1 events"):
        tracker.process_batch([half], collisions=[None, None])


def test_results_fill_the_callers_arrays(frame, tracker, tracks):
    records, hits = np.zeros(len(tracks) + 5, gputpc.TRACK), np.zeros(len(frame[0]), np.int32)
    clusters = gputpc.DeviceClusters(Foreign(frame[0].records.view(np.uint8).copy()), frame[0].in_row)
    assert same_tracks(tracker.process(clusters), tracks)
    filled = tracker.process_into(clusters, gputpc.Buffers(tracks=records, hits=Foreign(hits)))
    assert records[: filled.n_tracks].tobytes() == tracks.records.tobytes()
    assert hits[: filled.n_hits].tobytes() == tracks.hits.tobytes()
    assert filled.extras.tobytes() == tracks.extras.tobytes()

    extras = np.zeros(len(tracks), gputpc.EXTRAS)
    assert tracker.wait(tracker.submit(frame[0], gputpc.Buffers(tracks=records, hits=hits, extras=extras))).extras is None
    assert extras.tobytes() == tracks.extras.tobytes()


@pytest.mark.parametrize(
    ("hits", "error", "message"),
    [
        (np.zeros(10, np.uint32), gputpc.Error, "room for 10"),
        (np.zeros(0, np.uint32), ValueError, "empty"),
        (np.zeros(10**6, np.uint32)[::2], ValueError, "contiguous"),
        (Foreign(np.zeros(10**6, np.uint32)[::2]), ValueError, "contiguous"),
        (np.frombuffer(bytes(10**6), np.uint32), ValueError, "writable"),
        (Foreign(np.zeros(10**6, np.uint32), (2, 0)), ValueError, "another device"),
        ([0, 0], TypeError, "__dlpack__"),
    ],
)
def test_an_unfit_buffer_is_refused(frame, tracker, hits, error, message):
    with pytest.raises(error, match=message):
        tracker.process_into(frame[0], gputpc.Buffers(tracks=np.zeros(10**4, gputpc.TRACK), hits=hits))


@pytest.fixture
def gpu_tracker(frame):
    if not any(device.backend == "CUDA" for device in gputpc.devices()):
        pytest.skip("there is no CUDA device")
    return gputpc.Tracker(frame.detector, frame.calibration, backend="CUDA")


def test_cupy_arrays_stay_on_the_device(frame, gpu_tracker, tracks):
    cupy = pytest.importorskip("cupy")
    clusters = gputpc.DeviceClusters(cupy.asarray(frame[0].records.view(np.uint8)), frame[0].in_row)
    buffers = gputpc.Buffers(tracks=cupy.zeros((len(tracks), 53), cupy.float32), hits=cupy.zeros(len(frame[0]), cupy.uint32))
    filled = gpu_tracker.wait(gpu_tracker.submit(clusters, buffers))
    assert buffers.tracks.get().tobytes() == tracks.records.tobytes()
    assert buffers.hits[: filled.n_hits].get().tobytes() == tracks.hits.tobytes()

    with_passes = gputpc.Tracker(frame.detector, frame.calibration, backend="CUDA", settings={"atBeam": 1, "residuals": 1})
    expected, filled = with_passes.process(frame[0]), with_passes.process_into(clusters, buffers)
    assert buffers.tracks.get().tobytes() == expected.records.tobytes()
    assert filled.residuals.tobytes() == expected.residuals.tobytes()


def test_a_frame_waits_for_the_stream_of_pytorch(frame, gpu_tracker, tracks):
    torch = pytest.importorskip("torch")
    source = torch.from_numpy(frame[0].records.view(np.uint8).copy()).cuda()
    records, busy = torch.zeros_like(source), torch.ones(8192, 8192, device="cuda")
    gpu_tracker.process(frame[0])  # so that nothing is allocated later, which would wait for the whole device
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        for _ in range(10):
            busy = busy @ busy
        records.copy_(source)
        found = gpu_tracker.process(gputpc.DeviceClusters(records, frame[0].in_row), stream=stream.cuda_stream)
    assert same_tracks(found, tracks)
