// The source of every kernel in GPUKernelList.h.
#pragma once

#include "Definitions/GPUBins.h"
#include "Definitions/GPUScanKernel.h"
#include "Merger/GPUTPCExtrapolationTracking.h"
#include "Merger/GPUTPCSegmentFit.h"
#include "Merger/GPUTPCSegmentMatcher.h"
#include "Merger/GPUTPCTrackCollector.h"
#include "Refit/GPUTPCFinalFit.h"
#include "Refit/GPUTPCLooperMerger.h"
#include "Refit/GPUTPCTrackWriter.h"
#include "Refit/GPUTrackingRefitKernel.h"
#include "SectorTracker/GPUTPCConvertKernel.h"
#include "SectorTracker/GPUTPCGridSorter.h"
#include "SectorTracker/GPUTPCNeighboursFinder.h"
#include "SectorTracker/GPUTPCStartHits.h"
#include "SectorTracker/GPUTPCTrackletConstructor.h"
#include "SectorTracker/GPUTPCTrackletSelector.h"
