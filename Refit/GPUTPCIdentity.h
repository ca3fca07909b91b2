// Compares each track's dE/dx with what each species would leave. A thread takes a track.
//   kSample      unless the scale of dE/dx is known, fast tracks enter a histogram as pions. Its peak is the scale;
//   kChooseMass  after a scan of it, a slow track whose likeliest species is not the fitted one asks for another fit;
//   kJudge       gives the expected values, and the distances from them.
#pragma once

#include "Refit/GPUFitSettings.h"
#include "Refit/GPUTPCLegs.h"
#include "Refit/GPUTrackOutput.h"

namespace gputpc::gpu {

struct Species {
  float mass, charge;
  float logAbundance; // roughly, among the slow tracks of a hadron collider
};

GPUdi() Species speciesOf(int32_t index)
{
  switch (index) {
    case GPUTPC_ELECTRON:
      return {0.000511F, 1, -2};
    case GPUTPC_PION:
      return {kPionMass, 1, 0};
    case GPUTPC_KAON:
      return {0.493677F, 1, -2};
    case GPUTPC_PROTON:
      return {0.938272F, 1, -2};
    case GPUTPC_DEUTERON:
      return {1.875613F, 1, -6};
    default:
      return {2.808392F, 2, -9};
  }
}

// The logarithm of a species' dE/dx over that of a minimum-ionising particle. `rigidity` is the momentum per charge.
GPUdi() float logDEdxOf(Param param, const Species& species, float rigidity)
{
  constexpr float kSlowest = 0.01F; // (beta gamma)^2; Bethe's formula ends here
  GPUconstantref() const Readout& readout = param.detector.readout;
  const float excitation = param.detector.gas.excitationEnergy;
  const float betaGamma2 = max(square(rigidity * species.charge / species.mass), kSlowest);
  const float logLoss = log(max(betheTerm(betaGamma2, excitation) / betheTerm(kLeastIonising, excitation), 1.F));
  return (betaGamma2 < kLeastIonising ? readout.slowExponent : readout.fastExponent) * logLoss +
         readout.slowExponent * log(square(species.charge));
}

// A histogram of dE/dx in any unit. Its bins are the upper bits of a float, and so 2 to 3% wide.
struct ScaleHistogram {
  static constexpr int32_t kShift = 23 - 5, kFirstBin = (127 - 40) << 5, kBins = 80 << 5;
  Span<const uint32_t> below; // after the scan: the entries below each bin, and one more

  GPUdi() static int32_t binOf(float value) { return clamp((bitsOf(value) >> kShift) - kFirstBin, 0, kBins - 1); }

  // From the median it goes on to the median of its neighbourhood, which heavier particles do not reach. It is 0 for too few tracks.
  GPUdi() float peak() const
  {
    constexpr uint32_t kFewestTracks = 10;
    constexpr float kNeighbourhood = 1.15F; // about two resolutions
    if (below[kBins] - below[0] < kFewestTracks) {
      return 0;
    }
    float value = medianOf(0, kBins);
    for (int32_t i = 0; i < 4; i++) {
      value = medianOf(binOf(value / kNeighbourhood), binOf(value * kNeighbourhood) + 1);
    }
    return value;
  }

 private:
  GPUdi() float medianOf(int32_t first, int32_t end) const
  {
    const float halfway = 0.5F * static_cast<float>(below[first] + below[end]);
    while (end - first > 1) {
      const int32_t middle = (first + end) / 2;
      (static_cast<float>(below[middle]) < halfway ? first : end) = middle;
    }
    const float share = (halfway - static_cast<float>(below[first])) / max(static_cast<float>(below[end] - below[first]), 1.F);
    return floatWithBits(((first + kFirstBin) << kShift) + toInt(share * (1 << kShift)));
  }
};

struct GPUTPCIdentity : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Fit;
  enum { kSample, kChooseMass, kJudge };
  struct Args {
    TrackTable table;
    Span<uint32_t> histogram;        // [events, bins], and one more
    Span<const FitRequest> requests; // how each track was fitted
    Span<FitRequest> changes;        // out: what kChooseMass asks for
    FitSettings settings;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam all, const Args& args)
  {
    const Param param(all);
    const bool measuresScale = param.frame.dEdxOfMip == FrameParam::kUnknownScale;
    float scale = param.frame.dEdxOfMip;
    int32_t eventOfScale = -1;
    for (const uint32_t i : GPUitems(args.table.count())) {
      const Evidence track(param, args.table.tracks[i], args.table.extras[i]);
      const int32_t event = eventAt(param, args.requests[i].time0);
      const Span<uint32_t> histogram = args.histogram.slice(event * ScaleHistogram::kBins, ScaleHistogram::kBins + 1);
      if (iKernel != kSample && measuresScale && event != eventOfScale) {
        scale = ScaleHistogram{histogram}.peak(), eventOfScale = event;
      }
      if constexpr (iKernel == kSample) {
        if (measuresScale && track.exists && tellsScale(param, track)) {
          fetchAdd(histogram[ScaleHistogram::binOf(track.dEdx / exp(logDEdxOf(param, speciesOf(GPUTPC_PION), track.rigidity)))], 1);
        }
      } else if constexpr (iKernel == kChooseMass) {
        chooseMass(param, args, i, track, scale);
      } else {
        judge(param, args, i, track, scale);
      }
    }
  }

  // What a track tells of its species.
  struct Evidence {
    bool exists;
    float dEdx, rigidity;
    float dEdxVariance, rigidityVariance; // relative
    uint32_t samples;

    GPUdi() Evidence(Param param, const gputpc_track& track, const gputpc_track_extras& extras)
        : exists((track.flags & GPUTPC_TRACK_OK) != 0 && track.dEdx > 0 && param.calibration.measuresMomentum != 0),
          dEdx(track.dEdx),
          samples(extras.dEdxSamples)
    {
      constexpr float kLeastQpt = 1e-3F;
      // The charges are those of the first leg, and the momentum is that in its middle.
      const float inner = abs(track.qpt) / sqrt(secLambda2(track.tgl)), outer = abs(track.outerQpt) / sqrt(secLambda2(track.outerTgl));
      rigidity = 1 / max((track.flags & GPUTPC_TRACK_LOOPER) != 0 ? inner : 0.5F * (inner + outer), kLeastQpt);
      dEdxVariance = square(extras.dEdxError / max(dEdx, kTiny));
      rigidityVariance = min(track.cov[Covariance<float>::kValues - 1] / square(max(abs(track.qpt), kLeastQpt)), 1.F);
    }
  };

  GPUdi() static bool tellsScale(Param param, const Evidence& track)
  {
    constexpr float kSlowest = 2 * kPionMass; // below it a pion's dE/dx depends much on the curve
    return track.rigidity > kSlowest && 4 * track.samples >= static_cast<uint32_t>(param.detector.nRows);
  }

  // In logarithms, which are nearer to a Gaussian.
  struct Deviation {
    float logExpected, distance, variance;
  };
  GPUdi() static Deviation deviationOf(Param param, const FitSettings& settings, const Evidence& track, float scale, int32_t index)
  {
    constexpr float kStep = 0.05F; // in the logarithm of the momentum
    const float expected = logDEdxOf(param, speciesOf(index), track.rigidity);
    const float slope = (logDEdxOf(param, speciesOf(index), track.rigidity * (1 + kStep)) - expected) / kStep;
    return {expected, log(track.dEdx / scale) - expected,
            track.dEdxVariance + square(settings.dEdxSystematic) + square(slope) * track.rigidityVariance};
  }

  GPUdi() static int32_t likeliestSpecies(Param param, const FitSettings& settings, const Evidence& track, float scale)
  {
    constexpr float kCurveError = 0.1F; // of its logarithm: what an uncalibrated curve may be off by
    constexpr float kTails = 16;        // Student's degrees of freedom: a track that fits nothing must not be forced far off
    int32_t likeliest = GPUTPC_PION;
    float best = -kNoChi2;
    for (int32_t index = 0; index < GPUTPC_SPECIES; index++) {
      const Deviation deviation = deviationOf(param, settings, track, scale, index);
      const float variance = deviation.variance + square(kCurveError * deviation.logExpected);
      const float score =
          speciesOf(index).logAbundance - 0.5F * (log(variance) + (kTails + 1) * log(1 + square(deviation.distance) / (kTails * variance)));
      if (score > best) {
        best = score, likeliest = index;
      }
    }
    return likeliest;
  }

  // A track is slow if either mass matters: if it changes the scattering or the energy loss by more than about a third.
  GPUdi() static void chooseMass(Param param, const Args& args, uint32_t i, const Evidence& track, float scale)
  {
    constexpr float kSlowBetaGamma = 1.2F;
    FitRequest request = args.requests[i];
    const bool mayChoose = request.isWanted && request.choosesMass && track.exists && scale > 0;
    request.isWanted = 0;
    if (mayChoose) {
      const Species species = speciesOf(likeliestSpecies(param, args.settings, track, scale));
      const bool isSlow = track.rigidity < kSlowBetaGamma * max(species.mass, kPionMass) || species.charge > 1;
      request.mass = isSlow ? species.mass : kPionMass, request.charge = species.charge;
      request.isWanted = request.mass != args.table.extras[i].mass;
    }
    args.changes[i] = request;
  }

  GPUdi() static void judge(Param param, const Args& args, uint32_t i, const Evidence& track, float scale)
  {
    const bool isKnown = track.exists && scale > 0;
    args.table.extras[i].dEdxOfMip = scale;
    for (int32_t index = 0; index < GPUTPC_SPECIES; index++) {
      Deviation deviation{0, kNoNSigma, 1};
      if (isKnown) {
        deviation = deviationOf(param, args.settings, track, scale, index);
      }
      args.table.extras[i].dEdxExpected[index] = isKnown ? scale * exp(deviation.logExpected) : 0;
      args.table.extras[i].nSigma[index] = deviation.distance / sqrt(deviation.variance);
    }
  }
};

} // namespace gputpc::gpu
