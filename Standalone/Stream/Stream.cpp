// Times a stream of events from pinned memory, with dE/dx off, and prints JSON. It takes the frames' events in turn.
// usage: gputpc-stream BACKEND IN_FLIGHT BATCH EVENTS FRAME...
// With a BATCH of 1 they go through submit() and wait(), each with a new drift velocity. Otherwise IN_FLIGHT threads call processBatch().
#include <gputpc/Frame.h>
#include <gputpc/Tracker.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <deque>
#include <future>
#include <iostream>

namespace {

struct Loaded {
  gputpc::Frame frame;
  gputpc::Event event;
};

struct Batch {
  const gputpc::Frame* frame;
  std::vector<gputpc::Clusters> events{};
};

Loaded load(gputpc::Tracker& tracker, const gputpc::Frame& frame, size_t index)
{
  gputpc::Event event = frame.read(index, [&](size_t bytes) { return tracker.allocatePinned(bytes); });
  if (const auto points = event.clusters.points; !points.empty()) {
    const auto pinned = tracker.allocatePinned(points.size_bytes());
    std::memcpy(pinned.get(), points.data(), points.size_bytes());
    event = {{.points = {reinterpret_cast<const gputpc_space_point*>(pinned.get()), points.size()}}, pinned};
  }
  return {frame, event};
}

// Returns the number of tracks.
size_t oneByOne(gputpc::Tracker& tracker, const std::vector<Loaded>& events, size_t count, size_t mostSubmitted)
{
  constexpr float kDriftStep = 1e-6F; // relative
  size_t nTracks = 0;
  std::deque<gputpc::Ticket> tickets;
  for (size_t next = 0; next < count || !tickets.empty(); tickets.pop_front()) {
    for (; next < count && tickets.size() < mostSubmitted; next++) {
      const auto& [frame, event] = events[next % events.size()];
      gputpc::Calibration calibration = frame.calibration();
      calibration.driftPerBin *= 1 + kDriftStep * static_cast<float>(next % 101);
      tracker.configure(frame.detector(), calibration);
      tickets.push_back(tracker.submit(event.clusters));
    }
    nTracks += tracker.wait(tickets.front()).tracks.size();
  }
  return nTracks;
}

// The events of a batch share their detector and calibration.
std::vector<Batch> batchesOf(const std::vector<Loaded>& events, size_t count, size_t size)
{
  std::vector<Batch> batches;
  for (size_t next = 0; next < count; next++) {
    const Loaded& loaded = events[next % events.size()];
    const auto open = std::ranges::find_if(batches, [&](const Batch& batch) {
      return batch.events.size() < size && batch.frame->calibration() == loaded.frame.calibration() &&
             batch.frame->detector() == loaded.frame.detector();
    });
    (open != batches.end() ? *open : batches.emplace_back(Batch{&loaded.frame})).events.push_back(loaded.event.clusters);
  }
  return batches;
}

size_t inBatches(std::vector<gputpc::Tracker>& trackers, const std::vector<Batch>& batches)
{
  const auto work = [&](size_t worker) {
    size_t nTracks = 0;
    for (size_t i = worker; i < batches.size(); i += trackers.size()) {
      trackers[worker].configure(batches[i].frame->detector(), batches[i].frame->calibration());
      for (const gputpc::Tracks& found : trackers[worker].processBatch(batches[i].events)) {
        nTracks += found.tracks.size();
      }
    }
    return nTracks;
  };
  std::vector<std::future<size_t>> workers(trackers.size());
  std::ranges::generate(workers, [&, worker = size_t{0}]() mutable { return std::async(std::launch::async, work, worker++); });
  size_t nTracks = 0;
  for (std::future<size_t>& worker : workers) {
    nTracks += worker.get();
  }
  return nTracks;
}

void run(const std::vector<std::string>& arguments)
{
  const int inFlight = std::max(std::stoi(arguments[1]), 1);
  const size_t batchSize = std::stoul(arguments[2]), count = std::stoul(arguments[3]);
  std::vector<gputpc::Tracker> trackers;
  while (std::ssize(trackers) < (batchSize > 1 ? inFlight : 1)) {
    trackers.emplace_back(gputpc::Options{.backend = gputpc::backendFromName(arguments[0])}, gputpc::Settings().set("dEdx", 0));
  }
  gputpc::Tracker& tracker = trackers.front();
  tracker.setConcurrency({.framesPerDevice = inFlight});
  std::vector<Loaded> events;
  for (const std::string& folder : std::span(arguments).subspan(4)) {
    const gputpc::Frame frame(folder);
    for (size_t index = 0; index < frame.eventCount(); index++) {
      events.push_back(load(tracker, frame, index));
    }
  }
  size_t nClusters = 0;
  for (size_t next = 0; next < count; next++) {
    nClusters += events[next % events.size()].event.clusters.size();
  }
  const std::vector<Batch> batches = batchesOf(events, batchSize > 1 ? count : 0, batchSize);
  const auto stream = [&] { return batchSize > 1 ? inBatches(trackers, batches) : oneByOne(tracker, events, count, inFlight + 2); };
  stream(); // in which the buffers grow
  const auto start = std::chrono::steady_clock::now();
  const size_t nTracks = stream();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::cout << R"({"device": ")" << tracker.device().name << R"(", "different": )" << events.size() << R"(, "clusters": )" << nClusters
            << R"(, "tracks": )" << nTracks << R"(, "seconds": )" << time.count() << "}\n";
}

} // namespace

int main(int argc, char** argv)
try {
  if (argc < 6) {
    throw gputpc::Error("usage: gputpc-stream BACKEND IN_FLIGHT BATCH EVENTS FRAME...");
  }
  run({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::cerr << "gputpc-stream: " << error.what() << '\n';
  return 2;
}
