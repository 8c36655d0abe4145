#include "real.h"

enum {
    AROUND = 5, /* resampling spreads one wrong sample over two, which a median of five outvotes */
    WIDEST = AROUND / 2,
    RARITY = 50 /* with more than one in this many, they are the signal, as of a pulsed heater */
};

/* The sample itself, unless it is a spike. */
static eg_real mended(const eg_real *levels, size_t length, size_t stride, size_t t,
                      eg_real limit) {
    size_t first = t < WIDEST ? 0 : t - WIDEST;
    if (first + AROUND > length) first = length - AROUND;
    const eg_real level = levels[t * stride];
    eg_real around[AROUND];
    int far = 0;
    for (size_t i = 0; i < AROUND; i++) {
        around[i] = levels[(first + i) * stride];
        far += eg_abs(around[i] - level) > limit;
    }
    if (far <= WIDEST) return level; /* nearly always, which spares the median */
    /* Near either end the median lies to one side, so a mere slope also leads away from it. */
    const size_t centre = first + WIDEST, inner = t < centre ? AROUND - 2 : 0;
    const eg_real slope = eg_abs(around[inner + 1] - around[inner]);
    const eg_real allowed = limit + slope * (eg_real)(t < centre ? centre - t : t - centre);
    const eg_real median = eg_median(around, AROUND);
    return eg_abs(level - median) > allowed ? median : level;
}

void eg_mend_spikes(eg_real *levels, size_t length, size_t stride, eg_real limit) {
    if (length < AROUND) return;
    size_t spikes = 0;
    for (size_t t = 0; t < length; t++)
        spikes += mended(levels, length, stride, t, limit) != levels[t * stride];
    if (!spikes || spikes > WIDEST + length / RARITY) return;
    for (size_t t = 0; t < length; t++)
        levels[t * stride] = mended(levels, length, stride, t, limit);
}
