// Carries tracks to the beam line, or to a user's targets. A thread takes a track.
#pragma once

#include "TrackModel/GPUTransport.h"

namespace gputpc::gpu {

// From a gputpc_track or a gputpc_state.
template <class Record>
GPUdi() FreeTrack<float> freeTrackOf(const Record& from)
{
  FreeTrack<float> free{{from.x, from.y, from.z, from.snp, from.tgl, from.qpt, {}, 0, 0}, {cos(from.alpha), sin(from.alpha)}};
  GPUunroll() for (int32_t i = 0; i < Covariance<float>::kValues; i++) { free.track.cov.values[i] = from.cov[i]; }
  return free;
}

GPUdi() Particle<float> namedParticle(Param param, float mass, float charge)
{
  return particleOf(mass > 0 ? mass : assumedMass(param), charge > 0 ? charge : 1);
}

struct GPUBeamCarrier : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Vertexing;
  struct Args {
    Maps maps;
    Span<const gputpc_track> tracks;
    Span<const gputpc_track_extras> extras;
    Span<gputpc_beam_track> beam; // out, without vertices
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam all, const Args& args)
  {
    const Param param(all);
    const gputpc_target line{GPUTPC_TO_LINE, 0, {param.settings.beamX, param.settings.beamY, 0}, {}};
    for (const uint32_t i : GPUitems(args.tracks.size)) {
      GPUbarrierWarp();
      const gputpc_track track = args.tracks[i];
      Transport transport(param, args.maps, freeTrackOf(track), namedParticle(param, args.extras[i].mass, args.extras[i].charge));
      bool arrived = (track.flags & GPUTPC_TRACK_OK) != 0 && transport.carryTo(line);
      FreeTrack<float> end = transport.state();
      if (!makePositiveDefinite(end.track, true)) {
        end = freeTrackOf(track), arrived = false;
      }
      const Track<float>& there = end.track;
      const Vector<float> beam = end.fromLab({line.point[0], line.point[1], 0});
      gputpc_beam_track result{there.y - beam.y, there.z, atan2(end.fromLab.sine, end.fromLab.cosine), there.tgl, there.qpt, {}, -1,
                               arrived};
      GPUunroll() for (int32_t k = 0; k < Covariance<float>::kValues; k++) { result.cov[k] = there.cov.values[k]; }
      args.beam[i] = result;
    }
  }
};

struct GPUTrackCarrier : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Vertexing;
  struct Args {
    Maps maps;
    Span<const gputpc_state> given;
    Span<const gputpc_target> targets; // one for all, or one each
    Span<gputpc_state> carried;        // out
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t i : GPUitems(args.given.size)) {
      GPUbarrierWarp();
      gputpc_state state = args.given[i];
      state.ok = state.ok != 0 && carry(param, args.maps, gputpc_target(args.targets[args.targets.size > 1 ? i : 0]), state);
      args.carried[i] = state;
    }
  }

  GPUdi() static bool carry(Param param, const Maps& maps, const gputpc_target& target, gputpc_state& state)
  {
    Transport transport(param, maps, freeTrackOf(state), namedParticle(param, state.mass, state.charge));
    if (!transport.carryTo(target)) {
      return false;
    }
    FreeTrack<float> end = transport.state();
    faceSurface(param, target, end);
    const Track<float>& there = end.track;
    state.x = there.x, state.alpha = atan2(end.fromLab.sine, end.fromLab.cosine);
    state.y = there.y, state.z = there.z, state.snp = there.snp, state.tgl = there.tgl, state.qpt = there.qpt;
    GPUunroll() for (int32_t k = 0; k < Covariance<float>::kValues; k++) { state.cov[k] = there.cov.values[k]; }
    return true;
  }

  // On a cylinder or a plane, the errors are wanted along it. A track that grazes it stays in its own frame.
  GPUdi() static void faceSurface(Param param, const gputpc_target& target, FreeTrack<float>& free)
  {
    const Vector<float> normal = select<Vector<float>>(target.kind == GPUTPC_TO_RADIUS, {free.track.x, free.track.y, 0},
                                                       free.fromLab({target.normal[0], target.normal[1], 0}));
    const float length = normal.x < 0 ? -hypot(normal.x, normal.y) : hypot(normal.x, normal.y);
    FreeTrack<float> turned = free;
    if ((target.kind == GPUTPC_TO_RADIUS || target.kind == GPUTPC_TO_PLANE) && length != 0 &&
        turned.turnBy({normal.x / length, normal.y / length}, vacuum<float>(param).bend, true)) {
      free = turned;
    }
  }
};

} // namespace gputpc::gpu
