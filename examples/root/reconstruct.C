// Loads gputpc into ROOT, reconstructs frames, and fills the TTrees "tracks" and "vertices" with an entry for each of these.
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

// One value for each of a track's clusters.
struct ResidualBranch {
  const char* name;
  float gputpc_residual::*field;
  std::vector<float> values{};
};

struct TrackTree {
  TTree tree{"tracks", "TPC tracks"};
  Int_t frame = 0;
  Long64_t event = 0;
  gputpc_track track{};
  gputpc_track_extras extras{};
  gputpc_beam_track beam{};
  std::vector<UInt_t> clusters;
  std::vector<ResidualBranch> residuals{
      {"resY", &gputpc_residual::y},           {"resZ", &gputpc_residual::z},     {"resSigmaY", &gputpc_residual::sigmaY},
      {"resSigmaZ", &gputpc_residual::sigmaZ}, {"labX", &gputpc_residual::labX},  {"labY", &gputpc_residual::labY},
      {"labZ", &gputpc_residual::labZ},        {"resSnp", &gputpc_residual::snp}, {"resTgl", &gputpc_residual::tgl}};
  std::vector<UInt_t> shared, resOk;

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

    tree.Branch("time0Error", &extras.time0Error);
    tree.Branch("mass", &extras.mass);
    tree.Branch("charge", &extras.charge);
    tree.Branch("dEdxError", &extras.dEdxError);
    tree.Branch("dEdxSamples", &extras.dEdxSamples);
    tree.Branch("dEdxExpected", extras.dEdxExpected, "dEdxExpected[6]/F"); // e, pi, K, p, d, He
    tree.Branch("nSigma", extras.nSigma, "nSigma[6]/F");

    tree.Branch("dca", &beam.dca);
    tree.Branch("beamZ", &beam.z);
    tree.Branch("beamPhi", &beam.phi);
    tree.Branch("beamTgl", &beam.tgl);
    tree.Branch("beamQpt", &beam.qpt);
    tree.Branch("beamCov", beam.cov, "beamCov[15]/F");
    tree.Branch("beamOk", &beam.ok);
    tree.Branch("vertex", &beam.vertex); // the `index` of a vertex of the same frame and event, or -1

    for (ResidualBranch& branch : residuals) {
      tree.Branch(branch.name, &branch.values);
    }
    tree.Branch("shared", &shared);
    tree.Branch("resOk", &resOk);
  }

  template <class Value>
  void take(const gputpc_tracks_v2& found, Value gputpc_residual::*field, std::vector<Value>& values) const
  {
    values.clear();
    for (size_t hit = 0; hit < track.nHits; hit++) {
      values.push_back(found.residuals[track.firstHit + hit].*field);
    }
  }

  void fill(const gputpc_tracks_v2& found)
  {
    for (size_t i = 0; i < found.base.nTracks; i++) {
      track = found.base.tracks[i];
      extras = found.extras[i];
      beam = found.beam[i];
      clusters.assign(found.base.hits + track.firstHit, found.base.hits + track.firstHit + track.nHits);
      for (ResidualBranch& branch : residuals) {
        take(found, branch.field, branch.values);
      }
      take(found, &gputpc_residual::shared, shared);
      take(found, &gputpc_residual::ok, resOk);
      tree.Fill();
    }
  }
};

struct Trees {
  TrackTree tracks;
  TTree vertices{"vertices", "Collisions"};
  Int_t index = 0;
  gputpc_vertex vertex{};

  Trees()
  {
    vertices.Branch("frame", &tracks.frame);
    vertices.Branch("event", &tracks.event);
    vertices.Branch("index", &index);
    vertices.Branch("x", &vertex.x);
    vertices.Branch("y", &vertex.y);
    vertices.Branch("z", &vertex.z);
    vertices.Branch("time0", &vertex.time0);
    vertices.Branch("cov", vertex.cov, "cov[10]/F");
    vertices.Branch("chi2", &vertex.chi2);
    vertices.Branch("nTracks", &vertex.nTracks);
    vertices.Branch("nTracksA", &vertex.nTracksA);
  }

  void fill(const gputpc_tracks_v2& found)
  {
    tracks.fill(found);
    for (index = 0; index < static_cast<Int_t>(found.nVertices); index++) {
      vertex = found.vertices[index];
      vertices.Fill();
    }
  }
};

void reconstructFrame(const gputpc_api* api, gputpc_tracker* tracker, const std::string& folder, Trees& output)
{
  gputpc_frame* frame = nullptr;
  gputpc_frame_info_v2 info;
  check(api, api->open_frame_v2(folder.c_str(), nullptr, &frame, &info));
  const std::shared_ptr<gputpc_frame> closesFrame(frame, api->close_frame);
  check(api, api->configure_v2(tracker, &info.detector, &info.calibration));
  for (size_t i = 0; i < info.nEvents; i++) {
    gputpc_event event;
    gputpc_tracks_v2 found;
    check(api, api->read_event(frame, i, &event));
    const gputpc_clusters_v2 clusters{event.clusters, nullptr, 0};
    check(api, api->process_v2(tracker, &clusters, &found));
    output.tracks.event = event.number;
    output.fill(found);
  }
}

void fillTree(const char* library, const char* outputFile, const std::vector<std::string>& frames)
{
  const gputpc_api* api = loadApi(library);
  const gputpc_setting settings[] = {{"atBeam", 1}, {"residuals", 1}};
  gputpc_options options = api->default_options();
  options.settings = settings;
  options.nSettings = 2;
  gputpc_tracker* tracker = nullptr;
  check(api, api->create(&options, &tracker));
  const std::shared_ptr<gputpc_tracker> destroysTracker(tracker, api->destroy);

  TFile file(outputFile, "RECREATE");
  Trees output;
  for (const std::string& folder : frames) {
    reconstructFrame(api, tracker, folder, output);
    output.tracks.frame++;
  }
  if (file.IsZombie() || file.Write() == 0) {
    throw std::runtime_error(std::string("cannot write ") + outputFile);
  }
  std::cout << output.tracks.tree.GetEntries() << " tracks and " << output.vertices.GetEntries() << " vertices in " << outputFile << "\n";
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
