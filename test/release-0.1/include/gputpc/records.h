/* The plain records that go in and come out, for C, C++ and the kernels alike.
 * Units: cm, kG, GeV/c, radians, time bins. */
#ifndef GPUTPC_RECORDS_H
#define GPUTPC_RECORDS_H

#ifndef __OPENCL_CPP_VERSION__
#include <stdint.h> /* NOLINT(modernize-deprecated-headers) */
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */

enum {
  GPUTPC_CLUSTER_SPLIT_PAD = 1,
  GPUTPC_CLUSTER_SPLIT_TIME = 2,
  GPUTPC_CLUSTER_EDGE = 4,  /* at the sector's edge */
  GPUTPC_CLUSTER_SINGLE = 8 /* a single pad or time bin */
};

/* A native cluster, in the layout of ALICE O2's ClusterNative. */
typedef struct gputpc_cluster {
  uint32_t timeAndFlags; /* time bin x 64 in the low 24 bits, GPUTPC_CLUSTER_* in the high 8 */
  uint16_t pad;          /* x 64 */
  uint8_t sigmaTime;     /* x 32 */
  uint8_t sigmaPad;      /* x 32 */
  uint16_t qMax;
  uint16_t qTot;
} gputpc_cluster;

/* A calibrated cluster. */
typedef struct gputpc_space_point {
  float x, y, z;        /* lab frame */
  int32_t sector, row;  /* -1: the nearest one */
  float charge;         /* 0: unknown */
  float sigmaY, sigmaZ; /* errors in the sector's frame; 0: from the error model */
} gputpc_space_point;

enum {
  GPUTPC_TRACK_OK = 1,     /* cleared only by a refit that fails */
  GPUTPC_TRACK_LOOPER = 2, /* several legs of a spiral */
  GPUTPC_TRACK_CROSSES_ELECTRODE = 4,
  GPUTPC_TRACK_KINK = 8 /* begins or ends at a kink */
};

/* A fitted track. Parameters are given on the plane x of a frame turned about z by alpha. */
typedef struct gputpc_track {
  float x, alpha; /* at the first cluster in flight order */
  float y, z;
  float snp;     /* sine of the local azimuth of the momentum */
  float tgl;     /* pz / pT */
  float qpt;     /* charge / pT */
  float cov[15]; /* of y, z, snp, tgl, qpt: lower triangle, row by row */
  float time0;   /* the collision time that z assumes */
  float chi2;
  float dEdx;               /* truncated mean of charge per cm; 0 where there is none */
  uint32_t firstHit, nHits; /* the track's slice of the cluster indices */
  float outerX, outerAlpha; /* the same parameters at the last cluster */
  float outerY, outerZ, outerSnp, outerTgl, outerQpt;
  float outerCov[15];
  float time0Min, time0Max; /* the collision times that keep all clusters inside the gas */
  int32_t ndf;
  uint32_t flags; /* GPUTPC_TRACK_* */
} gputpc_track;

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#endif
