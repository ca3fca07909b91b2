/* The C API, for a host that links the library or only loads it:
 *
 *   void* library = dlopen("libgputpc.so", RTLD_NOW);
 *   gputpc_get_api_function get = (gputpc_get_api_function)dlsym(library, "gputpc_get_api");
 *   const gputpc_api* api = get(GPUTPC_API_VERSION);
 *
 * A version only appends functions to the table, and no struct changes, so later releases go on serving earlier versions.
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

#define GPUTPC_API_VERSION 2

typedef enum gputpc_status { GPUTPC_OK = 0, GPUTPC_ERROR = 1 } gputpc_status;

typedef struct gputpc_tracker gputpc_tracker;
typedef struct gputpc_frame gputpc_frame;
typedef struct gputpc_pin gputpc_pin;
typedef struct gputpc_loaded_detector gputpc_loaded_detector;
typedef struct gputpc_loaded_calibration gputpc_loaded_calibration;
typedef struct gputpc_loaded_collisions gputpc_loaded_collisions;

typedef struct gputpc_setting {
  const char* name;
  double value;
} gputpc_setting;

/* Start from default_options(). */
typedef struct gputpc_options {
  const char* backend;            /* AUTO, GPU, CPU, CUDA, HIP or OCL */
  int32_t device;                 /* -1: the best one */
  int32_t platform;               /* OpenCL only; -1: any */
  int32_t threads;                /* on the host; 0: OMP_NUM_THREADS, or the job's cores */
  size_t memoryLimit;             /* bytes on the device; 0: all that it has */
  const char* settingsFile;       /* JSON, a result, a calibration folder, or NULL */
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
  float x, height; /* x is an arc's radius */
  float padWidth;  /* this and pads only for native clusters and dead pads */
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

enum { GPUTPC_ROWS_STRAIGHT = 0, GPUTPC_ROWS_ARC = 1 };
enum { GPUTPC_SIDES_BOTH = 0, GPUTPC_SIDE_A = 1, GPUTPC_SIDE_C = 2 };

/* The field over the nominal one, in the lab frame, on evenly spaced knots from the corner `min` to the corner `max`. */
typedef struct gputpc_field_map {
  int32_t knots[3]; /* along x, y and z */
  float min[3], max[3];
  const float* values; /* [x, y, z, 3] */
  size_t nValues;      /* floats; 0 for none */
} gputpc_field_map;

/* In place of a value of the response: the tracker estimates it. */
#define GPUTPC_UNSTATED (-1.0F)

/* What the readout makes of an electron. */
typedef struct gputpc_response {
  float chargePerElectron;     /* ADC counts */
  float electronsPerCm;        /* left by a minimum-ionising particle */
  float padWidth2, timeWidth2; /* the squared r.m.s. width of a point charge, in pads and in time bins */
  float threshold;             /* ADC counts; a pad's smaller charge in one time bin is lost */
  float dEdxOfMip;             /* the dEdx of a minimum-ionising particle */
  float dEdxPlateau;           /* that of a very fast particle over it */
  float dEdxExponent;          /* a slow particle's dEdx goes as its energy loss to this power */
  float noise;                 /* ADC counts, r.m.s.; it sets the cluster finder's thresholds */
  float tail;                  /* the share of a sample that the pulse's tail leaves in the next time bin */
} gputpc_response;

/* A thin cylinder about the z axis, as a track that crosses it at right angles meets it. */
typedef struct gputpc_material_layer {
  float radius, radiationLengths, gramsPerCm2;
} gputpc_material_layer;

/* Any detector. Start from default_detector_v2(), which has straight rows on both sides and states no response. */
typedef struct gputpc_detector_v2 {
  gputpc_detector base;
  int32_t rowShape;               /* GPUTPC_ROWS_* */
  int32_t sides;                  /* GPUTPC_SIDE* */
  gputpc_field_map fieldMap;      /* in place of base.fieldShape */
  float zOverA, excitationEnergy; /* of the gas; the second in eV */
  gputpc_response response;
  const gputpc_material_layer* material; /* outside the gas, in any order */
  size_t nMaterial;
} gputpc_detector_v2;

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

/* Start from default_calibration_v2(). */
typedef struct gputpc_calibration_v2 {
  gputpc_calibration base;
  const float* rowGain;            /* [sectors, rows], relative: the tracker divides each charge by it */
  size_t nRowGain;                 /* 0 for none */
  const float *padGain, *padNoise; /* for raw data, shaped as deadPads: the factor on each pad's samples, and their noise */
  size_t nPadGain, nPadNoise;
  int32_t splinePadKnots, splineDriftKnots;
  const float* splines; /* a second correction, bicubic: [sectors, rows, splinePadKnots, splineDriftKnots, 4, 4] */
  size_t nSplines;      /* floats; 0 for none */
} gputpc_calibration_v2;

/* Either native clusters or space points, in the caller's memory. Zero what is not used. */
typedef struct gputpc_clusters {
  const gputpc_cluster* native; /* by sector, then row */
  size_t nNative;
  const uint32_t* nativeInRow; /* [sectors, rows] */
  size_t nNativeInRow;
  const gputpc_space_point* points;
  size_t nPoints;
} gputpc_clusters;

/* Either digits or ALICE's zero-suppressed pages. Zero what is not used. */
typedef struct gputpc_raw_data {
  const gputpc_digit* digits; /* in any order */
  size_t nDigits;
  const uint8_t* pages; /* of GPUTPC_PAGE_BYTES each, by sector and endpoint */
  size_t nPageBytes;
  const uint32_t* pagesInEndpoint; /* [36 sectors, 20 endpoints] */
  size_t nPagesInEndpoint;
  const uint8_t* cabling; /* for pages of versions 3 and 4: the content of O2's tpczslinkmapping.dump */
  size_t nCabling;
  int32_t hasFirstOrbit; /* 0: that with which most endpoints begin */
  uint32_t firstOrbit;
} gputpc_raw_data;

typedef struct gputpc_clusters_v2 {
  gputpc_clusters base;
  const gputpc_collision* collisions; /* those that another detector has seen, in any order; only with the setting atBeam */
  size_t nCollisions;
  const gputpc_raw_data* raw; /* in place of `base`, to find the clusters in; or NULL */
} gputpc_clusters_v2;

/* In the tracker's memory, until its next process, wait, refit or destroy. */
typedef struct gputpc_tracks {
  const gputpc_track* tracks;
  size_t nTracks;
  const uint32_t* hits;
  size_t nHits;
  uint32_t sliceBins;
  size_t peakDeviceBytes;
} gputpc_tracks;

/* The native clusters of one event. Those of a tracker are a whole file, with the detector and the calibration. */
typedef struct gputpc_compressed {
  const void* bytes;
  size_t nBytes;
} gputpc_compressed;

/* As gputpc_tracks. An array that was not asked for has a count of 0. */
typedef struct gputpc_tracks_v2 {
  gputpc_tracks base;
  const gputpc_track_extras* extras; /* by track */
  size_t nExtras;
  const gputpc_beam_track* beam; /* by track, with the setting atBeam */
  size_t nBeam;
  const gputpc_vertex* vertices; /* likewise; in the order of time */
  size_t nVertices;
  const gputpc_residual* residuals; /* by entry of the hits, with the setting residuals */
  size_t nResiduals;
  gputpc_clusters found;        /* in raw data; the hits count in these, and a refit takes them */
  gputpc_compressed compressed; /* with the setting compress */
} gputpc_tracks_v2;

/* Memory of the caller's own for one frame. Device memory is that of the tracker's device, and needs the back end CUDA or HIP.
 * The result fills the start of each array. For one with a count of 0 the tracker uses its own host memory. */
typedef struct gputpc_buffers {
  gputpc_track* tracks;
  size_t nTracks;
  gputpc_track_extras* extras;
  size_t nExtras;
  uint32_t* hits;
  size_t nHits;
  int32_t onDevice;         /* those three */
  int32_t clustersOnDevice; /* `native` or `points`; the counts of the rows stay on the host */
  void* stream;             /* with either, the frame begins after the work on this cudaStream_t or hipStream_t */
} gputpc_buffers;

/* In the tracker's memory, until its next decompress or destroy. */
typedef struct gputpc_restored {
  gputpc_clusters clusters;  /* each row by time and pad */
  uint64_t dropped;          /* clusters that were left out on purpose when the file was written */
  const char* const* damage; /* one line for each block that is lost */
  size_t nDamage;
} gputpc_restored;

/* A place where the tracker bounded its work, and so may have lost tracks. */
typedef struct gputpc_omission {
  const char* name;
  const char* meaning; /* what was counted, as a phrase that follows the number */
  uint64_t count;
} gputpc_omission;

/* What the tracker has to say about its last tracks. It stays valid for as long as they do. */
typedef struct gputpc_remarks {
  const gputpc_omission* omissions; /* only those that occurred */
  size_t nOmissions;
  const char* const* warnings; /* where the clusters or the tracks contradict the detector or the calibration; one line each */
  size_t nWarnings;
} gputpc_remarks;

/* In the frame's memory, until close_frame. */
typedef struct gputpc_frame_info {
  gputpc_detector detector;
  gputpc_calibration calibration;
  size_t nEvents;
} gputpc_frame_info;

/* Likewise. */
typedef struct gputpc_frame_info_v2 {
  gputpc_detector_v2 detector;
  gputpc_calibration_v2 calibration;
  size_t nEvents;
  const char* const* warnings; /* doubts about how the files were read; one line each */
  size_t nWarnings;
  int32_t isCompressed;
} gputpc_frame_info_v2;

/* In the frame's memory, until its next read_event, read_compressed or close_frame. */
typedef struct gputpc_event {
  gputpc_clusters clusters;
  int32_t hasNumber;
  int64_t number;
} gputpc_event;

/* Likewise. */
typedef struct gputpc_event_v2 {
  gputpc_clusters_v2 clusters;
  int32_t hasNumber;
  int64_t number;
} gputpc_event_v2;

enum { GPUTPC_REFIT_TRACK_PAR_COV = 1, GPUTPC_REFIT_OUTWARD = 2, GPUTPC_REFIT_KEEP_COVARIANCE = 4, GPUTPC_REFIT_BOTH_ENDS = 8 };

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
  /* Replaces `tracks`, which may be the tracker's last output, with their new fit. `flags` are GPUTPC_REFIT_*.
   * Tracks that lie in the last output are refitted with their extras. */
  gputpc_status (*refit)(gputpc_tracker* tracker, const gputpc_clusters* clusters, uint32_t flags, gputpc_tracks* tracks);

  /* Pinned memory reaches a GPU several times faster. Unpin it before you free it. */
  gputpc_status (*pin)(gputpc_tracker* tracker, const void* memory, size_t bytes, gputpc_pin** pin);
  void (*unpin)(gputpc_pin* pin);

  /* Refuses a frame that needs a gputpc_detector_v2 or a gputpc_calibration_v2. */
  gputpc_status (*open_frame)(const char* folder, gputpc_frame** frame, gputpc_frame_info* info);
  gputpc_status (*read_event)(gputpc_frame* frame, size_t index, gputpc_event* event);
  void (*close_frame)(gputpc_frame* frame);

  /* The rest is there from version 2 on. */
  gputpc_detector_v2 (*default_detector_v2)(void);
  gputpc_calibration_v2 (*default_calibration_v2)(void);
  gputpc_status (*configure_v2)(gputpc_tracker* tracker, const gputpc_detector_v2* detector, const gputpc_calibration_v2* calibration);
  gputpc_status (*set_calibration_v2)(gputpc_tracker* tracker, const gputpc_calibration_v2* calibration);
  /* `calibrationFolder` may be NULL. Its values replace the frame's; for its settings, name it as the tracker's settingsFile too. */
  gputpc_status (*open_frame_v2)(const char* folder, const char* calibrationFolder, gputpc_frame** frame, gputpc_frame_info_v2* info);

  /* `source` is a JSON file or a built-in detector's name. `detector` points into `loaded`, until release_detector. */
  gputpc_status (*load_detector)(const char* source, gputpc_loaded_detector** loaded, gputpc_detector_v2* detector);
  void (*release_detector)(gputpc_loaded_detector* loaded);

  /* Takes a calibration folder's values over those of `detector` and `calibration`, which then point into `loaded` until
   * release_calibration. For its settings, name it as the tracker's settingsFile too. */
  gputpc_status (*apply_calibration)(const char* folder, gputpc_loaded_calibration** loaded, gputpc_detector_v2* detector,
                                     gputpc_calibration_v2* calibration);
  void (*release_calibration)(gputpc_loaded_calibration* loaded);

  gputpc_status (*get_remarks)(const gputpc_tracker* tracker, gputpc_remarks* remarks);

  gputpc_status (*process_v2)(gputpc_tracker* tracker, const gputpc_clusters_v2* clusters, gputpc_tracks_v2* tracks);
  /* Of `tracks` it reads `base`, the extras and, for raw data, `found`. There is one hypothesis per track, or none. */
  gputpc_status (*refit_v2)(gputpc_tracker* tracker, const gputpc_clusters_v2* clusters, uint32_t flags,
                            const gputpc_hypothesis* hypotheses, size_t nHypotheses, gputpc_tracks_v2* tracks);

  /* Writes one state per track: at its first cluster or, if `outer` is not 0, at its last. */
  gputpc_status (*get_states)(const gputpc_tracks_v2* tracks, int32_t outer, gputpc_state* states, size_t nStates);
  /* Moves the states, in place: all to one target, or each to its own. The tracker's last tracks stay valid. */
  gputpc_status (*carry)(gputpc_tracker* tracker, gputpc_state* states, size_t nStates, const gputpc_target* targets, size_t nTargets);

  /* Reads a CSV, and sets the collisions of `clusters`, which point into `loaded` until release_collisions.
   * `eventNumber` may be NULL, unless the file has a column `event`. */
  gputpc_status (*load_collisions)(const char* file, const int64_t* eventNumber, gputpc_loaded_collisions** loaded,
                                   gputpc_clusters_v2* clusters);
  void (*release_collisions)(gputpc_loaded_collisions* loaded);

  /* Also for digits and raw pages, which read_event refuses. */
  gputpc_status (*read_event_v2)(gputpc_frame* frame, size_t index, gputpc_event_v2* event);

  /* For a frame that is a compressed file. read_event decodes those too, but on the CPU, and fails if the event is damaged. */
  gputpc_status (*read_compressed)(gputpc_frame* frame, size_t index, gputpc_compressed* compressed);
  /* Takes one event, or a file that has one. It needs no configure. Damaged blocks are left out and named. */
  gputpc_status (*decompress)(gputpc_tracker* tracker, const gputpc_compressed* compressed, gputpc_restored* restored);

  /* Queues a frame with the present calibration, and returns at once. Its arrays must stay until wait or destroy has returned.
   * `buffers` may be NULL. */
  gputpc_status (*submit)(gputpc_tracker* tracker, const gputpc_clusters_v2* clusters, const gputpc_buffers* buffers, uint64_t* ticket);
  /* Gives what process_v2 would have. Each ticket serves once, in any order. */
  gputpc_status (*wait)(gputpc_tracker* tracker, uint64_t ticket, gputpc_tracks_v2* tracks);
  gputpc_status (*is_finished)(const gputpc_tracker* tracker, uint64_t ticket, int32_t* isFinished);
  /* How many frames submit works on at once, with 0 for the default, and whether on all GPUs of the tracker's back end. */
  gputpc_status (*set_concurrency)(gputpc_tracker* tracker, int32_t framesPerDevice, int32_t allDevices);

  /* As process_v2. The buffers are filled when it returns. It fails if one is too small, and names the sizes. */
  gputpc_status (*process_into)(gputpc_tracker* tracker, const gputpc_clusters_v2* clusters, const gputpc_buffers* buffers,
                                gputpc_tracks_v2* tracks);
  /* Gives for each event what process_v2 and get_remarks would, and tracks small triggered ones in one launch.
   * `tracks` has room for nEvents, and so has `remarks` unless it is NULL. If one event is refused, all are. */
  gputpc_status (*process_batch)(gputpc_tracker* tracker, const gputpc_clusters_v2* events, size_t nEvents, gputpc_tracks_v2* tracks,
                                 gputpc_remarks* remarks);
} gputpc_api;

/* NULL for a version that this library does not have. */
GPUTPC_API const gputpc_api* gputpc_get_api(uint32_t version);
typedef const gputpc_api* (*gputpc_get_api_function)(uint32_t version);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
