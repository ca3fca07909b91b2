#include "SectorTracker/GPUTPCConversion.h"

#include "SectorTracker/GPUTPCListConverter.h"

namespace gputpc::gpu {

Conversion::Conversion(Schedule& schedule, const DetectorParam& detector, const ClusterInput& input)
    : mSchedule(schedule), mRows(detector.nRows), mInput(input)
{
  const size_t nHits = schedule.capacities().clusters, nRows = detector.sectorRows();
  mOutput = {.rows = schedule.output<RowGrid<float>>("row grids", nRows),
             .cells = schedule.output<uint32_t>("cells", 2 * (nHits + nRows) + kLanePadding),
             .hits = schedule.output<Hit<float>>("hits", nHits + kLanePadding),
             .clusterOfHit = schedule.output<uint32_t>("cluster of hit", nHits)};
  if (input.points.size > 0 || input.eventStarts.size > 0) {
    const Bins byRow{schedule.fill(schedule.output<uint32_t>("row starts", nRows + 1), 0),
                     schedule.fill(schedule.scratch<BinPlace>("rows of clusters", nHits), 0xFF),
                     schedule.scratch<int32_t>("clusters by row", nHits)};
    const auto leftOut = schedule.omission("invalidPoints", "space points were left out for their position, sector or row");
    schedule.launch<GPUTPCRowSorter>(threadPerItem(nHits), {input, byRow, leftOut});
    schedule.listBins(byRow);
    mInput.rowStarts = byRow.starts;
    mByRow = byRow.items;
  }
  const Span<uint32_t> crowded =
      schedule.omission("crowdedSearches", "searches for a hit met a hot spot and read only its nearest clusters");
  mHits = {{mOutput.hits, input.maps}, {mInput.rowStarts, mOutput.rows, mOutput.cells, crowded}, mOutput.clusterOfHit};
}

void Conversion::queue(SectorRange sectors, Span<const gputpc_cluster> own) const
{
  const LaunchGrid rows = blockPerItem(sectors.count * mRows);
  if (mInput.points.size > 0) {
    mSchedule.launch<GPUTPCConvertPoints>(rows,
                                          {mInput.points, mByRow, mInput.rowStarts, mInput.eventStarts, mInput.maps, mOutput, sectors, 0});
  } else {
    mSchedule.launch<GPUTPCConvertClusters>(rows, {own.size > 0 ? own : mInput.clusters, mByRow, mInput.rowStarts, mInput.eventStarts,
                                                   mInput.maps, mOutput, sectors, own.size > 0 ? 1 : 0});
  }
  const Span<const uint32_t> converted = mInput.rowStarts.slice((sectors.first + sectors.count) * mRows, 1);
  mSchedule.show(mOutput.hits, converted);
  mSchedule.show(mOutput.clusterOfHit, converted);
}

Chamber queueListConversion(Schedule& schedule, const ClusterInput& input, Span<const uint32_t> listed, bool isPicked)
{
  schedule.beginStage("conversion");
  const auto hits = schedule.output<Hit<float>>("hits", size_t{listed.size} + kLanePadding);
  schedule.launch<GPUTPCListConverter>(threadPerItem(listed.size), {input, listed, hits, isPicked ? 1 : 0});
  return {hits, input.maps};
}

} // namespace gputpc::gpu
