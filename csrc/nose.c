/* framer.c and smell.c decide everything, as they do on the Pi. */
#include "nose.h"

#include "real.h"

static void hear(void *context, eg_window *window);

static size_t width_of(const eg_model *model) { return model->smell.judge.channels; }

size_t eg_nose_memory(const eg_model *model) {
    enum { OWN_ARRAYS = 3 };
    return (OWN_ARRAYS + EG_MOMENT_COUNT) * width_of(model) +
           EG_SHARES * (size_t)model->network.labels + eg_smell_memory(&model->smell) +
           eg_framer_memory(&model->framer);
}

static void shift_as_the_model(eg_nose *nose) {
    const eg_real *shift = nose->model->shift;
    for (size_t c = 0; c < width_of(nose->model); c++) nose->shift[c] = shift ? shift[c] : 0;
}

void eg_nose_begin(eg_nose *nose, const eg_model *model, eg_real *memory, uint32_t *repeats,
                   eg_listener listener, void *context) {
    const size_t width = width_of(model);
    memset(nose, 0, sizeof *nose);
    nose->model = model;
    nose->listener = listener;
    nose->context = context;
    nose->gas = EG_NO_LABEL;
    nose->grade = NAN;
    nose->shift = eg_borrow(&memory, width);
    nose->levels = eg_borrow(&memory, width);
    nose->shifted = eg_borrow(&memory, width);
    nose->statistics = eg_borrow(&memory, EG_MOMENT_COUNT * width);
    nose->probabilities = eg_borrow(&memory, EG_SHARES * (size_t)model->network.labels);
    shift_as_the_model(nose);
    eg_smell_begin(&nose->smell, &model->smell, eg_borrow(&memory, eg_smell_memory(&model->smell)));
    eg_framer_begin(&nose->framer, &model->framer, memory, repeats, hear, nose);
    eg_drift_begin(&nose->drift, &model->smell.judge.rules, NULL, 0);
}

/* ---- Events ---- */

static eg_event event_of(const eg_nose *nose, eg_event_kind kind, eg_reason reason) {
    return (eg_event){.kind = kind, .time_ms = nose->time_ms, .reason = reason,
                      .channel = EG_NO_CHANNEL, .gas = EG_NO_LABEL, .grade = NAN};
}

static void tell(const eg_nose *nose, const eg_event *event) {
    if (nose->listener) nose->listener(nose->context, event);
}

static void tell_state(eg_nose *nose, eg_condition condition) {
    eg_event event = event_of(nose, EG_STATE_EVENT, condition.reason);
    event.state = nose->state = condition.state;
    event.channel = condition.channel;
    nose->gas = EG_NO_LABEL;
    nose->candidates.count = 0;
    nose->grade = NAN;
    tell(nose, &event);
}

/* ---- From a window to its events ---- */

/* Fills in the window's levels and statistics, a channel at a time. */
static void measure(eg_nose *nose) {
    const size_t width = width_of(nose->model), length = nose->model->framer.window;
    for (size_t c = 0; c < width; c++) {
        eg_real *series = eg_framer_series(&nose->framer, c), moments[EG_MOMENT_COUNT];
        eg_moments_of(series, 1, length, moments);
        for (size_t i = 0; i < EG_MOMENT_COUNT; i++) nose->statistics[i * width + c] = moments[i];
        nose->levels[c] = eg_median(series, length);
        nose->shifted[c] = nose->levels[c] + nose->shift[c];
    }
}

/* One for each share of the shift, if there is one. The statistics are left with all of it. */
static void infer(eg_nose *nose, bool is_shifted, eg_inference *inferences) {
    const eg_network *network = &nose->model->network;
    for (int n = 0; n < (is_shifted ? EG_SHARES : 1); n++) {
        eg_real *means = nose->statistics;
        for (size_t c = 0; n && c < width_of(nose->model); c++)
            means[c] += nose->shift[c] / (EG_SHARES - 1);
        eg_real *probabilities = nose->probabilities + n * network->labels;
        inferences[n].novelty = eg_network_run(network, nose->statistics, probabilities);
        inferences[n].probabilities = probabilities;
    }
}

static eg_amount amount_of(const eg_nose *nose, const eg_answer *answer) {
    const eg_calibrated *all = nose->model->calibrated;
    if (!all) return (eg_amount){EG_NO_REASON, 0, 0, 0};
    if (answer->gas == EG_NO_LABEL) return (eg_amount){EG_NO_GAS, 0, 0, 0};
    const eg_calibrated *own = &all[answer->gas];
    if (!own->unit) return (eg_amount){EG_NOT_CALIBRATED, 0, 0, 0};
    const eg_estimate estimate =
        eg_regression_run(&own->regression, nose->statistics, width_of(nose->model));
    return eg_amount_of(&own->calibration, estimate, answer->own.anomaly, 0, &nose->drift);
}

static void judge(eg_nose *nose, eg_window window) {
    const eg_model *model = nose->model;
    eg_smell *smell = &nose->smell;
    measure(nose);
    window.levels = nose->levels;
    window.shifted = nose->shifted;
    window.is_shifted = nose->is_rezeroed || model->shift;
    eg_inference inferences[EG_SHARES];
    infer(nose, window.is_shifted, inferences);
    const eg_answer answer = eg_smell_add(smell, window, inferences);
    if (answer.is_news)
        tell_state(nose, (eg_condition){smell->state, smell->reason, EG_NO_CHANNEL});

    if (answer.gas == EG_NO_LABEL || answer.gas != smell->settings->judge.clean) {
        eg_event verdict = event_of(nose, EG_VERDICT_EVENT, answer.doubt);
        verdict.gas = answer.gas;
        verdict.probabilities = answer.own.probabilities;
        verdict.candidates = nose->candidates = answer.candidates;
        verdict.grade = nose->grade = answer.grade;
        verdict.amount = amount_of(nose, &answer);
        nose->gas = nose->state == EG_EXPOSED ? answer.gas : EG_NO_LABEL;
        tell(nose, &verdict);
    }
    if (answer.counts_for_drift &&
        eg_drift_add_window(&nose->drift, answer.drift_anomaly, nose->levels, width_of(model))) {
        eg_event drift = event_of(nose, EG_DRIFT_EVENT, EG_NO_REASON);
        drift.drift = nose->drift.shown;
        tell(nose, &drift);
    }
}

/* ---- The clock, which may wrap ---- */

static void hear(void *context, eg_window *window) {
    eg_nose *nose = context;
    const eg_real ago_ms = nose->framer.ago_ms;
    nose->time_ms = nose->arrived_ms - (uint32_t)(int32_t)(ago_ms + (ago_ms > 0 ? EG_REAL(0.5) : 0));
    if (window) {
        judge(nose, *window);
    } else {
        eg_smell_interrupt(&nose->smell);
        tell_state(nose, nose->framer.announced);
    }
}

void eg_nose_add(eg_nose *nose, uint32_t time_ms, const eg_real *readings) {
    const int32_t elapsed_ms = (int32_t)(time_ms - nose->arrived_ms);
    nose->arrived_ms = time_ms;
    eg_framer_add(&nose->framer, (eg_real)elapsed_ms, readings);
}

void eg_nose_tick(eg_nose *nose, uint32_t now_ms) {
    eg_framer_wait(&nose->framer, (eg_real)(int32_t)(now_ms - nose->arrived_ms));
}

/* ---- Re-zeroing ---- */

static eg_reason answer_with(eg_nose *nose, eg_reason refusal, bool is_undo) {
    eg_event event = event_of(nose, EG_REZERO_EVENT, refusal);
    event.is_undo = is_undo;
    if (!refusal) {
        nose->is_rezeroed = !is_undo;
        eg_smell_rezero(&nose->smell);
        eg_drift_begin(&nose->drift, nose->drift.rules, NULL, 0); /* it went by the old zero */
    }
    tell(nose, &event);
    return refusal;
}

eg_reason eg_nose_rezero(eg_nose *nose, bool force) {
    const eg_real *clean = nose->model->smell.clean_levels;
    const eg_recent_air *air = &nose->smell.recent_air;
    const bool is_settled = air->count && eg_framer_is_settled(&nose->framer);
    const eg_reason refusal =
        clean ? eg_rezero_refusal(is_settled, nose->smell.reads_as_gas, force) : EG_NO_CLEAN_LABEL;
    for (size_t c = 0; !refusal && c < air->channels; c++)
        nose->shift[c] = clean[c] - air->levels[c];
    return answer_with(nose, refusal, false);
}

eg_reason eg_nose_undo_rezero(eg_nose *nose) {
    shift_as_the_model(nose);
    if (!nose->is_rezeroed) return answer_with(nose, EG_NONE_IN_FORCE, true);
    answer_with(nose, EG_NO_REASON, true);
    eg_framer_start_over(&nose->framer);
    return EG_NO_REASON;
}
