// Loads gputpc into ROOT, reconstructs frames, and fills the TTree "tracks" with an entry for each track.
//   export ROOT_INCLUDE_PATH=<prefix>/include
//   root -l -b -q 'reconstruct.C("<prefix>/lib/libgputpc.so", "tracks.root", {"FRAME1", "FRAME2"})'
#include <dlfcn.h>

#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <TFile.h>
#include <TROOT.h>
#include <TSystem.h>
#include <TTree.h>

#include <gputpc/gputpc.h>

// The C API does not depend on the compiler or the C++ standard that ROOT was built with.
const gputpc_api* loadApi(const char* path)
{
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* getApi = library != nullptr ? dlsym(library, "gputpc_get_api") : nullptr;
  if (getApi == nullptr) {
    throw std::runtime_error(dlerror());
  }
  const gputpc_api* api = reinterpret_cast<gputpc_get_api_function>(getApi)(GPUTPC_API_VERSION);
  if (api == nullptr) {
    throw std::runtime_error("the library is older than the header");
  }
  return api;
}

void check(const gputpc_api* api, gputpc_status status)
{
  if (status != GPUTPC_OK) {
    throw std::runtime_error(api->last_error());
  }
}

struct TrackTree {
  TTree tree{"tracks", "TPC tracks"};
  Int_t frame = 0;
  Long64_t event = 0;
  gputpc_track track{};
  std::vector<UInt_t> clusters;

  TrackTree()
  {
    tree.Branch("frame", &frame);
    tree.Branch("event", &event);
    tree.Branch("x", &track.x);
    tree.Branch("alpha", &track.alpha);
    tree.Branch("y", &track.y);
    tree.Branch("z", &track.z);
    tree.Branch("snp", &track.snp);
    tree.Branch("tgl", &track.tgl);
    tree.Branch("qpt", &track.qpt);
    tree.Branch("cov", track.cov, "cov[15]/F");
    tree.Branch("time0", &track.time0);
    tree.Branch("chi2", &track.chi2);
    tree.Branch("ndf", &track.ndf);
    tree.Branch("dEdx", &track.dEdx);
    tree.Branch("flags", &track.flags);
    tree.Branch("clusters", &clusters);
  }

  void fill(const gputpc_tracks& found)
  {
    for (size_t i = 0; i < found.nTracks; i++) {
      track = found.tracks[i];
      clusters.assign(found.hits + track.firstHit, found.hits + track.firstHit + track.nHits);
      tree.Fill();
    }
  }
};

void reconstructFrame(const gputpc_api* api, gputpc_tracker* tracker, const std::string& folder, TrackTree& output)
{
  gputpc_frame* frame = nullptr;
  gputpc_frame_info_v2 info;
  check(api, api->open_frame_v2(folder.c_str(), &frame, &info));
  const std::shared_ptr<gputpc_frame> closesFrame(frame, api->close_frame);
  check(api, api->configure_v2(tracker, &info.detector, &info.calibration));
  for (size_t i = 0; i < info.nEvents; i++) {
    gputpc_event event;
    gputpc_tracks found;
    check(api, api->read_event(frame, i, &event));
    check(api, api->process(tracker, &event.clusters, &found));
    output.event = event.number;
    output.fill(found);
  }
}

void fillTree(const char* library, const char* outputFile, const std::vector<std::string>& frames)
{
  const gputpc_api* api = loadApi(library);
  gputpc_tracker* tracker = nullptr;
  check(api, api->create(nullptr, &tracker));
  const std::shared_ptr<gputpc_tracker> destroysTracker(tracker, api->destroy);

  TFile file(outputFile, "RECREATE");
  TrackTree output;
  for (const std::string& folder : frames) {
    reconstructFrame(api, tracker, folder, output);
    output.frame++;
  }
  if (file.IsZombie() || file.Write() == 0) {
    throw std::runtime_error(std::string("cannot write ") + outputFile);
  }
  std::cout << output.tree.GetEntries() << " tracks in " << outputFile << "\n";
}

void reconstruct(const char* library, const char* outputFile, const std::vector<std::string>& frames)
{
  try {
    fillTree(library, outputFile, frames);
  } catch (const std::runtime_error& error) {
    std::cerr << error.what() << "\n";
    if (gROOT->IsBatch()) {
      gSystem->Exit(1);
    }
  }
}
