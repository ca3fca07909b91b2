#include "Chain/GPUWorkspace.h"

#include <fmt/format.h>

#include <cstddef>

#include "Detector/GPUParamBuilder.h"

namespace gputpc::gpu {
namespace {

size_t bytesOfKnots(const std::vector<float>& triples) { return triples.size() / 3 * sizeof(Knot<float>); }

template <class T>
Span<T> spanAt(std::byte* memory, size_t count, uint32_t arena)
{
  return {reinterpret_cast<T*>(memory), static_cast<uint32_t>(count), arena};
}

} // namespace

Workspace::Workspace(GPUReconstruction& rec, size_t memoryLimit)
    : mRec(rec), mLimit(memoryLimit > 0 ? memoryLimit : rec.device().memoryBytes)
{
}

void Workspace::requireRoomForMaps(const Detector& detector, const Calibration& calibration) const
{
  const size_t bytes = sizeof(GPUParam) + bytesOfKnots(detector.fieldMap.values) + bytesOfKnots(calibration.correction.shifts) +
                       calibration.deadPads.size() + calibration.rowGain.size() * sizeof(float);
  if (bytes > mLimit) {
    throw NotEnoughMemory(fmt::format(
        "not enough memory: {} bytes are needed for the detector and the calibration alone, but the limit is {}", bytes, mLimit));
  }
}

void Workspace::loadDetector(const GPUParam& param, const FieldMap& field)
{
  const std::vector<Knot<float>> knots = fieldKnots(field);
  mLayout++;
  resize(kCalibrationArena, 0);
  const auto onDevice = spanAt<GPUParam>(resize(kParamArena, sizeof(GPUParam)), 1, kParamArena);
  const auto map = spanAt<Knot<float>>(resize(kFieldArena, bytesOfKnots(field.values)), knots.size(), kFieldArena);
  mRec.copyToDevice(onDevice, &param, 1);
  mRec.copyToDevice(map, knots.data(), knots.size());
  mRec.synchronize();
  mRec.useParam(onDevice);
  mMaps = {map, {}, {}, {}};
}

void Workspace::loadCalibration(const DetectorParam& detector, const Calibration& calibration)
{
  const std::vector<Knot<float>> knots = correctionKnots(detector, calibration.correction);
  const size_t knotBytes = bytesOfKnots(calibration.correction.shifts);
  const size_t gainBytes = calibration.rowGain.size() * sizeof(float);
  std::byte* const memory = resize(kCalibrationArena, knotBytes + gainBytes + calibration.deadPads.size());
  const auto correction = spanAt<Knot<float>>(memory, knots.size(), kCalibrationArena);
  const auto rowGain = spanAt<float>(memory + knotBytes, calibration.rowGain.size(), kCalibrationArena);
  const auto deadPads = spanAt<uint8_t>(memory + knotBytes + gainBytes, calibration.deadPads.size(), kCalibrationArena);
  mRec.copyToDevice(correction, knots.data(), knots.size());
  mRec.copyToDevice(rowGain, calibration.rowGain.data(), rowGain.size);
  mRec.copyToDevice(deadPads, calibration.deadPads.data(), deadPads.size);
  mRec.synchronize();
  mLayout += correction.size != mMaps.correction.size || rowGain.size != mMaps.rowGain.size ? 1 : 0;
  mMaps.correction = correction;
  mMaps.deadPads = deadPads;
  mMaps.rowGain = rowGain;
}

void Workspace::sendFrameParam(const GPUParam& param)
{
  mRec.copyBytesToDevice(kParamArena, mArenas[kParamArena].data(), &param, offsetof(GPUParam, detector));
}

size_t Workspace::bytesBesideFrames() const
{
  return mArenas[kParamArena].size() + mArenas[kFieldArena].size() + mArenas[kCalibrationArena].size();
}

size_t Workspace::bytesFor(const Schedule& schedule) const
{
  return bytesBesideFrames() + MemoryPlan(schedule.buffers(), mRec.sharesHostMemory()).bytes;
}

bool Workspace::fits(const Schedule& schedule) const
{
  return schedule.isIndexable() && schedule.capacities().clusters <= TrackHit<float>::kMostHits && bytesFor(schedule) <= mLimit;
}

ScheduleRunner Workspace::place(const Schedule& schedule)
{
  const MemoryPlan plan(schedule.buffers(), mRec.sharesHostMemory());
  return {mRec, schedule, plan, kFrameArena, resize(kFrameArena, std::max(plan.bytes, mArenas[kFrameArena].size())), ++mRunners};
}

std::byte* Workspace::resize(Arena arena, size_t bytes)
{
  if (bytes == mArenas[arena].size()) {
    return mArenas[arena].data();
  }
  if (arena != kFrameArena) {
    resize(kFrameArena, 0); // a larger map may need its room
  }
  mLayout++;
  mArenas[arena] = {};
  try {
    mArenas[arena] = {mRec.resizeArena(arena, bytes), bytes};
  } catch (const DeviceLost&) {
    throw;
  } catch (const Error& error) {
    throw NotEnoughMemory(error.what());
  }
  return mArenas[arena].data();
}

} // namespace gputpc::gpu
