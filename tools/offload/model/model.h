/* How long one call would take on a target. docs/offload.md gives the formulas. */
#pragma once

#include "tools/offload/model/target.h"

/** To be recommended, a call must become this many times as fast as the host could make it. */
#define MODEL_LEAST_GAIN 2.0

/** The mean call of a candidate. */
struct call {
    double seconds; /* as measured */
    double operations;
    double parallelism; /* operations that can run at once; may be infinite */
    double launches;
    double in, out;   /* bytes that cross the link if each call copies its data */
    double resident;  /* the call's part of what crosses it once, if the data stays; or NAN */
    double streamed;  /* distinct bytes read, plus distinct bytes written */
    double irregular; /* accesses */
    double footprint; /* of the largest call */
    double exponent;  /* work grows as this power of the bytes moved */
    double fit;       /* how well its instructions suit the target; above 0 */
    double threads;   /* that run it today */
    double sharers;   /* ranks that use one device */
};

enum kernel_limit { LIMIT_RATE, LIMIT_MEMORY, LIMIT_CHAIN };

/** Seconds for one call. */
struct prediction {
    double launch, transfer, kernel;
    double alone;      /* those three, one after the other */
    double overlapped; /* with transfers in both directions and the kernel at once */
    double resident;   /* with the data left on the device between calls; or NAN */
    double host;       /* on all the cores that the device would replace, but never over today's */
    enum kernel_limit limit;
    double break_even; /* the bytes moved from which `alone` gains enough on `host`; or NAN */
    bool fits;
};

struct prediction model_predict(const struct target *target, const struct call *call);

/** The seconds that a call costs before it moves or computes anything. */
double model_least_call(const struct target *target);
