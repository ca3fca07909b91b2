/* A host that knows gputpc only through dlopen. It reconstructs every event of a frame.
 *   cc -I<prefix>/include host.c -o host && ./host <prefix>/lib/libgputpc.so FRAME */
#include <dlfcn.h>
#include <inttypes.h>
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

static void print_omissions(const gputpc_tracker* tracker)
{
  gputpc_remarks remarks;
  check(api->get_remarks(tracker, &remarks));
  for (size_t i = 0; i < remarks.nOmissions; i++) {
    fprintf(stderr, "%" PRIu64 " %s\n", remarks.omissions[i].count, remarks.omissions[i].meaning);
  }
}

int main(int argc, char** argv)
{
  if (argc != 3) {
    stop("usage: host LIBRARY FRAME");
  }
  load(argv[1]);

  const gputpc_setting settings[] = {{"atBeam", 1}};
  gputpc_options options = api->default_options();
  options.settings = settings;
  options.nSettings = 1;
  options.log = print_message;
  options.logContext = stderr;
  gputpc_tracker* tracker;
  check(api->create(&options, &tracker));

  /* An experiment fills the detector, the calibration and the clusters from its own data instead. */
  gputpc_frame* frame;
  gputpc_frame_info_v2 info;
  check(api->open_frame_v2(argv[2], NULL, &frame, &info));
  for (size_t i = 0; i < info.nWarnings; i++) {
    fprintf(stderr, "warning: %s\n", info.warnings[i]);
  }
  check(api->configure_v2(tracker, &info.detector, &info.calibration));

  for (size_t i = 0; i < info.nEvents; i++) {
    gputpc_event event;
    gputpc_tracks_v2 found;
    check(api->read_event(frame, i, &event));
    const gputpc_clusters_v2 clusters = {.base = event.clusters};
    check(api->process_v2(tracker, &clusters, &found));
    printf("%zu tracks with %zu clusters\n", found.base.nTracks, found.base.nHits);
    for (size_t k = 0; k < found.nVertices; k++) {
      printf("a collision at z = %.2f cm, with %" PRIu32 " tracks\n", found.vertices[k].z, found.vertices[k].nTracks);
    }
    print_omissions(tracker);
  }

  api->close_frame(frame);
  api->destroy(tracker);
  return EXIT_SUCCESS;
}
