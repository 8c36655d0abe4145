#include "real.h"

/* In level. A coarse ADC may not move at all, and less than this says nothing of the smell. */
static const eg_real LEAST_MOVEMENT = EG_REAL(0.001);

/* Welford's update, which keeps a small spread beside a large mean. */
void eg_moments_add(eg_moments *moments, eg_real level) {
    const eg_real from_old_mean = level - moments->mean;
    if (moments->count) moments->steps += eg_abs(level - moments->last);
    moments->last = level;
    moments->count++;
    moments->mean += from_old_mean / (eg_real)moments->count;
    moments->squares += from_old_mean * (level - moments->mean);
}

void eg_moments_read(const eg_moments *moments, eg_real *features) {
    const bool has_steps = moments->count > 1;
    const eg_real deviation = has_steps ? eg_sqrt(moments->squares / (eg_real)moments->count) : 0;
    const eg_real step = has_steps ? moments->steps / (eg_real)(moments->count - 1) : 0;
    features[0] = moments->mean;
    features[1] = eg_log(deviation + LEAST_MOVEMENT);
    features[2] = eg_log(step + LEAST_MOVEMENT);
}

void eg_moments_of(const eg_real *series, size_t count, size_t length, eg_real *features) {
    for (size_t n = 0; n < count; n++) {
        eg_moments moments = {0, 0, 0, 0, 0};
        for (size_t t = 0; t < length; t++) eg_moments_add(&moments, series[n * length + t]);
        eg_moments_read(&moments, features + n * EG_MOMENT_COUNT);
    }
}
