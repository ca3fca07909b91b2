/* libgputpc.so.0.1, for the C hosts that were linked to release 0.1. It hands them the present library's table.
 * That library is loaded privately, and not linked: a C++ host of 0.1, whose classes had other layouts, must find no symbol in it. */
#include <dlfcn.h>

#include "gputpc/gputpc.h"

const gputpc_api* gputpc_get_api(uint32_t version)
{
  void* library = dlopen("$ORIGIN/" GPUTPC_SONAME, RTLD_NOW | RTLD_LOCAL);
  gputpc_get_api_function getApi = NULL;
  if (library != NULL) {
    *(void**)&getApi = dlsym(library, "gputpc_get_api");
  }
  return getApi != NULL ? getApi(version) : NULL;
}
