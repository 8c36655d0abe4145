/* The steps between a sensor's frames and its events that a microcontroller needs too.
 *
 * C99 with no heap and no mutable globals. Each step is a struct that the caller owns. It starts
 * as all zeros, apart from the settings and the arrays that it names. A level is the logarithm of
 * a reading, so 0.1 is about 10%. docs/methods.md says what the steps are for. */
#ifndef EDGEGAS_STEPS_H
#define EDGEGAS_STEPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* BEGIN PYTHON API: cffi reads the declarations from here to the matching line. */

/* ---- moments.c: one channel's running statistics over a window ---- */

#define EG_MOMENT_COUNT 3

typedef struct {
    uint32_t count;
    double mean, squares, steps, last;
} eg_moments;

void eg_moments_add(eg_moments *moments, double level);
/* The mean, and the logarithms of the standard deviation and of the mean absolute step. */
void eg_moments_read(const eg_moments *moments, double *features);
/* The same for `count` whole series, which lie one after another. */
void eg_moments_of(const double *series, size_t count, size_t length, double *features);

/* ---- spikes.c: a wrong sample, such as one that lost a digit ---- */

/* Mends, in place, samples that lie further than `limit` from the median of the five around them.
 * One channel's samples are `stride` apart. */
void eg_mend_spikes(double *levels, size_t length, size_t stride, double limit);

/* ---- scans.c: whether heater scans are like those of training ---- */

typedef struct {
    uint32_t shortest_ms;       /* from one scan to the next */
    uint32_t least_ms, most_ms; /* the interval that must keep coming: a scan's, or a sleep's */
    uint32_t patience;          /* how many other intervals may come in a row */
    uint32_t others;            /* how many have; start at `patience` to trust none at first */
} eg_scan_pace;

/* Takes the time since the scan before, and says whether the scans keep training's pace. */
bool eg_scan_pace_add(eg_scan_pace *pace, uint32_t interval_ms);
bool eg_scan_has_profile(const uint32_t *steps_ms, const uint32_t *trained_ms, size_t count);
bool eg_scan_is_pinned(const double *readings, size_t count);

/* ---- settling.c: whether the levels are on their way somewhere ---- */

typedef enum {
    EG_MOVING,
    EG_ARRIVED, /* they moved within the last minute, and have stopped */
    EG_STEADY
} eg_motion;

typedef struct {
    size_t channels;
    size_t minute;   /* in frames */
    size_t capacity; /* in frames: more than a minute, and at least a window */
    double limit;    /* what steady levels move by in a minute, on average over the channels */
    double *frames;  /* capacity x channels */
    double *scratch; /* capacity / 10 + 1 */
    size_t count, next;
    bool is_warm; /* it has been steady for a whole minute */
} eg_settling;

void eg_settling_add(eg_settling *settling, const double *levels);
eg_motion eg_settling_motion(const eg_settling *settling);
/* As the former, at the end of a window, which is when a warm-up can end. */
eg_motion eg_settling_end_window(eg_settling *settling);

/* ---- slow_rise.c: gas that comes too slowly to be seen moving ---- */

#define EG_HOURLY_LOWS 25

typedef struct {
    double lows[EG_HOURLY_LOWS]; /* of the last day of clean air, newest last */
    size_t count;
    uint32_t into_hour_ms;
    bool has_crept; /* gas has crept in, and is still there */
} eg_slow_rise;

/* Takes a level of clean air, signed so that gas raises it. */
void eg_slow_rise_follow(eg_slow_rise *rise, double level, uint32_t elapsed_ms);
/* Whether the level lies further above the last day's clean air than drift goes. */
bool eg_slow_rise_is_beyond(const eg_slow_rise *rise, double level, double weak_response);
/* As the former, for a level that was reached with no onset. It sets `has_crept`. */
bool eg_slow_rise_creeps_to(eg_slow_rise *rise, double level, double weak_response);
/* Forgets the hours that a time with no readings has pushed out of the last day. */
void eg_slow_rise_skip(eg_slow_rise *rise, uint32_t hours);

/* Several channels as one level: the median of their moves from `origin` towards gas.
 * A direction is 1 or -1, or 0 for a channel that gas does not move. `scratch` has `channels`. */
double eg_rise(const double *levels, const double *origin, const int8_t *directions,
               size_t channels, double *scratch);

typedef struct {
    double stride; /* in level: more than noise, and less than lies between two smells */
    double mark;   /* where the latest stride ended */
    int direction;
    uint32_t since, took; /* in windows: since that stride, and what it took */
} eg_creep;

/* Takes each window's rise, and says whether a creep is still under way. */
bool eg_creep_add(eg_creep *creep, double rise, bool is_sudden);

/* ---- rezero.c: taking the air of this moment as clean ---- */

typedef enum { EG_REZEROED, EG_NOT_SETTLED, EG_GAS_NAMED } eg_rezero_answer;

typedef struct {
    size_t channels;
    uint32_t span;  /* in windows */
    double *levels; /* channels: the mean of about that many, for as long as they were steady */
    uint32_t count;
} eg_recent_air;

void eg_recent_air_add(eg_recent_air *air, const double *levels, bool is_steady);
eg_rezero_answer eg_rezero_ask(bool is_settled, bool is_gas_named, bool force);

/* ---- evidence.c: a name that changes only when the evidence has ---- */

#define EG_NO_LABEL -1

typedef struct {
    int labels;
    int clean;       /* the label of clean air, or EG_NO_LABEL */
    int standing;    /* start at EG_NO_LABEL */
    double *against; /* labels */
} eg_evidence;

/* The label to give a window, or EG_NO_LABEL. `own` is what the window would get by itself. */
int eg_evidence_add(eg_evidence *evidence, const double *probabilities, int own,
                    bool is_unfamiliar, bool is_on_its_way);

/* END PYTHON API */

/* Of one or more values, which it reorders. */
double eg_median(double *values, size_t count);

#ifdef __cplusplus
}
#endif
#endif
