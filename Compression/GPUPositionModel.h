// Frozen. Codes the row, the pad and the time of one cluster after another.
#pragma once

#include "Compression/GPUCodeTables.h"
#include "Compression/GPUTrackPredictor.h"

namespace gputpc::gpu::archive {

struct Placed {
  int32_t row, pad, time;
  bool startsPiece;
  Traits traits;

  GPUdi() Entry entry() const
  {
    return {static_cast<uint32_t>(time), static_cast<uint32_t>(pad), 0, row | (startsPiece ? Entry::kStartsPiece : 0)};
  }
};

// A pad that nothing predicts: its place inside the nearest whole pad, and then that pad. The last symbol is for one outside the row.
template <class Coder>
GPUdi() int32_t codeAnyPad(Coder& coder, int32_t context, int32_t pads, int32_t pad)
{
  constexpr TableShape kTable = shapeOf(kPadFraction);
  const int32_t whole = (pad + kSteps / 2) / kSteps;
  const int32_t fraction = coder.symbol(kTable, context, whole < pads ? (pad + kSteps / 2) % kSteps : kSteps);
  const int32_t coarse = coder.oneOf(kTable, context, fraction < kSteps ? pads : 0x10000, fraction < kSteps ? whole : pad);
  return fraction < kSteps ? (coarse * kSteps + fraction - kSteps / 2) & 0xFFFF : coarse;
}

// The clusters that are on no track come by row and time. Each time follows from the last, by a gap that is about as long as the last gaps.
class FreePositions {
 public:
  GPUdi() explicit FreePositions(const Model& model) : mRows(model.rows) {}

  template <class Coder>
  GPUdi() Placed code(Coder& coder, const Entry entry)
  {
    constexpr TableShape kGaps = shapeOf(kTimeGap);
    const int32_t context = min(logOf(mMeanGap >> 4) * 3 >> 6, kGaps.contexts - 2);
    const int32_t gap = mIsFirst ? 0 : codeNumber<false>(coder, kGaps, context, entry.row() == mRow ? entry.time() - mTime + 1 : 0);
    if (gap == 0) {
      mRow = min(mRow + codeNumber<false>(coder, shapeOf(kStartRow), 1, entry.row() - mRow), static_cast<int32_t>(mRows.size) - 1);
      mTime = codeNumber<false>(coder, kGaps, kGaps.contexts - 1, entry.time()) & kTimeMask;
    } else {
      mTime = (mTime + gap - 1) & kTimeMask;
      mGaps = min(mGaps + 1, kMemory);
      mMeanGap += (16 * gap - mMeanGap) >> (bitLength(mGaps) - 1);
    }
    mIsFirst = false;
    return {mRow, codeAnyPad(coder, 1, mRows[mRow].pads, entry.pad()), mTime, false, {}};
  }

 private:
  static constexpr int32_t kMemory = 16;
  Span<const ModelRow> mRows;
  bool mIsFirst = true;
  int32_t mRow = 0, mTime = 0;
  int32_t mMeanGap = 0, mGaps = 0; // the first in 16ths of a step
};

// The clusters of a track's piece follow from those before them. A piece ends where its track leaves the sector.
class TrackPositions {
 public:
  GPUdi() TrackPositions(const Model& model, ModelNumbers numbers)
      : mRows(model.rows), mFourBins(numbers.fourBins), mPerFourBins(mFourBins.inverse())
  {
  }

  template <class Coder>
  GPUdi() Placed code(Coder& coder, const Entry entry)
  {
    constexpr int32_t kEnd = 0, kNoStep = 16, kJump = 32; // symbols; the others are steps of up to 15 rows onward or back
    const int32_t onward = (entry.row() - mRow) * mDirection;
    const int32_t symbol = mCount == 0 ? kEnd
                                       : coder.symbol(shapeOf(kRowStep), mStepContext,
                                                      entry.startsPiece()     ? kEnd
                                                      : abs(onward) < kNoStep ? kNoStep + onward
                                                                              : kJump);
    const int32_t row = symbol == kEnd || symbol == kJump ? codeNumber<false>(coder, shapeOf(kStartRow), 0, entry.row())
                                                          : mRow + (symbol - kNoStep) * mDirection;
    return symbol == kEnd ? begin(coder, entry, validRow(row)) : follow(coder, entry, validRow(row));
  }

 private:
  static constexpr int32_t kMissAtStart = 5 * 64, kMissOffset = 12; // a logarithm; steps

  GPUdi() int32_t validRow(int32_t row) const { return clamp(row, 0, static_cast<int32_t>(mRows.size) - 1); }
  GPUdi() static int32_t middleOf(const ModelRow& row) { return (row.pads - 1) * (kSteps / 2); }
  GPUdi() static Fixed yOf(const ModelRow& row, int32_t pad) { return Fixed{256} * (pad - middleOf(row)) * row.fourPads; }
  GPUdi() static int32_t stepsIn(Fixed length, Fixed perFour) { return (length * perFour + Fixed{128}).raw >> 8; }

  template <class Coder>
  GPUdi() Placed begin(Coder& coder, const Entry& entry, int32_t iRow)
  {
    const ModelRow row = mRows[iRow];
    mTime = (mTime + codeNumber<true>(coder, shapeOf(kStartTime), 0, entry.time() - mTime)) & kTimeMask;
    const int32_t pad = codeAnyPad(coder, 0, row.pads, entry.pad());
    mRow = iRow, mX = row.x, mDirection = 1, mCount = 1, mStepContext = 0, mPadMiss = mTimeMiss = kMissAtStart;
    mTrack.start(row.x, yOf(row, pad));
    return {mRow, pad, mTime, true, {}};
  }

  template <class Coder>
  GPUdi() Placed follow(Coder& coder, const Entry& entry, int32_t iRow)
  {
    const ModelRow row = mRows[iRow];
    const int32_t onward = (iRow - mRow) * mDirection;
    const bool turns = onward < 0 && mCount > 1;
    const Fixed dx = row.x - mX, lastY = mTrack.y();
    mDirection = onward < 0 ? -mDirection : mDirection;
    turns ? mTrack.turn(dx, mDirection) : mTrack.advance(dx);

    // A residual's context is how large it should be: the filter's error, times what the last residuals were against theirs.
    const int32_t age = onward == 0 || turns ? 0 : mCount == 1 ? 1 : mCount < 6 ? 2 : 3;
    const int32_t errorY = logOf(mTrack.varianceY().raw >> 8) / 2 - 256, errorZ = logOf(mTrack.varianceZ().raw >> 8) / 2 - 256;
    const auto contextOf = [&](int32_t miss) { return 32 * age + clamp((miss - 200) >> 4, 0, 31); };
    const int32_t aimedPad = clamp(middleOf(row) + stepsIn(mTrack.y(), row.perFourPads), 0, 2 * middleOf(row));
    const int32_t offPad = codeNumber<true>(coder, shapeOf(kPadResidual), contextOf(mPadMiss + errorY), entry.pad() - aimedPad);
    const int32_t pad = (aimedPad + offPad) & 0xFFFF, padMiss = logOf(abs(offPad) + kMissOffset) - errorY;

    // A cluster that lies off along its streak does so in both.
    const Fixed y = yOf(row, pad), alongStreak = (y - mTrack.y()).within(Fixed::ratio(1, 56)) * mTrack.sine() * mTrack.dip() * 2;
    const int32_t aimedTime = clamp(mTime + stepsIn(mTrack.z() + (mCount > 2 ? alongStreak : Fixed{0}), mPerFourBins), 0, kTimeMask);
    const int32_t surprise = padMiss < mPadMiss - 20 ? 0 : padMiss < mPadMiss + 40 ? 1 : 2;
    const int32_t offTime =
        codeNumber<true>(coder, shapeOf(kTimeResidual), 3 * contextOf(mTimeMiss + errorZ) + surprise, entry.time() - aimedTime);
    const int32_t time = (aimedTime + offTime) & kTimeMask, timeMiss = logOf(abs(offTime) + kMissOffset) - errorZ;

    if (mCount > 1) {
      mPadMiss += (padMiss - mPadMiss) * 3 >> 4, mTimeMiss += (timeMiss - mTimeMiss) * 3 >> 4;
    }
    const Fixed dz = Fixed{256} * (time - mTime) * mFourBins;
    onward == 0 ? mTrack.skip(dz) : mCount == 1 ? mTrack.aim(dx, y - lastY, y, dz) : mTrack.update(y, dz);
    mRow = iRow, mX = row.x, mTime = time, mCount += onward != 0 ? 1 : 0;
    const Fixed slope = mTrack.slope();
    mStepContext = stepContext(row, pad, onward, slope);
    const auto trait = [](int32_t value, int32_t offset) {
      return static_cast<uint8_t>(min((logOf(value + offset) - logOf(offset)) >> 2, 255));
    };
    return {iRow,
            pad,
            time,
            false,
            {trait(slope.size().raw, 65536), trait(mTrack.dip().size().raw, 65536), trait(abs(offPad), 2), trait(abs(offTime), 2)}};
  }

  // A piece tends to end at the last row, at the sector's edge, and where it runs nearly along the row.
  GPUdi() int32_t stepContext(const ModelRow& row, int32_t pad, int32_t onward, Fixed slope) const
  {
    if (validRow(mRow + mDirection) == mRow) {
      return 1;
    }
    const Fixed dx = Fixed::ratio(1, 16) * mDirection;
    const int32_t nextPad = pad + stepsIn(slope * dx, row.perFourPads),
                  leaves = nextPad < kSteps || nextPad > 2 * middleOf(row) - kSteps ? 1 : 0;
    return 2 + ((onward == 1 ? 0 : onward == 2 ? 1 : 2) * 2 + leaves) * 8 + ((mTrack.sineAfter(dx) * mTrack.sine()).size().raw * 9 >> 16);
  }

  Span<const ModelRow> mRows;
  Fixed mFourBins, mPerFourBins;
  TrackPredictor mTrack;
  Fixed mX{};
  int32_t mRow = 0, mTime = 0, mDirection = 1;
  int32_t mCount = 0; // of the piece's rows so far
  int32_t mStepContext = 0;
  int32_t mPadMiss = 0, mTimeMiss = 0; // the mean logarithm of the last residuals over their errors
};

} // namespace gputpc::gpu::archive
