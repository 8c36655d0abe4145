#include "real.h"

/* Of the ADCs that boards have. */
static const uint16_t FULL_SCALES[] = {255, 1023, 4095, 8191, 16383, 32767, 65535};
enum {
    SCALE_COUNT = sizeof FULL_SCALES / sizeof *FULL_SCALES,
    RAIL_NOISE = 2, /* counts: a saturated ADC of ten bits or more still flickers by this much */
    SOONER = 4      /* beyond training towards gas, a still reading is a fault this much sooner */
};

bool eg_is_full_scale(eg_real reading) {
    for (size_t i = 0; i < SCALE_COUNT; i++)
        if (reading == FULL_SCALES[i]) return true;
    return false;
}

static eg_real without_rail_noise(const eg_channel *channel, eg_real reading) {
    for (size_t i = 1; i < SCALE_COUNT; i++) {
        if (channel->full_scale > 0 && channel->full_scale != FULL_SCALES[i]) continue;
        const eg_real below = FULL_SCALES[i] - reading;
        if (below >= EG_REAL(-0.5) && below <= EG_REAL(RAIL_NOISE + 0.5)) return FULL_SCALES[i];
    }
    return reading;
}

static bool is_at_a_rail(const eg_channel *channel, eg_real reading, uint32_t repeats) {
    const bool is_in_range = reading >= channel->lowest && reading <= channel->highest;
    if (channel->may_be_pinned || is_in_range) return false;
    if (reading == 0 && channel->offset == 0) return true;
    if (channel->full_scale > 0 ? reading == channel->full_scale : eg_is_full_scale(reading))
        return true;
    /* In volts or ohms the rail is not known, but it lies beyond anything seen in training. */
    const bool is_towards_gas = (reading > channel->highest) == (channel->direction > 0);
    return is_towards_gas && repeats >= channel->stuck_samples / SOONER;
}

static eg_reason channel_fault(eg_health *health, size_t c, eg_real reading) {
    const eg_channel *channel = &health->channels[c];
    uint32_t *repeats = &health->repeats[c];
    if (reading > channel->highest && !channel->may_be_pinned)
        reading = without_rail_noise(channel, reading);
    if (reading != health->readings[c]) *repeats = 0;
    health->readings[c] = reading;
    if (*repeats < UINT32_MAX) ++*repeats;
    if (*repeats < channel->railed_samples) return EG_NO_REASON;
    if (is_at_a_rail(channel, reading, *repeats)) return EG_RAILED;
    return *repeats >= channel->stuck_samples ? EG_STUCK : EG_NO_REASON;
}

/* Steps at different temperatures never read alike, unless they sit at an end of the range.
 * There are two ends, so among four steps or more, two different readings are no better. */
static bool is_pinned(const eg_real *scan, size_t count) {
    if (count < 2) return false;
    eg_real other_end = scan[0];
    for (size_t i = 1; i < count; i++) {
        if (scan[i] == scan[0] || scan[i] == other_end) continue;
        if (other_end != scan[0] || count < 4) return false;
        other_end = scan[i];
    }
    return true;
}

/* That of the first channel which has one. A cool heater step may be pinned for hours, so a scan is
 * stuck only when all of its steps are still, for as long as the liveliest of them is allowed. */
static eg_fault frame_fault(eg_health *health, const eg_real *frame) {
    eg_fault fault = {EG_NO_REASON, EG_NO_CHANNEL};
    bool is_scan = true;
    uint32_t fewest_repeats = UINT32_MAX, soonest_stuck = UINT32_MAX;
    for (size_t c = 0; c < health->count; c++) {
        const eg_channel *channel = &health->channels[c];
        const eg_reason reason = channel_fault(health, c, frame[c]);
        if (reason && !fault.reason) fault = (eg_fault){(int)reason, (int)c};
        is_scan &= channel->may_be_pinned;
        if (health->repeats[c] < fewest_repeats) fewest_repeats = health->repeats[c];
        if (channel->stuck_samples < soonest_stuck) soonest_stuck = channel->stuck_samples;
    }
    if (is_scan) fault.reason = fewest_repeats >= soonest_stuck ? EG_STUCK : EG_NO_REASON;
    if (is_scan && is_pinned(frame, health->count)) fault.reason = EG_RAILED;
    if (is_scan || health->count == 1) fault.channel = EG_NO_CHANNEL;
    return fault;
}

void eg_health_add(eg_health *health, const eg_real *frames, size_t length, eg_fault *faults) {
    for (size_t t = 0; t < length; t++) faults[t] = frame_fault(health, frames + t * health->count);
}

/* A fault that has come back before the sensor settled holds until it does settle. */
bool eg_flicker_admits(eg_flicker *flicker, bool is_sensor_fault, bool is_warming_up) {
    const bool has_come_back = flicker->faults > 1;
    if (flicker->is_in_fault && (is_sensor_fault || (is_warming_up && has_come_back))) return false;
    if (is_sensor_fault)
        flicker->faults++;
    else if (!is_warming_up)
        flicker->faults = 0;
    flicker->is_in_fault = is_sensor_fault;
    return true;
}
