#include "Backends/Forks.h"

#include <pthread.h>

namespace gputpc::gpu {
namespace {

uint32_t forks = 0; // changes only in a new child, which has one thread

__attribute__((constructor)) void countForks()
{
  pthread_atfork(nullptr, nullptr, [] { forks++; });
}

} // namespace

uint32_t forksSinceLoading() { return forks; }

} // namespace gputpc::gpu
