#include "real.h"

#define HOUR_MS 3600000UL

/* Of a weak response. A level this far above clean air is gas, even with no onset. */
static const eg_real GAS_SHARE = EG_REAL(1.0 / 2);
/* But a day's humidity alone can move a sensor by 20%, and nothing innocent doubles it. */
static const eg_real LEAST_LIMIT = EG_REAL(0.26236426446749106); /* log(1.3) */
static const eg_real MOST_LIMIT = EG_REAL(0.6931471805599453);   /* log(2) */
/* Of that limit. A slow rise ends well below where it began, so the state does not flicker. */
static const eg_real CLEARED_SHARE = EG_REAL(3.0 / 4);
/* A creep has stopped once its next stride has taken this many times as long as its last. */
enum { OVERDUE = 2 };

void eg_slow_rise_follow(eg_slow_rise *rise, eg_real level, uint32_t elapsed_ms) {
    rise->into_hour_ms += elapsed_ms;
    if (!rise->count || rise->into_hour_ms >= HOUR_MS) {
        eg_keep_newest(rise->lows, &rise->count, EG_HOURLY_LOWS - 1);
        rise->lows[rise->count++] = level;
        rise->into_hour_ms = 0;
    } else if (level < rise->lows[rise->count - 1]) {
        rise->lows[rise->count - 1] = level;
    }
}

bool eg_slow_rise_is_beyond(const eg_slow_rise *rise, eg_real level, eg_real weak_response) {
    eg_real limit = eg_min(eg_max(GAS_SHARE * weak_response, LEAST_LIMIT), MOST_LIMIT);
    if (rise->has_crept) limit *= CLEARED_SHARE;
    for (size_t hour = 0; hour < rise->count; hour++)
        if (level >= rise->lows[hour] + limit) return true;
    return false;
}

bool eg_slow_rise_creeps_to(eg_slow_rise *rise, eg_real level, eg_real weak_response) {
    rise->has_crept = eg_slow_rise_is_beyond(rise, level, weak_response);
    return rise->has_crept;
}

void eg_slow_rise_skip(eg_slow_rise *rise, uint32_t hours) {
    const uint32_t day = EG_HOURLY_LOWS - 1;
    if (!rise->has_crept) eg_keep_newest(rise->lows, &rise->count, hours < day ? day - hours : 0);
}

eg_real eg_rise(const eg_real *levels, const eg_real *origin, const int8_t *directions,
               size_t channels, eg_real *scratch) {
    size_t count = 0;
    for (size_t c = 0; c < channels; c++)
        if (directions[c]) scratch[count++] = directions[c] * (levels[c] - origin[c]);
    return count ? eg_median(scratch, count) : 0;
}

/* It goes by the creep's own pace, so it serves for one of minutes and for one of days. */
bool eg_creep_add(eg_creep *creep, eg_real rise, bool is_sudden) {
    if (creep->since < UINT32_MAX) creep->since++;
    if (eg_abs(rise - creep->mark) >= creep->stride) {
        const int direction = rise > creep->mark ? 1 : -1;
        creep->took = direction == creep->direction ? creep->since : 0;
        creep->direction = direction;
        creep->mark = rise;
        creep->since = 0;
    }
    if (is_sudden) creep->took = 0, creep->direction = 0;
    return creep->since / OVERDUE < creep->took;
}
