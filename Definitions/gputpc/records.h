/* The plain records that go in and come out, for C, C++ and the kernels alike.
 * Units: cm, kG, GeV/c, radians, time bins. */
#ifndef GPUTPC_RECORDS_H
#define GPUTPC_RECORDS_H

#ifndef __OPENCL_CPP_VERSION__
#include <stdint.h> /* NOLINT(modernize-deprecated-headers) */
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */

/* What one pad has measured in one time bin. */
typedef struct gputpc_digit {
  uint32_t time;
  uint16_t sector, row, pad;
  uint16_t adc; /* without the pedestal */
} gputpc_digit;

enum { GPUTPC_PAGE_BYTES = 8192 }; /* of a zero-suppressed page of ALICE's readout */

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

enum { GPUTPC_ELECTRON, GPUTPC_PION, GPUTPC_KAON, GPUTPC_PROTON, GPUTPC_DEUTERON, GPUTPC_HELIUM3, GPUTPC_SPECIES };

/* What is known of a track beside its parameters. Without a dE/dx or its scale, dEdxExpected is 0 and nSigma is -999. */
typedef struct gputpc_track_extras {
  float time0Error;
  int32_t side;       /* +1 if its first cluster lies on side A, else -1. A later time0 moves z by side x driftPerBin per bin */
  float mass, charge; /* as fitted: GeV/c2, and elementary charges without the sign */
  float dEdxError;
  uint32_t dEdxSamples;
  float dEdxOfMip; /* the scale: the dEdx of a minimum-ionising particle */
  float dEdxExpected[GPUTPC_SPECIES];
  float nSigma[GPUTPC_SPECIES]; /* how far dEdx lies above the expected value */
} gputpc_track_extras;

/* A track at its closest approach to the beam line. */
typedef struct gputpc_beam_track {
  float dca; /* positive if the track passes to the left of the line, seen along its flight with z up */
  float z;
  float phi; /* the azimuth of the momentum, from -pi to pi */
  float tgl, qpt;
  float cov[15];  /* of these five: lower triangle, row by row */
  int32_t vertex; /* its index, or -1 */
  uint32_t ok;    /* 0 if the track does not get there; the values are then those where it stopped */
} gputpc_beam_track;

/* A collision that the tracks show. */
typedef struct gputpc_vertex {
  float x, y, z, time0;
  float cov[10]; /* of these four: lower triangle, row by row */
  float chi2;    /* of its tracks, with two degrees of freedom each */
  uint32_t nTracks;
  uint32_t nTracksA; /* those of side A */
  int32_t collision; /* its index among the given collisions, or -1 */
} gputpc_vertex;

/* A collision that another detector has measured. */
typedef struct gputpc_collision {
  float time0, sigmaTime0;
  float z, sigmaZ; /* sigmaZ 0: z is unknown */
} gputpc_collision;

/* A cluster of a track, less what all the track's other clusters predict. */
typedef struct gputpc_residual {
  float y, z; /* along the row, anticlockwise, and along the beam */
  float sigmaY, sigmaZ;
  float labX, labY, labZ;             /* the cluster's corrected position */
  float snp, tgl;                     /* of the track against the row, as if it flew outward */
  float clusterSigmaY, clusterSigmaZ; /* the cluster's own part of the errors */
  uint32_t shared;                    /* 1 if another track holds the cluster too */
  uint32_t ok;                        /* 0 if the fit does not reach it; y and z are then 0, with errors of the detector's size */
} gputpc_residual;

/* What a refit is to assume of one track. */
typedef struct gputpc_hypothesis {
  float time0, time0Error; /* time0 NaN: the refit finds it */
  float mass;              /* GeV/c2; 0: as the setting `mass` says */
  float charge;            /* elementary charges without the sign; 0 stands for 1 */
} gputpc_hypothesis;

/* A track at any place, in the form of gputpc_track's first fields. */
typedef struct gputpc_state {
  float x, alpha;
  float y, z, snp, tgl, qpt;
  float cov[15];
  float mass, charge; /* as in gputpc_hypothesis, but a mass of 0 is the pion's where the setting is auto */
  uint32_t ok;        /* carry() skips a state with 0, and sets 0 where the track does not get to its target */
} gputpc_state;

enum {
  GPUTPC_TO_RADIUS, /* the cylinder of `radius` about the z axis */
  GPUTPC_TO_PLANE,  /* the plane through `point` with `normal` */
  GPUTPC_TO_POINT,  /* the closest approach to `point` */
  GPUTPC_TO_LINE    /* the closest approach to the line through `point` along z */
};

/* Where to carry a track, in the lab frame. */
typedef struct gputpc_target {
  int32_t kind; /* GPUTPC_TO_* */
  float radius;
  float point[3], normal[3];
} gputpc_target;

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#endif
