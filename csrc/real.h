/* Arithmetic in the precision of `eg_real`, so that a small core never falls back on doubles. */
#ifndef EDGEGAS_REAL_H
#define EDGEGAS_REAL_H

#include <math.h>
#include <string.h>

#include "steps.h"

#ifdef EG_DOUBLE
#define EG_MATH(name) name
#else
#define EG_MATH(name) name##f
#endif

#define EG_REAL(number) ((eg_real)(number))

static inline eg_real eg_log(eg_real x) { return EG_MATH(log)(x); }
static inline eg_real eg_exp(eg_real x) { return EG_MATH(exp)(x); }
static inline eg_real eg_sqrt(eg_real x) { return EG_MATH(sqrt)(x); }
static inline eg_real eg_abs(eg_real x) { return EG_MATH(fabs)(x); }
static inline eg_real eg_min(eg_real a, eg_real b) { return a < b ? a : b; }
static inline eg_real eg_max(eg_real a, eg_real b) { return a > b ? a : b; }

/* Of one or more values, which it reorders. */
eg_real eg_median(eg_real *values, size_t count);

/* Drops all but the last `kept` of `*count` values. */
static inline void eg_keep_newest(eg_real *values, size_t *count, size_t kept) {
    if (*count <= kept) return;
    memmove(values, values + *count - kept, kept * sizeof *values);
    *count = kept;
}

/* The next `count` numbers of memory that the caller has lent. */
static inline eg_real *eg_borrow(eg_real **memory, size_t count) {
    *memory += count;
    return *memory - count;
}

#endif
