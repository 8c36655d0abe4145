#include <math.h>

#include "steps.h"

/* In level. A coarse ADC may not move at all, and less than this says nothing of the smell. */
static const double LEAST_MOVEMENT = 0.001;

/* Welford's update, which keeps a small spread beside a large mean. */
void eg_moments_add(eg_moments *moments, double level) {
    const double from_old_mean = level - moments->mean;
    if (moments->count) moments->steps += fabs(level - moments->last);
    moments->last = level;
    moments->count++;
    moments->mean += from_old_mean / moments->count;
    moments->squares += from_old_mean * (level - moments->mean);
}

void eg_moments_read(const eg_moments *moments, double *features) {
    const bool has_steps = moments->count > 1;
    const double deviation = has_steps ? sqrt(moments->squares / moments->count) : 0;
    const double step = has_steps ? moments->steps / (moments->count - 1) : 0;
    features[0] = moments->mean;
    features[1] = log(deviation + LEAST_MOVEMENT);
    features[2] = log(step + LEAST_MOVEMENT);
}

void eg_moments_of(const double *series, size_t count, size_t length, double *features) {
    for (size_t n = 0; n < count; n++) {
        eg_moments moments = {0, 0, 0, 0, 0};
        for (size_t t = 0; t < length; t++) eg_moments_add(&moments, series[n * length + t]);
        eg_moments_read(&moments, features + n * EG_MOMENT_COUNT);
    }
}
