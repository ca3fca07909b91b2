/* The C API, for a host that links the library or only loads it:
 *
 *   void* library = dlopen("libgputpc.so", RTLD_NOW);
 *   gputpc_get_api_function get = (gputpc_get_api_function)dlsym(library, "gputpc_get_api");
 *   const gputpc_api* api = get(GPUTPC_API_VERSION);
 *
 * A version fixes the table and every struct that it takes. Later releases go on serving earlier versions.
 * Units: cm, kG, GeV/c, radians, time bins. Meanings and limits are those of the C++ API. */
#ifndef GPUTPC_GPUTPC_H
#define GPUTPC_GPUTPC_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming) */

#include <stddef.h>
#include <stdint.h>

#include "gputpc/export.h"
#include "gputpc/records.h"

#ifdef __cplusplus
extern "C" {
#endif

#define GPUTPC_API_VERSION 1

typedef enum gputpc_status { GPUTPC_OK = 0, GPUTPC_ERROR = 1 } gputpc_status;

typedef struct gputpc_tracker gputpc_tracker;
typedef struct gputpc_frame gputpc_frame;
typedef struct gputpc_pin gputpc_pin;

typedef struct gputpc_setting {
  const char* name;
  double value;
} gputpc_setting;

/* Start from default_options(). */
typedef struct gputpc_options {
  const char* backend;            /* AUTO, GPU, CPU, CUDA, HIP or OCL */
  int32_t device;                 /* -1: the best one */
  int32_t platform;               /* OpenCL only; -1: any */
  int32_t threads;                /* CPU only; 0: OpenMP's default */
  size_t memoryLimit;             /* bytes on the device; 0: all that it has */
  const char* settingsFile;       /* JSON, or NULL */
  const gputpc_setting* settings; /* set after those of the file */
  size_t nSettings;
  void (*log)(void* context, const char* message); /* or NULL; the library never prints */
  void* logContext;
} gputpc_options;

typedef struct gputpc_device {
  const char* backend;
  int32_t platform, index;
  const char* name;
  size_t memoryBytes;
  int32_t isGPU;
} gputpc_device;

typedef struct gputpc_pad_row {
  float x, height;
  float padWidth; /* this and pads only for native clusters and dead pads */
  int32_t pads;
} gputpc_pad_row;

/* Start from default_detector(): ALICE's gas in a uniform field. */
typedef struct gputpc_detector {
  const char* name;
  int32_t sectorsPerSide;
  float halfLength;
  int32_t hasFirstSectorAngle; /* 0: pi / sectorsPerSide */
  double firstSectorAngle;
  const gputpc_pad_row* rows; /* from the inside out */
  size_t nRows;
  float fieldShape[3][10];
  float radiationLength, density, diffusionT, diffusionL;
} gputpc_detector;

/* Start from default_calibration(): a triggered event without a field. */
typedef struct gputpc_calibration {
  float bz;
  int32_t continuous;
  uint32_t timeBins;
  float driftPerBin, timeOffset;
  int32_t padKnots, driftKnots;
  const float* correction; /* [sectors, rows, padKnots, driftKnots, 3] */
  size_t nCorrection;      /* floats; 0 for none */
  const uint8_t* deadPads; /* [sectors, rows, most pads in a row] */
  size_t nDeadPads;        /* 0 for none */
} gputpc_calibration;

/* Either native clusters or space points, in the caller's memory. Zero what is not used. */
typedef struct gputpc_clusters {
  const gputpc_cluster* native; /* by sector, then row */
  size_t nNative;
  const uint32_t* nativeInRow; /* [sectors, rows] */
  size_t nNativeInRow;
  const gputpc_space_point* points;
  size_t nPoints;
} gputpc_clusters;

/* In the tracker's memory, until its next process, refit or destroy. */
typedef struct gputpc_tracks {
  const gputpc_track* tracks;
  size_t nTracks;
  const uint32_t* hits;
  size_t nHits;
  uint32_t sliceBins;
  size_t peakDeviceBytes;
} gputpc_tracks;

/* In the frame's memory, until close_frame. */
typedef struct gputpc_frame_info {
  gputpc_detector detector;
  gputpc_calibration calibration;
  size_t nEvents;
} gputpc_frame_info;

/* In the frame's memory, until its next read_event or close_frame. */
typedef struct gputpc_event {
  gputpc_clusters clusters;
  int32_t hasNumber;
  int64_t number;
} gputpc_event;

enum { GPUTPC_REFIT_TRACK_PAR_COV = 1, GPUTPC_REFIT_OUTWARD = 2, GPUTPC_REFIT_KEEP_COVARIANCE = 4 };

/* One thread at a time may use a tracker or a frame. Functions that release take NULL too. */
typedef struct gputpc_api {
  const char* (*version)(void);
  /* One line on this thread's last GPUTPC_ERROR, valid until its next. */
  const char* (*last_error)(void);
  /* Calls `visit` for each device that can be used. */
  gputpc_status (*list_devices)(void (*visit)(void* context, const gputpc_device* device), void* context);

  gputpc_options (*default_options)(void);
  gputpc_detector (*default_detector)(void);
  gputpc_calibration (*default_calibration)(void);

  /* `options` may be NULL. */
  gputpc_status (*create)(const gputpc_options* options, gputpc_tracker** tracker);
  void (*destroy)(gputpc_tracker* tracker);
  gputpc_status (*get_device)(const gputpc_tracker* tracker, gputpc_device* device);

  /* Both copy what they are given. */
  gputpc_status (*configure)(gputpc_tracker* tracker, const gputpc_detector* detector, const gputpc_calibration* calibration);
  gputpc_status (*set_calibration)(gputpc_tracker* tracker, const gputpc_calibration* calibration);

  gputpc_status (*process)(gputpc_tracker* tracker, const gputpc_clusters* clusters, gputpc_tracks* tracks);
  /* Replaces `tracks`, which may be the tracker's last output, with their new fit. `flags` are GPUTPC_REFIT_*. */
  gputpc_status (*refit)(gputpc_tracker* tracker, const gputpc_clusters* clusters, uint32_t flags, gputpc_tracks* tracks);

  /* Pinned memory reaches a GPU several times faster. Unpin it before you free it. */
  gputpc_status (*pin)(gputpc_tracker* tracker, const void* memory, size_t bytes, gputpc_pin** pin);
  void (*unpin)(gputpc_pin* pin);

  gputpc_status (*open_frame)(const char* folder, gputpc_frame** frame, gputpc_frame_info* info);
  gputpc_status (*read_event)(gputpc_frame* frame, size_t index, gputpc_event* event);
  void (*close_frame)(gputpc_frame* frame);
} gputpc_api;

/* NULL for a version that this library does not have. */
GPUTPC_API const gputpc_api* gputpc_get_api(uint32_t version);
typedef const gputpc_api* (*gputpc_get_api_function)(uint32_t version);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
