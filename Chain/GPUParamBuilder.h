// Fills the kernels' GPUParam from the settings, the detector and the frame.
#pragma once

#include "Definitions/GPUParam.h"
#include "gputpc/Detector.h"

namespace gputpc::gpu {

// All but what describeFrame() sets.
GPUParam makeParam(const GPUSettings& settings, const Detector& detector, const Calibration& calibration);

// What depends on the kind and the number of the clusters. `frameLength` is in cm of drift; it only tunes the grid.
void describeFrame(GPUParam& param, const Calibration& calibration, bool nativeClusters, uint32_t nHits, float frameLength);

void splitIntoSides(GPUParam& param, uint32_t hitsOfSideA);

// Bounds, for a frame of at most `nHits`, on the grid's cells and on the bins of track ends.
uint32_t mostCells(const GPUParam& param, uint32_t nHits);
uint32_t mostEndBins(const GPUParam& param, uint32_t nHits);

} // namespace gputpc::gpu
