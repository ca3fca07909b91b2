// Reconstructs every event of a frame, and prints the longest track and the collisions of each.
//   cmake -S . -B build -DCMAKE_PREFIX_PATH=<where gputpc is installed> && cmake --build build && build/reconstruct FRAME
#include <algorithm>
#include <iostream>

#include <gputpc/Frame.h>
#include <gputpc/Tracker.h>

static void print(const gputpc::Tracks& found)
{
  std::cout << found.tracks.size() << " tracks with " << found.hits.size() << " clusters\n";
  if (!found.tracks.empty()) {
    const auto isShorter = [](const gputpc_track& a, const gputpc_track& b) { return a.nHits < b.nHits; };
    const gputpc_track& longest = *std::max_element(found.tracks.begin(), found.tracks.end(), isShorter);
    std::cout << "the longest has q/pT = " << longest.qpt << " c/GeV, and starts at cluster " << found.hitsOf(longest).front() << "\n";
  }
  for (const gputpc_vertex& vertex : found.vertices) {
    std::cout << "a collision at z = " << vertex.z << " cm, with " << vertex.nTracks << " tracks\n";
  }
}

int main(int argc, char** argv)
{
  if (argc != 2) {
    std::cerr << "usage: reconstruct FRAME\n";
    return 2;
  }
  try {
    const gputpc::Frame frame(argv[1]);
    const gputpc::Options options{.log = [](const std::string& message) { std::cerr << message << "\n"; }};
    gputpc::Tracker tracker(options, gputpc::Settings().set("atBeam", 1));
    tracker.configure(frame.detector(), frame.calibration());

    for (size_t i = 0; i < frame.eventCount(); i++) {
      const gputpc::Event event = frame.read(i, [&](size_t bytes) { return tracker.allocatePinned(bytes); });
      print(tracker.process(event.clusters));
    }
  } catch (const gputpc::Error& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
