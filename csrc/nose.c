/* On the Pi, signal/path.py and model/steady.py join the same steps in the same order. */
#include "nose.h"

#include "real.h"

static const eg_condition WARMING_UP = {EG_WARMING_UP, EG_SETTLING, EG_NO_CHANNEL};
static const eg_condition AS_THE_SMELL_SAYS = {EG_NO_STATE, EG_NO_REASON, EG_NO_CHANNEL};
static const eg_condition GAP = {EG_FAULT, EG_GAP, EG_NO_CHANNEL};
static const eg_condition SCAN_TIMING = {EG_FAULT, EG_SCAN_TIMING, EG_NO_CHANNEL};

static size_t width_of(const eg_model *model) { return model->settling.channels; }

static size_t scratch_of(const eg_model *model) {
    const size_t for_settling = model->settling.capacity / 10 + 1;
    return model->window > for_settling ? model->window : for_settling;
}

size_t eg_nose_memory(const eg_model *model) {
    enum { OWN_ARRAYS = 6 };
    const size_t rows = model->settling.capacity + OWN_ARRAYS + EG_MOMENT_COUNT;
    return rows * width_of(model) + scratch_of(model) + EG_SHARES * (size_t)model->network.labels +
           eg_smell_memory(&model->smell);
}

static void shift_as_the_model(eg_nose *nose) {
    const eg_real *shift = nose->model->shift;
    for (size_t c = 0; c < width_of(nose->model); c++) nose->shift[c] = shift ? shift[c] : 0;
}

void eg_nose_begin(eg_nose *nose, const eg_model *model, eg_real *memory, uint32_t *repeats,
                   eg_listener listener, void *context) {
    const size_t width = width_of(model);
    memset(nose, 0, sizeof *nose);
    memset(memory, 0, eg_nose_memory(model) * sizeof *memory);
    memset(repeats, 0, width * sizeof *repeats);
    nose->model = model;
    nose->listener = listener;
    nose->context = context;
    nose->gas = EG_NO_LABEL;
    nose->announced = AS_THE_SMELL_SAYS;
    if (model->pace) nose->pace = *model->pace;
    nose->health = (eg_health){width, model->channels, eg_borrow(&memory, width), repeats};
    nose->settling = model->settling;
    nose->settling.frames = eg_borrow(&memory, model->settling.capacity * width);
    nose->settling.scratch = eg_borrow(&memory, scratch_of(model));
    nose->last_frame = eg_borrow(&memory, width);
    nose->frame = eg_borrow(&memory, width);
    nose->shift = eg_borrow(&memory, width);
    nose->levels = eg_borrow(&memory, width);
    nose->shifted = eg_borrow(&memory, width);
    nose->statistics = eg_borrow(&memory, EG_MOMENT_COUNT * width);
    nose->probabilities = eg_borrow(&memory, EG_SHARES * (size_t)model->network.labels);
    shift_as_the_model(nose);
    eg_smell_begin(&nose->smell, &model->smell, memory);
    eg_drift_begin(&nose->drift, &model->smell.judge.rules, NULL, 0);
}

/* ---- Events ---- */

static eg_event event_of(const eg_nose *nose, eg_event_kind kind, eg_reason reason) {
    return (eg_event){.kind = kind, .time_ms = nose->time_ms, .reason = reason,
                      .channel = EG_NO_CHANNEL, .gas = EG_NO_LABEL};
}

static void tell(const eg_nose *nose, const eg_event *event) {
    if (nose->listener) nose->listener(nose->context, event);
}

static void tell_state(eg_nose *nose, eg_condition condition) {
    eg_event event = event_of(nose, EG_STATE_EVENT, condition.reason);
    event.state = nose->state = condition.state;
    event.channel = condition.channel;
    nose->gas = EG_NO_LABEL;
    tell(nose, &event);
}

static void announce(eg_nose *nose, eg_condition condition) {
    const eg_condition was = nose->announced;
    if (condition.reason == was.reason && condition.channel == was.channel) return;
    const bool is_sensor_fault = condition.state == EG_FAULT && condition.reason != EG_SCAN_TIMING;
    if (!eg_flicker_admits(&nose->flicker, is_sensor_fault, condition.state == EG_WARMING_UP))
        return;
    nose->announced = condition;
    if (!condition.state) return;
    eg_smell_interrupt(&nose->smell);
    tell_state(nose, condition);
}

/* ---- From a window to its events ---- */

/* Fills in the window's levels and statistics, a channel at a time. */
static void measure(eg_nose *nose) {
    const eg_settling *recent = &nose->settling;
    const size_t width = recent->channels, length = nose->model->window;
    for (size_t c = 0; c < width; c++) {
        eg_real *series = eg_settling_series(recent, c, length, length), moments[EG_MOMENT_COUNT];
        eg_mend_spikes(series, length, 1, nose->model->spike_limit);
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

static void judge(eg_nose *nose, eg_motion motion, bool is_warm) {
    const eg_model *model = nose->model;
    eg_smell *smell = &nose->smell;
    measure(nose);
    const bool is_shifted = nose->is_rezeroed || model->shift;
    const eg_window window = {nose->levels, nose->shifted, is_shifted,
                              motion,       is_warm,       nose->windows++};
    eg_inference inferences[EG_SHARES];
    infer(nose, is_shifted, inferences);
    const eg_answer answer = eg_smell_add(smell, window, inferences);
    if (answer.is_news)
        tell_state(nose, (eg_condition){smell->state, smell->reason, EG_NO_CHANNEL});

    if (answer.gas == EG_NO_LABEL || answer.gas != smell->settings->judge.clean) {
        eg_event verdict = event_of(nose, EG_VERDICT_EVENT, answer.doubt);
        verdict.gas = answer.gas;
        verdict.probabilities = answer.own.probabilities;
        verdict.amount = amount_of(nose, &answer);
        nose->gas = nose->state == EG_EXPOSED ? answer.gas : EG_NO_LABEL;
        tell(nose, &verdict);
    }
    if (answer.counts_for_drift &&
        eg_drift_add_window(&nose->drift, answer.own.anomaly, nose->levels, width_of(model))) {
        eg_event drift = event_of(nose, EG_DRIFT_EVENT, EG_NO_REASON);
        drift.drift = nose->drift.shown;
        tell(nose, &drift);
    }
}

/* ---- From frames to windows ---- */

static void fail(eg_nose *nose, eg_condition fault) {
    nose->filled = nose->windows = 0;
    nose->is_warm = false;
    announce(nose, fault);
}

/* No window spans a break, and the sensor settles anew. */
static void break_off(eg_nose *nose, eg_condition fault) {
    nose->has_frames = nose->settling.is_warm = false;
    nose->settling.count = 0;
    fail(nose, fault);
}

static eg_real level_of(const eg_channel *channel, eg_real reading) {
    const bool is_linear = channel->linear_scale > 0;
    return (eg_real)channel->direction *
           (is_linear ? reading / channel->linear_scale : eg_log(reading + channel->offset));
}

/* Takes `nose->frame`, which is at the model's rate. */
static void take_frame(eg_nose *nose, uint32_t time_ms) {
    const eg_model *model = nose->model;
    eg_fault fault;
    nose->time_ms = time_ms;
    nose->has_frames = true;
    eg_health_add(&nose->health, nose->frame, 1, &fault);
    if (fault.reason) {
        fail(nose, (eg_condition){EG_FAULT, (eg_reason)fault.reason, fault.channel});
        return;
    }
    for (size_t c = 0; c < width_of(model); c++)
        nose->frame[c] = level_of(&model->channels[c], nose->frame[c]);
    eg_settling_add(&nose->settling, nose->frame);

    const bool is_whole = ++nose->filled == model->window;
    const eg_motion motion = is_whole ? eg_settling_end_window(&nose->settling) : EG_MOVING;
    const bool is_warm = is_whole && (motion == EG_STEADY || nose->settling.is_warm);
    nose->is_warm |= is_warm;
    announce(nose, nose->is_warm ? AS_THE_SMELL_SAYS : WARMING_UP);
    if (!is_whole) return;
    nose->filled = 0;
    judge(nose, motion, is_warm);
}

/* Takes the frames of an even rate that lie between the last readings and these. */
static void resample(eg_nose *nose, uint32_t time_ms, const eg_real *readings) {
    const eg_model *model = nose->model;
    const uint32_t step = (time_ms - nose->usable_ms) * model->frames;
    for (nose->phase += step; nose->phase >= model->per_ms;) {
        nose->phase -= model->per_ms;
        const eg_real back = (eg_real)nose->phase / (eg_real)step;
        for (size_t c = 0; c < width_of(model); c++)
            nose->frame[c] = readings[c] + back * (nose->last_frame[c] - readings[c]);
        take_frame(nose, time_ms - (nose->phase + model->frames / 2) / model->frames);
    }
}

/* It has no state if every reading can be turned into a level. */
static eg_condition flaw_of(const eg_model *model, const eg_real *readings) {
    eg_condition flaw = AS_THE_SMELL_SAYS;
    size_t failed = 0;
    for (size_t c = 0; c < width_of(model); c++) {
        const eg_channel *channel = &model->channels[c];
        const bool is_number = isfinite(readings[c]);
        if (is_number && (channel->linear_scale > 0 || readings[c] > -channel->offset)) continue;
        if (!failed++) flaw = (eg_condition){EG_FAULT, is_number ? EG_RAILED : EG_GAP, (int)c};
    }
    if (failed == width_of(model)) flaw.channel = EG_NO_CHANNEL;
    return flaw;
}

/* A lost frame or two is bridged. */
static void miss(eg_nose *nose, uint32_t time_ms, eg_condition flaw) {
    const bool is_reported = nose->announced.state == EG_FAULT && !nose->has_frames;
    if (is_reported || time_ms - nose->usable_ms <= nose->model->bridged_ms) return;
    nose->time_ms = time_ms;
    break_off(nose, flaw);
}

void eg_nose_add(eg_nose *nose, uint32_t time_ms, const eg_real *readings) {
    const eg_model *model = nose->model;
    const size_t bytes = width_of(model) * sizeof *readings;
    const bool is_off_pace = model->pace && nose->has_begun &&
                             !eg_scan_pace_add(&nose->pace, time_ms - nose->arrived_ms);
    if (!nose->has_begun) nose->usable_ms = time_ms;
    nose->has_begun = true;
    nose->arrived_ms = time_ms;
    if (is_off_pace) {
        nose->time_ms = time_ms;
        break_off(nose, SCAN_TIMING);
        return;
    }
    const eg_condition flaw = flaw_of(model, readings);
    if (flaw.state) {
        miss(nose, time_ms, flaw);
        return;
    }
    if (nose->has_frames && time_ms - nose->usable_ms > model->bridged_ms) break_off(nose, GAP);
    if (nose->has_frames && model->frames) {
        resample(nose, time_ms, readings);
    } else {
        nose->phase = 0;
        memcpy(nose->frame, readings, bytes);
        take_frame(nose, time_ms);
    }
    memcpy(nose->last_frame, readings, bytes);
    nose->usable_ms = time_ms;
}

void eg_nose_tick(eg_nose *nose, uint32_t now_ms) {
    const bool is_later = (int32_t)(now_ms - nose->usable_ms) > 0;
    if (nose->has_frames && is_later) miss(nose, now_ms, GAP);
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
    const bool is_settled = air->count && nose->announced.state != EG_FAULT &&
                            eg_settling_motion(&nose->settling) == EG_STEADY;
    const eg_reason refusal =
        clean ? eg_rezero_refusal(is_settled, nose->smell.reads_as_gas, force) : EG_NO_CLEAN_LABEL;
    for (size_t c = 0; !refusal && c < air->channels; c++)
        nose->shift[c] = clean[c] - air->levels[c];
    return answer_with(nose, refusal, false);
}

eg_reason eg_nose_undo_rezero(eg_nose *nose) {
    shift_as_the_model(nose);
    return answer_with(nose, nose->is_rezeroed ? EG_NO_REASON : EG_NONE_IN_FORCE, true);
}
