/* The bytes are a checksum, five small counts, and then numbers as this processor holds them. */
#include "nose.h"
#include "real.h"

enum { IS_REZEROED = 4, HAS_CREPT, LOW_COUNT, ANOMALY_COUNT, ALARM, NUMBERS };
enum { OF_AN_ALARM = 2 };

size_t eg_saved_bytes(const eg_model *model, size_t real_bytes) {
    const size_t count =
        2 * model->smell.judge.channels + OF_AN_ALARM + EG_HOURLY_LOWS + EG_RECENT_VERDICTS;
    return NUMBERS + count * real_bytes;
}

/* FNV-1a, begun from the model's id. */
static uint32_t checksum(const eg_model *model, const uint8_t *bytes) {
    uint32_t hash = model->id;
    for (size_t i = IS_REZEROED; i < eg_saved_bytes(model, sizeof(eg_real)); i++)
        hash = (hash ^ bytes[i]) * UINT32_C(16777619);
    return hash;
}

static uint8_t *put(uint8_t *bytes, const eg_real *numbers, size_t count) {
    return (uint8_t *)memcpy(bytes, numbers, count * sizeof *numbers) + count * sizeof *numbers;
}

static const uint8_t *take(const uint8_t *bytes, eg_real *numbers, size_t count) {
    memcpy(numbers, bytes, count * sizeof *numbers);
    return bytes + count * sizeof *numbers;
}

void eg_nose_save(const eg_nose *nose, uint8_t *bytes) {
    const eg_slow_rise *last_day = &nose->smell.slow_rise;
    const eg_watch *watch = &nose->smell.watch;
    const eg_drift *drift = &nose->drift;
    const size_t recent = drift->count < EG_RECENT_VERDICTS ? drift->count : EG_RECENT_VERDICTS;
    memset(bytes, 0, eg_saved_bytes(nose->model, sizeof(eg_real)));
    bytes[IS_REZEROED] = nose->is_rezeroed;
    bytes[HAS_CREPT] = last_day->has_crept;
    bytes[LOW_COUNT] = (uint8_t)last_day->count;
    bytes[ANOMALY_COUNT] = (uint8_t)recent;
    bytes[ALARM] = (uint8_t)watch->alarm;
    uint8_t *next = put(bytes + NUMBERS, nose->shift, nose->framer.health.count);
    next = put(next, nose->smell.origin, nose->framer.health.count);
    next = put(put(next, &watch->reference, 1), &watch->peak, 1);
    next = put(next, last_day->lows, EG_HOURLY_LOWS);
    put(next, drift->anomalies + drift->count - recent, recent);
    const uint32_t sum = checksum(nose->model, bytes);
    memcpy(bytes, &sum, sizeof sum);
}

bool eg_nose_load(eg_nose *nose, const uint8_t *bytes, uint32_t hours_away) {
    eg_slow_rise *last_day = &nose->smell.slow_rise;
    eg_watch *watch = &nose->smell.watch;
    eg_real anomalies[EG_RECENT_VERDICTS];
    const uint32_t sum = checksum(nose->model, bytes);
    if (memcmp(bytes, &sum, sizeof sum)) return false;
    if (bytes[LOW_COUNT] > EG_HOURLY_LOWS || bytes[ANOMALY_COUNT] > EG_RECENT_VERDICTS)
        return false;
    nose->is_rezeroed = bytes[IS_REZEROED];
    last_day->has_crept = bytes[HAS_CREPT];
    last_day->count = bytes[LOW_COUNT];
    const uint8_t *next = take(bytes + NUMBERS, nose->shift, nose->framer.health.count);
    next = take(next, nose->smell.origin, nose->framer.health.count);
    next = take(take(next, &watch->reference, 1), &watch->peak, 1);
    watch->alarm = (eg_reason)bytes[ALARM];
    eg_watch_interrupt(watch);
    next = take(next, last_day->lows, EG_HOURLY_LOWS);
    take(next, anomalies, EG_RECENT_VERDICTS);
    eg_slow_rise_skip(last_day, hours_away);
    eg_drift_begin(&nose->drift, nose->drift.rules, anomalies, bytes[ANOMALY_COUNT]);
    return true;
}
