#include "real.h"

/* The reference is a moving mean, whose readings are this old on average. */
static const eg_real MEAN_AGE_MS = 15 * 60000L;
/* A sudden alarm stands for so long before it is also held against usual air. */
static const uint32_t YOUNG_MS = 30 * 60000L;
/* Of its limit. An alarm ends well below where it began, so the state does not flicker. */
static const eg_real CLEARED_SHARE = EG_REAL(0.6);

eg_real eg_watched_level(const eg_real *levels, size_t channels) {
    eg_real total = 0;
    for (size_t c = 0; c < channels; c++) total -= levels[c];
    return total / (eg_real)channels;
}

static eg_real towards_gas(const eg_watch_limits *limits, eg_real move) {
    return limits->either_way ? eg_abs(move) : move;
}

/* A model that has since learned so high a peak as usual ends the alarm. */
static bool alarm_goes_on(eg_watch *watch, eg_real shown, eg_real limit) {
    watch->peak = eg_max(watch->peak, shown);
    return watch->peak > limit && shown > CLEARED_SHARE * limit;
}

void eg_watch_add(eg_watch *watch, const eg_watch_limits *limits, eg_real level, eg_real shift,
                  uint32_t elapsed_ms) {
    const eg_real usual = limits->usual - shift, distance = towards_gas(limits, level - usual);
    watch->is_beyond_training = distance > limits->met;
    if (watch->alarm == EG_SLOW_RISE) {
        if (alarm_goes_on(watch, distance, limits->furthest)) return;
        watch->alarm = EG_NO_REASON;
        watch->has_reference = false;
    }
    if (!watch->has_reference) watch->reference = level;
    watch->has_reference = true;
    watch->rise = towards_gas(limits, level - watch->reference);
    if (watch->alarm) {
        /* The air before it may never come back, as when it began at the end of an airing. */
        const bool is_young = watch->age_ms < YOUNG_MS;
        const eg_real shown = is_young || watch->rise < distance ? watch->rise : distance;
        if (is_young) watch->age_ms += elapsed_ms;
        if (alarm_goes_on(watch, shown, limits->sudden)) return;
        if (shown < watch->rise) {
            watch->reference = level;
            watch->rise = 0;
        }
    }

    /* A smell that was there from the start may leave suddenly, and that is no alarm. */
    const eg_real earlier = towards_gas(limits, watch->reference - usual);
    const bool is_clearing = earlier > limits->met && distance < earlier;
    if (watch->rise > limits->sudden && !is_clearing) {
        watch->alarm = EG_UNUSUAL;
        watch->peak = watch->rise;
        watch->age_ms = 0;
    } else if (distance > limits->furthest) {
        watch->alarm = EG_SLOW_RISE;
        watch->peak = distance;
    } else {
        const eg_real share = is_clearing ? 1 : 1 - eg_exp(-(eg_real)elapsed_ms / MEAN_AGE_MS);
        watch->alarm = EG_NO_REASON;
        watch->reference += share * (level - watch->reference);
    }
}

void eg_watch_interrupt(eg_watch *watch) { watch->has_reference = watch->alarm != EG_NO_REASON; }
