// The small types that pack several things into a word.
#include <gtest/gtest.h>

#include <array>
#include <set>

#include "Definitions/GPULinks.h"
#include "Detector/GPUHit.h"
#include "Standalone/Simulation/Random.h"
#include "test/tracking/Host.h"
#include "test/tracking/MadeUp.h"

namespace gputpc::test {
namespace {

using Hit = gpu::Hit<float>;

void expectPackingKeeps(int sector, int row, const Hit::Extras& extras)
{
  const Hit hit = Hit::pack(sector, row, -1.5F, -77, extras);
  EXPECT_EQ(std::tuple(hit.sector(), hit.row(), hit.y, hit.tick), std::tuple(sector, row, -1.5F, -77));
  EXPECT_NEAR(hit.charge(), extras.charge, extras.charge / 500);
  EXPECT_NEAR(hit.widthY(), extras.widthY, extras.widthY / 31);
  EXPECT_NEAR(hit.widthZ(), extras.widthZ, extras.widthZ / 31);
  EXPECT_NEAR(hit.offsetX(), extras.offsetX, 0.0127 * std::sqrt(std::abs(extras.offsetX)) + 1e-4);
  for (int flag = 1; flag <= gpu::kHitCutOff; flag *= 2) {
    EXPECT_EQ(hit.has(flag), (extras.flags & flag) != 0);
  }
}

TEST(HitPacking, KeepsEachFieldApartFromTheOthers)
{
  simulation::Random random(1, 0);
  const auto between = [&](double low, double high) { return static_cast<float>(random.logUniform(low, high)); };
  for (int i = 0; i < limits::kRows; i++) {
    expectPackingKeeps(i % (2 * limits::kSectorsPerSide), i,
                       {between(1e-3, 1e12), between(1e-3, 15), between(1e-3, 15), between(1, 6) - 3.5F, i % (2 * gpu::kHitCutOff)});
  }
  expectPackingKeeps(0, 0, {});
}

TEST(HitPacking, SaturatesBeyondItsRange)
{
  const Hit hit = Hit::pack(3, 4, 0, 0, {1, 100, 1e-9F, -1e4F, 0});
  EXPECT_NEAR(hit.widthY(), 15, 1);
  EXPECT_TRUE(hit.widthZ() > 0 && hit.widthZ() < 1e-3) << "0 would mean that there is no width";
  EXPECT_NEAR(hit.offsetX(), -2.5, 0.1);
}

TEST(HitPacking, AbsorbingAHitGivesTheirCentreOfCharge)
{
  const Hit first = Hit::pack(119, 4095, 1, 1000, {30, 0.25F, 0.5F, -0.1F, GPUTPC_CLUSTER_EDGE});
  const Hit second = Hit::pack(119, 4095, 2, 1400, {90, 1, 2, 0.3F, gpu::kHitCutOff});
  Hit sum = first;
  sum.absorb(second, false);
  EXPECT_EQ(std::tuple(sum.y, sum.tick, sum.place, sum.shape), std::tuple(first.y, first.tick, first.place, first.shape));
  sum.absorb(second, true);
  EXPECT_EQ(std::tuple(sum.y, sum.tick, sum.charge()), std::tuple(1.75F, 1300, 120));
  EXPECT_EQ(std::tuple(sum.sector(), sum.row(), sum.offsetX()), std::tuple(119, 4095, first.offsetX()));
  EXPECT_TRUE(sum.has(GPUTPC_CLUSTER_EDGE) && sum.has(gpu::kHitCutOff) && !sum.has(GPUTPC_CLUSTER_SINGLE));
}

TEST(TrackHitPacking, KeepsTheIndexAndEachFlagApart)
{
  using Entry = gpu::TrackHit<float>;
  for (const int32_t index : {0, 1, Entry::kMostHits - 1}) {
    for (int flags = 0; flags < 8; flags++) {
      const bool streak = (flags & 1) != 0, shared = (flags & 2) != 0, borrowed = (flags & 4) != 0;
      const Entry entry{index | (streak ? Entry::kContinuesStreak : 0) | (shared ? Entry::kShared : 0) | (borrowed ? Entry::kBorrowed : 0)};
      EXPECT_EQ(std::tuple(entry.index(), entry.continuesStreak(), entry.isShared(), entry.isBorrowed()),
                std::tuple(index, streak, shared, borrowed));
    }
  }
}

TEST(Bitmap, HoldsJustTheItemsThatWereSet)
{
  for (const uint32_t count : {33, 64, 65}) {
    std::vector<uint32_t> words(gpu::Bitmap::wordsFor(count));
    ASSERT_GE(32 * words.size(), count);
    const gpu::Bitmap bitmap{spanOf(words)};
    const std::multiset<uint32_t> items{0, 5, 5, 31, 32, count - 1};
    for (const uint32_t item : items) {
      bitmap.set(item);
    }
    for (uint32_t item = 0; item < count; item++) {
      EXPECT_EQ(bitmap[item], items.contains(item)) << item << " of " << count;
    }
  }
}

TEST(Rank, GoesByTheMeritAndAmongEqualOnesByTheTag)
{
  for (const float merit : {1e-6F, 0.999F, 1.F, 30.F, 1000.F}) {
    EXPECT_GT(gpu::rankOf(1.001F * merit, 0), gpu::rankOf(merit, UINT32_MAX)) << merit;
    EXPECT_GT(gpu::rankOf(merit, 2), gpu::rankOf(merit, 1)) << merit;
  }
}

} // namespace
} // namespace gputpc::test
