#include "Chain/GPUWorkspace.h"

#include <fmt/format.h>

#include <cstddef>
#include <utility>

#include "Detector/GPUParamBuilder.h"

namespace gputpc::gpu {
namespace {

size_t bytesOfKnots(const std::vector<float>& triples) { return triples.size() / 3 * sizeof(Knot<float>); }

size_t bytesOfMaps(const Calibration& calibration)
{
  return bytesOfKnots(calibration.correction.shifts) + calibration.deadPads.size() +
         (calibration.rowGain.size() + calibration.padGain.size() + calibration.padNoise.size() + calibration.splines.shifts.size()) *
             sizeof(float);
}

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
  const size_t bytes = sizeof(GPUParam) + bytesOfKnots(detector.fieldMap.values) + bytesOfMaps(calibration);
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
  mMaps = {map, {}, {}, {}, {}, {}, {}};
}

void Workspace::loadCalibration(const DetectorParam& detector, const Calibration& calibration)
{
  const std::vector<Knot<float>> knots = correctionKnots(detector, calibration.correction);
  std::byte* next = resize(kCalibrationArena, bytesOfMaps(calibration));
  const auto load = [&]<class T>(Span<const T>& map, std::type_identity_t<std::span<const T>> values) {
    const auto onDevice = spanAt<T>(std::exchange(next, next + values.size() * sizeof(T)), values.size(), kCalibrationArena);
    mRec.copyToDevice(onDevice, values.data(), values.size());
    mLayout += onDevice.size != map.size ? 1 : 0;
    map = onDevice;
  };
  load(mMaps.correction, knots); // by falling alignment
  const std::vector<float>& splines = calibration.splines.shifts;
  load(mMaps.splines, {reinterpret_cast<const Knot<float>*>(splines.data()), splines.size() * sizeof(float) / sizeof(Knot<float>)});
  load(mMaps.rowGain, calibration.rowGain);
  load(mMaps.padGain, calibration.padGain);
  load(mMaps.padNoise, calibration.padNoise);
  load(mMaps.deadPads, calibration.deadPads);
  mRec.synchronize();
}

void Workspace::provideParam() { mRec.useParam(spanAt<GPUParam>(resize(kParamArena, sizeof(GPUParam)), 1, kParamArena)); }

void Workspace::sendFrameParam(const GPUParam& param)
{
  mRec.copyBytesToDevice(kParamArena, mArenas[kParamArena].data(), &param, offsetof(ParamNumbers, detector));
  const ParamNumbers numbers{param.frame, param.calibration, param.settings, param.detector};
  mRec.noteParamNumbers(std::as_bytes(std::span(&numbers, 1)));
}

size_t Workspace::bytesBesideFrames() const
{
  return mArenas[kParamArena].size() + mArenas[kFieldArena].size() + mArenas[kCalibrationArena].size();
}

size_t Workspace::bytesFor(const Schedule& schedule) const { return bytesBesideFrames() + planOf(schedule).bytes; }

bool Workspace::fits(const Schedule& schedule) const
{
  return schedule.isIndexable() && schedule.capacities().clusters <= TrackHit<float>::kMostHits && bytesFor(schedule) <= mLimit;
}

ScheduleRunner Workspace::place(const Schedule& schedule)
{
  const MemoryPlan plan = planOf(schedule);
  size_t bytes = std::max(plan.bytes, mArenas[kFrameArena].size());
  if (schedule.borrowed().empty()) {
    bytes = std::max(bytes, std::exchange(mWantedBytes, 0));
  } else if (bytes > mArenas[kFrameArena].size()) {
    mWantedBytes = bytes + std::min(bytes / 32, mLimit - bytesFor(schedule));
    throw NotEnoughMemory("there is no room beside the last run's results");
  }
  return {mRec, schedule, plan, kFrameArena, resize(kFrameArena, bytes), ++mRunners};
}

MemoryPlan Workspace::planOf(const Schedule& schedule) const
{
  std::vector<MemoryPlan::Stretch> taken;
  for (const auto& [span, bytes] : schedule.borrowed()) {
    if (span.arena == kFrameArena) {
      taken.push_back({static_cast<size_t>(span.data - mArenas[kFrameArena].data()), bytes});
    }
  }
  return {schedule.buffers(), mRec.sharesHostMemory(), taken};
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
