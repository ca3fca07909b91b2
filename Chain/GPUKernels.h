// The source of every kernel in GPUKernelList.h.
#pragma once

#include "Base/GPUScanKernel.h"
#include "Definitions/GPUKernelTemplate.h"
#include "Definitions/GPULanes.h"
