// The source of every kernel in GPUKernelList.h.
#pragma once

#include "Definitions/GPUKernelTemplate.h"
#include "Definitions/GPULanes.h"
