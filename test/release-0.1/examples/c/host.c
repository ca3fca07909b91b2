/* A host that knows gputpc only through dlopen. It reconstructs every event of a frame.
 *   cc -I<prefix>/include host.c -o host && ./host <prefix>/lib/libgputpc.so FRAME */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include <gputpc/gputpc.h>

static const gputpc_api* api;

static void stop(const char* reason)
{
  fprintf(stderr, "%s\n", reason);
  exit(EXIT_FAILURE);
}

static void check(gputpc_status status)
{
  if (status != GPUTPC_OK) {
    stop(api->last_error());
  }
}

static void load(const char* path)
{
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  gputpc_get_api_function get_api = NULL;
  if (library != NULL) {
    *(void**)&get_api = dlsym(library, "gputpc_get_api"); /* ISO C has no cast from void* to a function */
  }
  if (get_api == NULL) {
    stop(dlerror());
  }
  api = get_api(GPUTPC_API_VERSION);
  if (api == NULL) {
    stop("the library is older than the header");
  }
}

static void print_message(void* stream, const char* message) { fprintf((FILE*)stream, "%s\n", message); }

int main(int argc, char** argv)
{
  if (argc != 3) {
    stop("usage: host LIBRARY FRAME");
  }
  load(argv[1]);

  const gputpc_setting settings[] = {{"dEdx", 0}};
  gputpc_options options = api->default_options();
  options.settings = settings;
  options.nSettings = 1;
  options.log = print_message;
  options.logContext = stderr;
  gputpc_tracker* tracker;
  check(api->create(&options, &tracker));

  /* An experiment fills the detector, the calibration and the clusters from its own data instead. */
  gputpc_frame* frame;
  gputpc_frame_info info;
  check(api->open_frame(argv[2], &frame, &info));
  check(api->configure(tracker, &info.detector, &info.calibration));

  for (size_t i = 0; i < info.nEvents; i++) {
    gputpc_event event;
    gputpc_tracks found;
    check(api->read_event(frame, i, &event));
    check(api->process(tracker, &event.clusters, &found));
    printf("%zu tracks with %zu clusters\n", found.nTracks, found.nHits);
  }

  api->close_frame(frame);
  api->destroy(tracker);
  return EXIT_SUCCESS;
}
