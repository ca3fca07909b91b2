// Times a stream of events from pinned memory through submit() and wait(), each with a new drift velocity. dE/dx is off.
// usage: gputpc-stream BACKEND IN_FLIGHT EVENTS FRAME...     It takes the frames' events in turn, and prints JSON.
#include <gputpc/Frame.h>
#include <gputpc/Tracker.h>

#include <chrono>
#include <deque>
#include <iostream>

namespace {

struct Loaded {
  gputpc::Frame frame;
  gputpc::Event event;
};

struct Totals {
  size_t clusters = 0, tracks = 0, peakDeviceBytes = 0;
};

Totals stream(gputpc::Tracker& tracker, const std::vector<Loaded>& events, size_t count, size_t mostSubmitted)
{
  constexpr float kDriftStep = 1e-6F; // relative
  Totals totals;
  std::deque<gputpc::Ticket> tickets;
  for (size_t next = 0; next < count || !tickets.empty(); tickets.pop_front()) {
    for (; next < count && tickets.size() < mostSubmitted; next++) {
      const auto& [frame, event] = events[next % events.size()];
      gputpc::Calibration calibration = frame.calibration();
      calibration.driftPerBin *= 1 + kDriftStep * static_cast<float>(next % 101);
      tracker.configure(frame.detector(), calibration);
      tickets.push_back(tracker.submit(event.clusters));
      totals.clusters += event.clusters.size();
    }
    totals.tracks += tracker.wait(tickets.front()).tracks.size();
    totals.peakDeviceBytes = std::max(totals.peakDeviceBytes, tracker.statistics().peakDeviceBytes);
  }
  return totals;
}

void run(const std::vector<std::string>& arguments)
{
  const int inFlight = std::stoi(arguments[1]);
  const size_t count = std::stoul(arguments[2]), mostSubmitted = static_cast<size_t>(inFlight) + 2;
  gputpc::Tracker tracker({.backend = gputpc::backendFromName(arguments[0])}, gputpc::Settings().set("dEdx", 0));
  tracker.setConcurrency({.framesPerDevice = inFlight});
  std::vector<Loaded> events;
  for (const std::string& folder : std::span(arguments).subspan(3)) {
    const gputpc::Frame frame(folder);
    for (size_t index = 0; index < frame.eventCount(); index++) {
      events.push_back({frame, frame.read(index, [&](size_t bytes) { return tracker.allocatePinned(bytes); })});
    }
  }
  stream(tracker, events, count, mostSubmitted); // in which the buffers grow
  const auto start = std::chrono::steady_clock::now();
  const Totals totals = stream(tracker, events, count, mostSubmitted);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::cout << R"({"device": ")" << tracker.device().name << R"(", "different": )" << events.size() << R"(, "clusters": )"
            << totals.clusters << R"(, "tracks": )" << totals.tracks << R"(, "peakDeviceBytes": )" << totals.peakDeviceBytes
            << R"(, "seconds": )" << time.count() << "}\n";
}

} // namespace

int main(int argc, char** argv)
try {
  if (argc < 5) {
    throw gputpc::Error("usage: gputpc-stream BACKEND IN_FLIGHT EVENTS FRAME...");
  }
  run({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::cerr << "gputpc-stream: " << error.what() << '\n';
  return 2;
}
