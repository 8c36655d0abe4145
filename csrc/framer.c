#include "real.h"

static const eg_condition WARMING_UP = {EG_WARMING_UP, EG_SETTLING, EG_NO_CHANNEL};
static const eg_condition AS_THE_SMELL_SAYS = {EG_NO_STATE, EG_NO_REASON, EG_NO_CHANNEL};

/* Of a period. A reading this near to the even rate's grid is on it, whatever the clock's digits. */
static const eg_real ON_THE_GRID = EG_REAL(0.0005);
/* A longer interval would not fit the count of milliseconds that a scan's pace is checked with. */
static const eg_real LONGEST_MS = EG_REAL(2e9);

static size_t width_of(const eg_framer *framer) { return framer->settling.channels; }

static size_t scratch_of(const eg_framer_settings *settings) {
    const size_t for_settling = settings->settling.capacity / 10 + 1;
    return settings->window > for_settling ? settings->window : for_settling;
}

size_t eg_framer_memory(const eg_framer_settings *settings) {
    enum { OWN_ARRAYS = 3 };
    const size_t rows = settings->settling.capacity + OWN_ARRAYS;
    return rows * settings->settling.channels + scratch_of(settings);
}

void eg_framer_begin(eg_framer *framer, const eg_framer_settings *settings, eg_real *memory,
                     uint32_t *repeats, eg_framer_listener listener, void *context) {
    const size_t width = settings->settling.channels;
    memset(framer, 0, sizeof *framer);
    memset(memory, 0, eg_framer_memory(settings) * sizeof *memory);
    memset(repeats, 0, width * sizeof *repeats);
    framer->settings = settings;
    framer->listener = listener;
    framer->context = context;
    framer->announced.channel = EG_NO_CHANNEL;
    framer->health = (eg_health){width, settings->channels, eg_borrow(&memory, width), repeats};
    framer->settling = settings->settling;
    framer->settling.frames = eg_borrow(&memory, settings->settling.capacity * width);
    framer->settling.scratch = eg_borrow(&memory, scratch_of(settings));
    framer->last_readings = eg_borrow(&memory, width);
    framer->frame = memory;
}

/* ---- Warm-up and faults ---- */

static bool is_sensor_fault(eg_reason reason) {
    return reason == EG_GAP || reason == EG_RAILED || reason == EG_STUCK;
}

static void announce(eg_framer *framer, eg_condition condition) {
    const eg_condition was = framer->announced;
    const eg_reason reason = condition.reason;
    if (reason == was.reason && condition.channel == was.channel) return;
    if (!eg_flicker_admits(&framer->flicker, is_sensor_fault(reason), reason == EG_SETTLING)) return;
    framer->announced = condition;
    if (condition.state) framer->listener(framer->context, NULL);
}

/* The open window is dropped. */
static void fail(eg_framer *framer, eg_reason reason, int channel) {
    framer->filled = framer->windows = 0;
    framer->is_warm = false;
    announce(framer, (eg_condition){reason == EG_SETTLING ? EG_WARMING_UP : EG_FAULT, reason, channel});
}

/* No window spans a break, and the sensor settles anew. */
static void break_off(eg_framer *framer, eg_reason reason, int channel) {
    framer->has_frames = framer->settling.is_warm = false;
    framer->settling.count = 0;
    fail(framer, reason, channel);
}

void eg_framer_interrupt(eg_framer *framer, eg_reason reason) {
    framer->has_begun = false;
    break_off(framer, reason, EG_NO_CHANNEL);
}

void eg_framer_start_over(eg_framer *framer) {
    if (framer->has_frames && framer->announced.state != EG_FAULT)
        break_off(framer, EG_SETTLING, EG_NO_CHANNEL);
}

/* `ahead_ms` counts from the latest readings. A lost frame or two is bridged. */
static void miss(eg_framer *framer, eg_real ahead_ms, eg_reason reason, int channel) {
    const bool is_reported = is_sensor_fault(framer->announced.reason) && !framer->has_frames;
    if (is_reported || framer->waited_ms + ahead_ms <= framer->settings->bridged_ms) return;
    framer->ago_ms = -ahead_ms;
    break_off(framer, reason, channel);
}

void eg_framer_wait(eg_framer *framer, eg_real silence_ms) {
    if (framer->has_frames) miss(framer, silence_ms, EG_GAP, EG_NO_CHANNEL);
}

/* Whether every reading can be turned into a level. */
static bool is_usable(eg_framer *framer, const eg_real *readings) {
    eg_fault flaw = {EG_NO_REASON, EG_NO_CHANNEL};
    size_t failed = 0;
    for (size_t c = 0; c < width_of(framer); c++) {
        const eg_channel *channel = &framer->health.channels[c];
        const bool is_number = isfinite(readings[c]);
        if (is_number && (channel->linear_scale > 0 || readings[c] > -channel->offset)) continue;
        if (!failed++) flaw = (eg_fault){is_number ? EG_RAILED : EG_GAP, (int)c};
    }
    if (failed == width_of(framer)) flaw.channel = EG_NO_CHANNEL;
    if (failed) miss(framer, 0, (eg_reason)flaw.reason, flaw.channel);
    return !failed;
}

/* What is wrong with the pace of the readings, if anything. */
static eg_reason fault_of_pace(eg_framer *framer, eg_real elapsed_ms) {
    const eg_framer_settings *settings = framer->settings;
    if (settings->pace) {
        const uint32_t interval_ms = (uint32_t)(eg_min(elapsed_ms, LONGEST_MS) + EG_REAL(0.5));
        return eg_scan_pace_add(&framer->pace, interval_ms) ? EG_NO_REASON : EG_SCAN_TIMING;
    }
    if (elapsed_ms > settings->slowest_ms)
        framer->late += framer->late < EG_RATE_FRAMES;
    else if (framer->late)
        framer->late--;
    const bool was_too_slow = framer->announced.reason == EG_TOO_SLOW;
    return framer->late >= (was_too_slow ? 1 : EG_RATE_FRAMES) ? EG_TOO_SLOW : EG_NO_REASON;
}

/* ---- From frames to windows ---- */

static eg_real level_of(const eg_channel *channel, eg_real reading) {
    const bool is_linear = channel->linear_scale > 0;
    return (eg_real)channel->direction *
           (is_linear ? reading / channel->linear_scale : eg_log(reading + channel->offset));
}

/* Takes `framer->frame`, which is at the model's rate. */
static void take_frame(eg_framer *framer, eg_real ago_ms) {
    eg_fault fault;
    framer->ago_ms = ago_ms;
    framer->has_frames = true;
    eg_health_add(&framer->health, framer->frame, 1, &fault);
    if (fault.reason) {
        fail(framer, (eg_reason)fault.reason, fault.channel);
        return;
    }
    for (size_t c = 0; c < width_of(framer); c++)
        framer->frame[c] = level_of(&framer->health.channels[c], framer->frame[c]);
    eg_settling_add(&framer->settling, framer->frame);

    eg_window window = {NULL, NULL, false, EG_MOVING, false, framer->windows};
    const bool is_whole = ++framer->filled == framer->settings->window;
    if (is_whole) {
        window.motion = eg_settling_end_window(&framer->settling);
        framer->is_warm |= window.is_warm = window.motion == EG_STEADY || framer->settling.is_warm;
        framer->filled = 0;
        framer->windows++;
    }
    announce(framer, framer->is_warm ? AS_THE_SMELL_SAYS : WARMING_UP);
    if (is_whole) framer->listener(framer->context, &window);
}

/* Takes the frames of an even rate that lie between the last usable readings and these. */
static void resample(eg_framer *framer, const eg_real *readings) {
    const eg_real period_ms = framer->settings->period_ms, near_ms = ON_THE_GRID * period_ms;
    for (framer->phase_ms += framer->waited_ms; framer->phase_ms >= period_ms - near_ms;) {
        framer->phase_ms -= period_ms;
        const eg_real back = framer->phase_ms > near_ms ? framer->phase_ms / framer->waited_ms : 0;
        for (size_t c = 0; c < width_of(framer); c++)
            framer->frame[c] = readings[c] + back * (framer->last_readings[c] - readings[c]);
        take_frame(framer, framer->phase_ms);
    }
}

void eg_framer_add(eg_framer *framer, eg_real elapsed_ms, const eg_real *readings) {
    const eg_framer_settings *settings = framer->settings;
    const size_t bytes = width_of(framer) * sizeof *readings;
    framer->ago_ms += elapsed_ms;
    framer->waited_ms += elapsed_ms;
    if (elapsed_ms < 0 && framer->has_begun) eg_framer_interrupt(framer, EG_RESTART);
    if (!framer->has_begun) {
        if (settings->pace) framer->pace = *settings->pace;
        framer->waited_ms = 0;
        framer->late = 0;
    }
    const eg_reason off_pace = framer->has_begun ? fault_of_pace(framer, elapsed_ms) : EG_NO_REASON;
    framer->has_begun = true;
    if (off_pace) {
        framer->ago_ms = 0;
        break_off(framer, off_pace, EG_NO_CHANNEL);
        return;
    }
    if (!is_usable(framer, readings)) return;
    if (framer->has_frames && framer->waited_ms > settings->bridged_ms)
        break_off(framer, EG_GAP, EG_NO_CHANNEL);
    if (!framer->has_frames || settings->period_ms <= 0) {
        framer->phase_ms = 0;
        memcpy(framer->frame, readings, bytes);
        take_frame(framer, 0);
    } else if (framer->waited_ms > 0) {
        resample(framer, readings);
    } else {
        return; /* of readings that share a time, the first stands for it */
    }
    memcpy(framer->last_readings, readings, bytes);
    framer->waited_ms = 0;
}

eg_real *eg_framer_series(const eg_framer *framer, size_t channel) {
    const size_t length = framer->settings->window;
    eg_real *series = eg_settling_series(&framer->settling, channel, length, length);
    eg_mend_spikes(series, length, 1, framer->settings->spike_limit);
    return series;
}

bool eg_framer_is_settled(const eg_framer *framer) {
    return framer->announced.state != EG_FAULT &&
           eg_settling_motion(&framer->settling) == EG_STEADY;
}

/* ---- The same for many frames or channels, where each call is costly ---- */

void eg_framer_add_all(eg_framer *framer, const eg_real *elapsed_ms, const eg_real *readings,
                       size_t count, size_t *done) {
    for (*done = 0; *done < count; ++*done)
        eg_framer_add(framer, elapsed_ms[*done], readings + *done * width_of(framer));
}

void eg_framer_copy(const eg_framer *framer, eg_real *levels) {
    for (size_t c = 0; c < width_of(framer); c++) {
        const eg_real *series = eg_framer_series(framer, c);
        for (size_t t = 0; t < framer->settings->window; t++)
            levels[t * width_of(framer) + c] = series[t];
    }
}
