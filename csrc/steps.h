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

#ifdef EG_DOUBLE /* as for Python */
typedef double eg_real;
#else
typedef float eg_real;
#endif

/* BEGIN PYTHON API: cffi reads the declarations from here to the matching line. */

/* ---- names.c: the states and reasons of events ---- */

#define EG_NO_LABEL -1
#define EG_NO_CHANNEL -1

typedef enum { EG_NO_STATE, EG_WARMING_UP, EG_CLEAN_AIR, EG_EXPOSED, EG_FAULT } eg_state;

typedef enum {
    EG_NO_REASON,
    /* for a state, or for a verdict with no name */
    EG_SETTLING, EG_UNFAMILIAR, EG_AMBIGUOUS, EG_ANOTHER_DAY, EG_SLOW_RISE, EG_UNUSUAL,
    /* for a fault */
    EG_GAP, EG_RAILED, EG_STUCK, EG_SCAN_TIMING, EG_TOO_SLOW, EG_RESTART,
    /* for a refused re-zero */
    EG_NOT_SETTLED, EG_GAS_NAMED, EG_NO_CLEAN_LABEL, EG_NONE_IN_FORCE,
    /* for no amount */
    EG_NO_GAS, EG_NOT_CALIBRATED, EG_TOO_WEAK, EG_TOO_STRONG, EG_UNLIKE_CALIBRATION, EG_DRIFTED,
    /* for a caller's own faults, this and any higher number */
    EG_OWN_REASON
} eg_reason;

/* As events spell them. Each gives NULL for its first value. A caller names its own reasons. */
const char *eg_state_name(eg_state state);
const char *eg_reason_name(eg_reason reason);

/* Those of a model's rules that these steps read. signal/rules.py explains each. */
typedef struct {
    eg_real clean_probability;
    eg_real due_anomaly, persistent, drifted_level, arriving;
    eg_real reach, unlike_from;
    eg_real moved_clean_air, spread_of_drift, unnoticed_ageing;
} eg_rules;

/* ---- health.c: telling a dead or clipped sensor from a quiet one ---- */

typedef struct {
    eg_real lowest, highest; /* of the readings in training */
    eg_real full_scale;      /* of the ADC, or 0 if it is not known */
    eg_real offset;          /* added to a reading before the logarithm */
    eg_real linear_scale;    /* if not 0, a level is the reading over this */
    uint32_t stuck_samples, railed_samples;
    int direction;      /* 1 if gas raises the reading, or else -1 */
    bool may_be_pinned; /* it is a heater step */
} eg_channel;

typedef struct {
    int reason;  /* an eg_reason */
    int channel; /* or EG_NO_CHANNEL, if there is only one or all have failed */
} eg_fault;

typedef struct {
    size_t count;
    const eg_channel *channels;
    eg_real *readings; /* count: the latest of each */
    uint32_t *repeats; /* count */
} eg_health;

/* Takes `length` frames of readings, and writes what is wrong at each. */
void eg_health_add(eg_health *health, const eg_real *frames, size_t length, eg_fault *faults);

bool eg_is_full_scale(eg_real reading);

typedef struct {
    uint32_t faults; /* of the sensor, since it last worked */
    bool is_in_fault;
} eg_flicker;

/* Takes a change of state, and says whether to announce it. A flickering fault is then one. */
bool eg_flicker_admits(eg_flicker *flicker, bool is_sensor_fault, bool is_warming_up);

/* ---- moments.c: one channel's running statistics over a window ---- */

#define EG_MOMENT_COUNT 3

typedef struct {
    uint32_t count;
    eg_real mean, squares, steps, last;
} eg_moments;

void eg_moments_add(eg_moments *moments, eg_real level);
/* The mean, and the logarithms of the standard deviation and of the mean absolute step. */
void eg_moments_read(const eg_moments *moments, eg_real *features);
/* The same for `count` whole series, which lie one after another. */
void eg_moments_of(const eg_real *series, size_t count, size_t length, eg_real *features);

/* ---- spikes.c: a wrong sample, such as one that lost a digit ---- */

/* Mends, in place, samples that lie further than `limit` from the median of the five around them.
 * One channel's samples are `stride` apart. */
void eg_mend_spikes(eg_real *levels, size_t length, size_t stride, eg_real limit);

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

typedef struct {
    size_t channels;
    uint32_t span, count;     /* in windows: of a duty cycle, and of this one so far */
    eg_real *lowest, *highest; /* channels */
} eg_cycle;

/* The scans of a duty cycle differ by more than a smell. At the end of each cycle, this returns the
 * middle of their levels, and otherwise NULL. */
const eg_real *eg_cycle_add(eg_cycle *cycle, const eg_real *levels);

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
    eg_real limit;    /* what steady levels move by in a minute, on average over the channels */
    eg_real *frames;  /* capacity x channels */
    eg_real *scratch; /* capacity / 10 + 1 */
    size_t count, next;
    bool is_warm; /* it has been steady for a whole minute */
} eg_settling;

void eg_settling_add(eg_settling *settling, const eg_real *levels);

/* Copies one channel's levels to the scratch: `length` of them, from `ago` frames ago. */
eg_real *eg_settling_series(const eg_settling *settling, size_t channel, size_t ago, size_t length);

eg_motion eg_settling_motion(const eg_settling *settling);
/* As the former, at the end of a window, which is when a warm-up can end. */
eg_motion eg_settling_end_window(eg_settling *settling);

/* ---- framer.c: readings in, and windows, warm-up and faults out ---- */

/* So many frames show their rate, and a few lost lines do not change the answer. */
#define EG_RATE_FRAMES 30

typedef struct {
    const eg_channel *channels;
    eg_real period_ms;        /* of the model's rate. With 0, frames count as they come */
    eg_real slowest_ms;       /* frames that keep coming further apart are too slow for it */
    eg_real bridged_ms;       /* a longer time with no frame is a gap */
    const eg_scan_pace *pace; /* or NULL */
    size_t window;            /* in frames */
    eg_real spike_limit;
    eg_settling settling;
} eg_framer_settings;

typedef struct {
    eg_state state;
    eg_reason reason;
    int channel;
} eg_condition;

/* The framer gives the last three members, and whoever passes it on fills in the first three. */
typedef struct {
    const eg_real *levels;  /* channels: the medians */
    const eg_real *shifted; /* the same, after any re-zero */
    bool is_shifted;        /* it then has EG_SHARES inferences, and otherwise one */
    eg_motion motion;
    bool is_warm;
    uint32_t number; /* of windows since the last break */
} eg_window;

/* It is given each whole window, and NULL when a warm-up or a fault is announced. */
typedef void (*eg_framer_listener)(void *context, eg_window *window);

typedef struct {
    eg_condition announced; /* it has no state while the windows tell that */
    eg_real ago_ms;         /* from the latest window or announcement to the latest readings */

    const eg_framer_settings *settings;
    eg_framer_listener listener;
    void *context;
    eg_health health;
    eg_scan_pace pace;
    eg_settling settling;
    eg_flicker flicker;
    eg_real *last_readings, *frame; /* channels */
    eg_real waited_ms, phase_ms;    /* since the last usable readings, and since the last frame */
    uint32_t late;                  /* how many more frames have lately been late than on time */
    uint32_t windows;
    size_t filled;
    bool has_begun, has_frames, is_warm;
} eg_framer;

/* How many numbers `eg_framer_begin` needs as memory. It needs a repeat for each channel too. */
size_t eg_framer_memory(const eg_framer_settings *settings);
void eg_framer_begin(eg_framer *framer, const eg_framer_settings *settings, eg_real *memory,
                     uint32_t *repeats, eg_framer_listener listener, void *context);

/* Takes the time since the readings before, and one of each channel, with NaN for a missing one. */
void eg_framer_add(eg_framer *framer, eg_real elapsed_ms, const eg_real *readings);
/* The same for `count` frames. The listener can see in `done` which one it has come to. */
void eg_framer_add_all(eg_framer *framer, const eg_real *elapsed_ms, const eg_real *readings,
                       size_t count, size_t *done);
/* Takes the time for which no readings have come. */
void eg_framer_wait(eg_framer *framer, eg_real silence_ms);
/* Takes a fault that only the caller can see. */
void eg_framer_interrupt(eg_framer *framer, eg_reason reason);
/* Warms up anew, because what has been said of the air no longer holds. */
void eg_framer_start_over(eg_framer *framer);

/* For the listener: one channel's levels in the window, or all of them as time by channel. */
eg_real *eg_framer_series(const eg_framer *framer, size_t channel);
void eg_framer_copy(const eg_framer *framer, eg_real *levels);

bool eg_framer_is_settled(const eg_framer *framer);

/* ---- slow_rise.c: gas that comes too slowly to be seen moving ---- */

#define EG_HOURLY_LOWS 25

typedef struct {
    eg_real lows[EG_HOURLY_LOWS]; /* of the last day of clean air, newest last */
    size_t count;
    uint32_t into_hour_ms;
    bool has_crept; /* gas has crept in, and is still there */
} eg_slow_rise;

/* Takes a level of clean air, signed so that gas raises it. */
void eg_slow_rise_follow(eg_slow_rise *rise, eg_real level, uint32_t elapsed_ms);
/* Whether the level lies further above the last day's clean air than drift goes. */
bool eg_slow_rise_is_beyond(const eg_slow_rise *rise, eg_real level, eg_real weak_response);
/* As the former, for a level that was reached with no onset. It sets `has_crept`. */
bool eg_slow_rise_creeps_to(eg_slow_rise *rise, eg_real level, eg_real weak_response);
/* Forgets the hours that a time with no readings has pushed out of the last day. */
void eg_slow_rise_skip(eg_slow_rise *rise, uint32_t hours);

/* Several channels as one level: the median of their moves from `origin` towards gas.
 * A direction is 1 or -1, or 0 for a channel that gas does not move. `scratch` has `channels`. */
eg_real eg_rise(const eg_real *levels, const eg_real *origin, const int8_t *directions,
               size_t channels, eg_real *scratch);

typedef struct {
    eg_real stride; /* in level: more than noise, and less than lies between two smells */
    eg_real mark;   /* where the latest stride ended */
    int direction;
    uint32_t since, took; /* in windows: since that stride, and what it took */
} eg_creep;

/* Takes each window's rise, and says whether a creep is still under way. */
bool eg_creep_add(eg_creep *creep, eg_real rise, bool is_sudden);

/* ---- watch.c: air that may wander, and a rise beyond what is usual for it ---- */

/* The watch goes by one level for all channels. Each limit is a distance in that level. */
typedef struct {
    bool either_way;  /* it is not known which way gas moves the readings, so a fall counts too */
    eg_real usual;    /* the middle of the air in training */
    eg_real met;      /* the furthest that this air went from there */
    eg_real furthest; /* the limit from there */
    eg_real sudden;   /* the limit from the level of the last half hour */
} eg_watch_limits;

typedef struct {
    eg_reason alarm;   /* EG_UNUSUAL, EG_SLOW_RISE or none */
    eg_real reference; /* the level of about the last half hour. It stands still in an alarm */
    eg_real rise;      /* from there to the latest level */
    eg_real peak;      /* the most that the alarm has shown, by the test that raised it */
    uint32_t age_ms;   /* of a sudden alarm, while it is young */
    bool has_reference, is_beyond_training;
} eg_watch;

/* The mean over the channels, with its sign turned, since gas lowers a resistance. */
eg_real eg_watched_level(const eg_real *levels, size_t channels);
/* `shift` is what a re-zero adds to the level. */
void eg_watch_add(eg_watch *watch, const eg_watch_limits *limits, eg_real level, eg_real shift,
                  uint32_t elapsed_ms);
/* After a fault or a break. Only an alarm outlasts that. */
void eg_watch_interrupt(eg_watch *watch);

/* ---- rezero.c: taking the air of this moment as clean ---- */

typedef struct {
    size_t channels;
    uint32_t span;  /* in duty cycles */
    eg_real *levels; /* channels: the mean of about that many, for as long as they were steady */
    uint32_t count;
} eg_recent_air;

/* `levels` is NULL within a duty cycle. */
void eg_recent_air_add(eg_recent_air *air, const eg_real *levels, bool is_steady);
eg_reason eg_rezero_refusal(bool is_settled, bool is_gas_named, bool force);

/* ---- evidence.c: what the windows of one stay say together ---- */

/* Adds a window to `belief`, a probability for each label. Returns the likeliest label. */
int eg_believe(eg_real *belief, int labels, const eg_real *probabilities, bool is_same_stay);

/* ---- judge.c: the name that one window earns by itself ---- */

typedef struct {
    eg_rules rules;
    size_t channels;
    int labels;
    int clean; /* the label of clean air, or EG_NO_LABEL */
    bool gives_no_names;
    bool only_taught; /* no other smell can come, so a gas need not be familiar */
    eg_real least_candidate;                 /* the probability from which a label is listed */
    eg_real before_recovery, after_recovery; /* the least probability, with the gas on and off */
    eg_real margin;                          /* the least lead over the runner-up */
    eg_real usual_novelty, novelty_threshold;
    const eg_real *lowest, *highest; /* labels x channels of usual levels, or NULL for puffs */
    int grades;                      /* so many of the last labels are grades, in their order */
} eg_judge;

typedef struct {
    const eg_real *probabilities;
    eg_real novelty;
} eg_inference;

typedef struct {
    const eg_real *probabilities;
    int likeliest;
    eg_reason doubt;
    eg_real novelty; /* 0 for a usual window and 1 at the limit; NaN if it was not trusted */
    eg_real anomaly; /* the same or, if it is higher, how far the label's level has drifted */
    bool is_blended;
} eg_judgement;

eg_judgement eg_judge_window(const eg_judge *judge, eg_inference inference, const eg_real *levels,
                             bool is_trusted, bool is_still_on);

/* From the label's usual levels, as a mean over the channels. It is below 0 within them. */
eg_real eg_distance(const eg_judge *judge, int label, const eg_real *levels);

/* ---- grades.c: labels that come in an order ---- */

bool eg_is_grade(const eg_judge *judge, int label);
/* The mean of the grades' places, each weighed by its probability. */
eg_real eg_mean_grade(const eg_judge *judge, const eg_real *probabilities);
/* Takes a window for the last grade, if it has gone the whole way there and further.
 * `blend` has room for its new probabilities. */
void eg_extend_last_grade(const eg_judge *judge, const eg_real *levels, eg_judgement *own,
                          eg_real *blend);

/* ---- candidates.c: what a window is most like ---- */

/* A longer list would tell a person nothing. */
#define EG_MOST_CANDIDATES 5

typedef struct {
    int count;
    int labels[EG_MOST_CANDIDATES]; /* the likeliest first */
} eg_candidates;

/* `gas` is the window's name, or EG_NO_LABEL. `belief` gives the order, and may be the window's own
 * probabilities. */
void eg_list_candidates(const eg_judge *judge, const eg_judgement *own, int gas,
                        const eg_real *belief, eg_candidates *list);

/* ---- shares.c: a gas may have moved with the air, or not at all, or anything between ---- */

#define EG_SHARES 5

/* Takes an inference for each of EG_SHARES even shares of a re-zero's shift, from none to all of
 * it. `levels` have all of it, and `blend` has room for a probability of each label. */
eg_judgement eg_judge_shares(const eg_judge *judge, const eg_inference *inferences,
                             const eg_real *levels, bool is_trusted, eg_real *blend);

/* ---- smell.c: the state and the name of a smell that stays. It alone says "clean air" ---- */

typedef struct {
    eg_judge judge;
    bool steadies;               /* evidence builds over windows */
    const eg_real *clean_levels; /* channels, or NULL if the model knows no clean air */
    const int8_t *directions;    /* channels, as for eg_rise */
    eg_real weak_response;       /* the rise from clean air to the weakest gas */
    eg_real stride;              /* of a creep */
    eg_real usual_anomaly_of_air, usual_anomaly_of_gas; /* another sitting may show so much */
    uint32_t window_ms, drift_windows;
    uint32_t cycle_windows, zeroing_cycles; /* a sensor that never sleeps has cycles of a window */
    const eg_watch_limits *watch;           /* or NULL. With them, the clean label is usual air */
} eg_smell_settings;

typedef struct {
    uint32_t count;                     /* of the clean windows that these means hold */
    eg_real novelty, deviation, excess; /* the deviation is the novelty's */
    eg_real least_excess;               /* of that mean, since the air was last familiar */
    uint32_t alike;                     /* windows in a row that were like air, up to a cycle */
    bool is_in_doubt;                   /* the latest window was, and clean air has outlasted it */
} eg_clean_air;

typedef struct {
    const eg_smell_settings *settings;
    eg_real *origin, *scratch; /* channels */
    eg_real *blend, *belief;   /* labels */
    eg_slow_rise slow_rise;    /* measured from `origin` */
    eg_creep creep;
    int standing; /* the name that this stay has earned, or EG_NO_LABEL */
    eg_cycle cycle;
    eg_recent_air recent_air;
    eg_clean_air clean_air;
    eg_watch watch;
    bool is_in_a_stay;  /* the belief is of the smell that is there */
    bool awaits_air;    /* the caller sets it, and no gas earns a name until air is recognised */
    bool cycle_looks_clean;
    bool came_suddenly; /* the levels were seen to move, since the air was last clean */
    bool has_named;    /* a sensor that has been recognised is past its warm-up */
    bool reads_as_gas; /* a window did, named or not, and the level has held since */
    eg_state state;
    eg_reason reason;
} eg_smell;

typedef struct {
    int gas; /* or EG_NO_LABEL */
    eg_reason doubt;
    eg_judgement own;
    eg_candidates candidates;
    eg_real grade; /* NaN unless the first candidate is a grade */
    bool is_news; /* the smell's state or its reason has changed */
    bool counts_for_drift;
    eg_real drift_anomaly; /* what it then counts for */
} eg_answer;

/* How many numbers `eg_smell_begin` needs as memory. */
size_t eg_smell_memory(const eg_smell_settings *settings);
void eg_smell_begin(eg_smell *smell, const eg_smell_settings *settings, eg_real *memory);

/* After a fault or a break. It keeps only the last day's clean air, and an alarm. */
void eg_smell_interrupt(eg_smell *smell);

void eg_smell_rezero(eg_smell *smell);
eg_answer eg_smell_add(eg_smell *smell, eg_window window, const eg_inference *inferences);

/* ---- clean_air.c: air that is unlike training's, and a doubt that passes ---- */

/* Whether to call a window clean that has no gas's name. One decisive window ends clean air, and so
 * do two doubtful ones in a row. */
bool eg_clean_air_add(eg_smell *smell, eg_window window, eg_judgement own, bool is_named_clean);

/* ---- drift.c: how unlike training the recent windows are ---- */

#define EG_FEWEST_VERDICTS 5
/* A median of these is not moved by a few odd exposures, and still follows within a dozen. */
#define EG_RECENT_VERDICTS 11
/* Windows come far more often than exposures, and so can show a smaller shift. */
#define EG_RECENT_WINDOWS 99

typedef struct {
    const eg_rules *rules;
    eg_real anomalies[EG_RECENT_WINDOWS]; /* newest last */
    size_t count;
    eg_real levels[EG_FEWEST_VERDICTS];
    size_t level_count;
    eg_real known; /* on the indicator's scale, without windows that may be strangers */
    eg_real shown; /* the indicator: at 1, a new batch is due */
} eg_drift;

/* Starts afresh, with the anomalies of an earlier run if there are any. */
void eg_drift_begin(eg_drift *drift, const eg_rules *rules, const eg_real *anomalies, size_t count);

/* Each says whether there is a value to show. An anomaly of NaN says nothing of drift. */
bool eg_drift_add_exposure(eg_drift *drift, eg_real anomaly, bool has_clean_air_moved);
bool eg_drift_add_window(eg_drift *drift, eg_real anomaly, const eg_real *levels, size_t channels);

/* For one or more anomalies of gases that the model knows, which it reorders. */
eg_real eg_drift_of(const eg_rules *rules, eg_real *anomalies, size_t count);

/* ---- amount.c: when to give an amount, and how wide its interval is ---- */

typedef struct {
    eg_real lowest, highest; /* of the amounts in calibration */
    eg_real positions[2];    /* the least and the greatest that its responses had */
    eg_real spread;          /* half of the 90% interval, in the logarithm of the amount */
    eg_real spread_between;  /* added for each unit of distance from the nearest strength */
    eg_real usual_misfit, drift;
    size_t strength_count;
    const eg_real *strengths; /* logarithms */
} eg_calibration;

typedef struct {
    eg_real log_amount, position, misfit;
} eg_estimate;

typedef struct {
    eg_reason withheld;
    eg_real value, low, high;
} eg_amount;

/* `moved` is how far clean air lies from the calibration's, in level. `drift` has seen the windows
 * before this one. */
eg_amount eg_amount_of(const eg_calibration *calibration, eg_estimate estimate, eg_real anomaly,
                       eg_real moved, const eg_drift *drift);

/* END PYTHON API */

#ifdef __cplusplus
}
#endif
#endif
