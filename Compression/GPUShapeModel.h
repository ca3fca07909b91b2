// Frozen. Codes the flags, the charges and the widths of one cluster after another, once all positions are known:
//
//   split and edge flags -> qTot -> sigmaPad -> sigmaTime -> qMax -> the other flags
//
// Each of the four numbers is predicted by a weighted sum of all that is known before it. The prediction is its context.
// The weights are fitted to the file's own clusters.
#pragma once

#include "Compression/GPUArchiveRecords.h"
#include "Compression/GPUCodeTables.h"

namespace gputpc::gpu::archive {

// All lie between 0 and 1,024. Logarithms count in 64ths, and widths in quarters of their field's unit.
enum Feature {
  kOne,
  kSplitInPad,
  kSplitInTime,
  kAtEdge,
  kNearestInPad,
  kNearestInTime,
  kLogPadWidth,
  kOffPad,
  kOffBin,
  kOnPad,
  kOnBin, // the centre's distance from that of its cell, and whether it is 0
  kSlope,
  kDip,
  kPadMiss,
  kTimeMiss,
  kYouth,
  kMeanCharge,
  kRecentCharge,
  kMeanPadWidth,
  kMeanTimeWidth, // of the clusters before it
  kLogTotal,
  kLogTotal2,
  kSigmaPad,
  kHasNoSigmaPad,
  kSigmaTime,
  kLogSigmaPad,
  kLogSigmaTime,
  kPadFall,
  kTimeFall, // the last two: how far the highest cell lies under the peak
  kLogPeak,
  kKind,
  kFeatures = 32
};

constexpr int32_t kKinds = 4;       // whether it goes on with a track, and twice whether it is split
constexpr int32_t kPredictions = 4; // for each kind: of kLogTotal, kSigmaPad, kSigmaTime and kLogPeak
constexpr int32_t kWeightBits = 12; // after the point

struct Features {
  int16_t of[kFeatures];
};

constexpr int32_t kChargeBits = 4, kReducedWidthBits = 3, kExactWidthBits = 6;

// Half up, or down where that would exceed `most`.
GPUdi() int32_t roundedTo(int32_t bits, int32_t value, int32_t most)
{
  const int32_t rest = max(bitLength(value) - bits, 0), nearest = (value + (1 << rest >> 1)) >> rest << rest;
  return nearest > most ? value >> rest << rest : nearest;
}

class Shapes {
 public:
  GPUdi() Shapes(const Model& model, ModelNumbers numbers) : mModel(model), mIsReduced(numbers.isReduced != 0) {}

  // Returns the entry with its shape. note(features) sees all of them.
  template <class Coder, class Note>
  GPUdi() Entry code(Coder& coder, const Entry entry, Traits traits, bool isOnTrack, const Note& note)
  {
    const gputpc_cluster given = entry.cluster();
    const ModelRow row = mModel.rows[entry.row()];
    mCount = entry.startsPiece() ? 0 : mCount;
    const auto nearness = [](int32_t distance) { return clamp((distance - 24) >> 3, 0, 7); };
    const int32_t toEnd = min(entry.pad(), (row.pads - 1) * kSteps - entry.pad());
    const int32_t low = coder.symbol(
        shapeOf(kLowFlags), (nearness(entry.nearestInPad()) * 8 + nearness(entry.nearestInTime())) * 4 + clamp((toEnd >> 5) - 1, 0, 3),
        static_cast<int32_t>(given.timeAndFlags >> 24 & 7));
    const int32_t isSplit = (low & 3) != 0 ? 1 : 0, offPad = offCentre(entry.pad()), offBin = offCentre(entry.time());
    int32_t f[kFeatures] = {256,
                            (low & 1) * 64,
                            (low & 2) * 32,
                            (low & 4) * 16,
                            2 * entry.nearestInPad(),
                            2 * entry.nearestInTime(),
                            min(logOf(row.fourPads.raw), 1024),
                            4 * offPad,
                            4 * offBin,
                            offPad == 0 ? 64 : 0,
                            offBin == 0 ? 64 : 0,
                            traits.slope,
                            traits.dip,
                            traits.padMiss,
                            traits.timeMiss,
                            256 >> bitLength(mCount)};
    if (mCount > 0) {
      f[kMeanCharge] = mMeanCharge >> 3, f[kRecentCharge] = mRecentCharge >> 3, f[kMeanPadWidth] = mMeanPadWidth >> 3,
      f[kMeanTimeWidth] = mMeanTimeWidth >> 3;
    }
    const int32_t kind = f[kKind] = (isOnTrack && mCount > 0 ? 1 : 0) + 2 * isSplit;

    const int32_t qTot =
        codeValue(coder, shapeOf(kTotalCharge), 64 * kind + (predicted<kLogTotal>(f, 0) >> 4), kChargeBits, given.qTot, 0xFFFF);
    f[kLogTotal] = logOf(qTot + 1), f[kLogTotal2] = square(f[kLogTotal] - 448) >> 9;
    const int32_t sigmaPad = codeWidth(coder, shapeOf(kPadWidth), predicted<kSigmaPad>(f, 1), offPad, isSplit, given.sigmaPad);
    f[kSigmaPad] = 4 * sigmaPad, f[kHasNoSigmaPad] = sigmaPad == 0 ? 64 : 0;
    const int32_t sigmaTime = codeWidth(coder, shapeOf(kTimeWidth), predicted<kSigmaTime>(f, 2), offBin, isSplit, given.sigmaTime);
    f[kSigmaTime] = 4 * sigmaTime, f[kLogSigmaPad] = logOf(sigmaPad + 4), f[kLogSigmaTime] = logOf(sigmaTime + 4);
    f[kPadFall] = square(offPad) * max(48 - sigmaPad, 0) >> 8, f[kTimeFall] = square(offBin) * max(48 - sigmaTime, 0) >> 8;
    const int32_t qMax =
        codeValue(coder, shapeOf(kPeakCharge), 256 * isSplit + (predicted<kLogPeak>(f, 3) >> 2), kChargeBits, given.qMax, 0xFFFF);
    f[kLogPeak] = logOf(qMax + 1);
    const uint32_t high = coder.symbol(shapeOf(kHighFlags), (sigmaPad == 0 ? 1 : 0) + (sigmaTime == 0 ? 2 : 0),
                                       static_cast<int32_t>(given.timeAndFlags >> 27));
    note(f);

    const int32_t slowness = min(bitLength(++mCount) - 1, 3);
    const auto follow = [](int32_t& mean, int32_t value, int32_t shift) { mean += (8 * value - mean) >> shift; };
    follow(mMeanCharge, f[kLogTotal], slowness), follow(mRecentCharge, f[kLogTotal], min(slowness, 1));
    follow(mMeanPadWidth, f[kSigmaPad], slowness), follow(mMeanTimeWidth, f[kSigmaTime], slowness);
    return {static_cast<uint32_t>(entry.time() | low << 24) | high << 27,
            static_cast<uint32_t>(entry.pad() | sigmaTime << 16) | static_cast<uint32_t>(sigmaPad) << 24,
            static_cast<uint32_t>(qMax) | static_cast<uint32_t>(qTot) << 16, entry.place};
  }

 private:
  GPUdi() static int32_t offCentre(int32_t steps) { return abs((steps + kSteps / 2) % kSteps - kSteps / 2); }

  template <int32_t kTarget>
  GPUdi() int32_t predicted(const int32_t (&features)[kFeatures], int32_t prediction) const
  {
    const int32_t first = (features[kKind] * kPredictions + prediction) * kFeatures;
    int32_t sum = 0;
    GPUunroll() for (int32_t i = 0; i < kTarget; i++) { sum += mModel.weights[first + i] * features[i]; }
    return clamp(sum >> kWeightBits, 0, 1023);
  }

  // Its leading bits, and the others unless the file is reduced.
  template <class Coder>
  GPUdi() int32_t codeValue(Coder& coder, TableShape table, int32_t context, int32_t bits, int32_t value, int32_t most) const
  {
    const LeadingBits classes{bits};
    value = mIsReduced ? roundedTo(bits, value, most) : value;
    const int32_t symbol = min(coder.symbol(table, context, classes.classOf(value)), classes.classOf(most)),
                  least = classes.leastOf(symbol);
    return mIsReduced ? least : least + coder.bits(table, context, classes.restOf(symbol), value - least);
  }

  // A cluster of two cells has the width sqrt(f (1 - f)), where f is its centre's distance from one of them.
  template <class Coder>
  GPUdi() int32_t codeWidth(Coder& coder, TableShape table, int32_t prediction, int32_t offCentre, int32_t isSplit, int32_t value) const
  {
    const int32_t context = (LeadingBits{4}.classOf(prediction >> 2) * 9 + (offCentre + 3) / 4) * 2 + isSplit;
    return codeValue(coder, table, context, mIsReduced ? kReducedWidthBits : kExactWidthBits, value, 0xFF);
  }

  Model mModel;
  bool mIsReduced;
  int32_t mCount = 0;                                                                // of the piece's clusters so far, or the stream's
  int32_t mMeanCharge = 0, mRecentCharge = 0, mMeanPadWidth = 0, mMeanTimeWidth = 0; // in 8ths
};

} // namespace gputpc::gpu::archive
