/* A whole device for smells that stay: frames in, events out. `edgegas export` writes its model.
 *
 * C99 with no heap and no mutable globals, so any number can run side by side. */
#ifndef EDGEGAS_NOSE_H
#define EDGEGAS_NOSE_H

#include "steps.h"

#ifdef __cplusplus
extern "C" {
#endif

/* BEGIN PYTHON API: cffi reads the declarations from here to the matching line. */

/* ---- network.c: the arithmetic of an exported model's ONNX graph ---- */

typedef struct {
    const int16_t *values;
    eg_real scale;
} eg_table;

typedef struct {
    const eg_real *mean;
    eg_table whitener; /* an upper triangle, column after column */
    eg_real log_height;
} eg_density;

#define EG_STRANGERS 2

typedef struct {
    size_t width, units;
    int labels;
    const eg_real *centre; /* width */
    eg_table to_units;     /* units x width */
    eg_table to_labels;    /* units x labels */
    const eg_real *unit_biases, *label_biases;
    const eg_density *densities; /* for each label, and then EG_STRANGERS for something else */
    eg_real freedom, log_prior, usual_distance, distance_reach;
    const eg_real *usual_odds, *odds_reach; /* labels */
} eg_network;

/* Takes a window's statistics, and returns its novelty. */
eg_real eg_network_run(const eg_network *network, const eg_real *statistics,
                       eg_real *probabilities);

typedef struct {
    const eg_real *mean, *scale, *direction; /* channels */
    const eg_real *weights;                  /* 2 x channels: for the sizes, and their squares */
    const eg_real *curve;                    /* 3 x channels */
    eg_real intercept;
} eg_regression;

eg_estimate eg_regression_run(const eg_regression *regression, const eg_real *sizes, size_t count);

/* ---- nose.c: the steps, with a board's clock and its network ---- */

typedef struct {
    const char *unit; /* or NULL, if the gas has no amounts */
    eg_regression regression;
    eg_calibration calibration;
} eg_calibrated;

typedef struct {
    uint32_t id;
    const char *const *labels, *const *channel_names;
    bool knows_one_gas; /* a smell is then at most *as* that gas */
    eg_framer_settings framer;
    eg_smell_settings smell;
    const eg_real *shift; /* channels: from newer clean air to that of the network, or NULL */
    eg_network network;
    const eg_calibrated *calibrated; /* for each label, or NULL */
} eg_model;

typedef enum { EG_STATE_EVENT, EG_VERDICT_EVENT, EG_DRIFT_EVENT, EG_REZERO_EVENT } eg_event_kind;

/* Its pointers hold until the next frame. */
typedef struct {
    eg_event_kind kind;
    uint32_t time_ms;
    eg_state state;
    eg_reason reason; /* of a state, of a verdict with no gas, or of a refused re-zero */
    int channel;      /* at fault, or EG_NO_CHANNEL */
    int gas;          /* an index into the model's labels, or EG_NO_LABEL */
    const eg_real *probabilities;
    eg_candidates candidates; /* what it is most like. Only `gas` is a name */
    eg_real grade;            /* of a verdict: from 0 for the first, or else NaN */
    eg_amount amount; /* if the gas has a unit, and it is not withheld */
    eg_real drift;    /* at 1, a new batch is due */
    bool is_undo;
} eg_event;

typedef void (*eg_listener)(void *context, const eg_event *event);

typedef struct {
    /* What holds now. */
    eg_state state;
    int gas;                  /* never the label of clean air */
    eg_candidates candidates; /* of the latest verdict, while the state is EG_EXPOSED */
    eg_real grade;            /* likewise, or else NaN */
    bool is_rezeroed;

    const eg_model *model;
    eg_listener listener;
    void *context;
    eg_framer framer;
    eg_smell smell;
    eg_drift drift;
    eg_real *shift, *levels, *shifted, *statistics, *probabilities;
    uint32_t time_ms, arrived_ms; /* of the latest event, and of the latest readings */
} eg_nose;

/* How many numbers `eg_nose_begin` needs as memory. It needs a repeat for each channel too. */
size_t eg_nose_memory(const eg_model *model);

/* The listener may be NULL. */
void eg_nose_begin(eg_nose *nose, const eg_model *model, eg_real *memory, uint32_t *repeats,
                   eg_listener listener, void *context);

/* Takes one reading of each channel, in the model's order and units, with NaN for a missing one.
 * The clock may wrap. */
void eg_nose_add(eg_nose *nose, uint32_t time_ms, const eg_real *readings);

/* Call it often. It ends the present name and state if the frames have stopped. */
void eg_nose_tick(eg_nose *nose, uint32_t now_ms);

/* Takes the air of this moment as clean, or says why not. `force` overrides a gas's name. */
eg_reason eg_nose_rezero(eg_nose *nose, bool force);

/* Goes back to the model's own clean air. */
eg_reason eg_nose_undo_rezero(eg_nose *nose);

/* ---- saved.c: a re-zero, the last day's clean air, an alarm and the drift, across a restart ---- */

size_t eg_saved_bytes(const eg_model *model, size_t real_bytes);
void eg_nose_save(const eg_nose *nose, uint8_t *bytes);

/* After `eg_nose_begin`. It refuses bytes that are damaged or of another model. Give 0 hours if
 * the time that the device was off is not known. */
bool eg_nose_load(eg_nose *nose, const uint8_t *bytes, uint32_t hours_away);

/* ---- json.c ---- */

/* Writes one line, as `edgegas predict --json` does, a few characters at a time. */
void eg_write_json(const eg_model *model, const eg_event *event,
                   void (*write)(void *context, const char *text), void *context);

/* ---- check.c: a made-up stream, and the events that it must give ---- */

typedef struct {
    const eg_real *frames; /* two, which take turns */
    uint32_t hold, count;  /* in frames: of each turn, and in all */
} eg_stretch;

typedef struct {
    eg_state state; /* EG_NO_STATE for a verdict */
    eg_reason reason;
    int gas;
    eg_real probability; /* a verdict's highest */
} eg_expected;

typedef struct {
    uint32_t frame_ms;
    size_t stretch_count, event_count;
    const eg_stretch *stretches;
    const eg_expected *events; /* the states, and each verdict that says something new */
} eg_check;

/* Takes a nose that has just begun. Begin it again afterwards. */
bool eg_nose_check(eg_nose *nose, const eg_check *check);

/* END PYTHON API */

#ifdef __cplusplus
}
#endif

#endif
