#include "real.h"

/* Of the last minute. Their medians are compared, so that a spike is no move. */
enum { PARTS = 10 };
/* Of the last minute's pace. Below it a level has arrived, so a step need not wait a minute. */
static const eg_real STILL_MOVING = EG_REAL(1.0 / 5);

void eg_settling_add(eg_settling *settling, const eg_real *levels) {
    const size_t channels = settling->channels;
    memcpy(settling->frames + settling->next * channels, levels, channels * sizeof *levels);
    settling->next = (settling->next + 1) % settling->capacity;
    if (settling->count < settling->capacity) settling->count++;
}

eg_real *eg_settling_series(const eg_settling *settling, size_t channel, size_t ago,
                            size_t length) {
    for (size_t i = 0; i < length; i++) {
        const size_t frame = (settling->next + settling->capacity - ago + i) % settling->capacity;
        settling->scratch[i] = settling->frames[frame * settling->channels + channel];
    }
    return settling->scratch;
}

static eg_real median_of(const eg_settling *settling, size_t channel, size_t ago, size_t length) {
    return eg_median(eg_settling_series(settling, channel, ago, length), length);
}

eg_motion eg_settling_motion(const eg_settling *settling) {
    const size_t count = settling->count, part = count < PARTS ? 1 : count / PARTS;
    if (count < 2) return EG_MOVING;
    eg_real moved = 0, squared_pace = 0, latest_along_pace = 0;
    for (size_t channel = 0; channel < settling->channels; channel++) {
        const eg_real last = median_of(settling, channel, part, part);
        const eg_real move = last - median_of(settling, channel, count, part);
        const eg_real latest_move = last - median_of(settling, channel, 2 * part, part);
        const eg_real pace = move / (eg_real)(count - part);
        moved += eg_abs(move) / (eg_real)settling->channels;
        squared_pace += pace * pace;
        latest_along_pace += pace * latest_move / (eg_real)part;
    }
    /* Until a minute has passed, it goes by what there is. */
    const eg_real minutes = eg_max((eg_real)count / (eg_real)(settling->minute + 1), 1);
    if (moved <= settling->limit * minutes) return EG_STEADY;
    return eg_abs(latest_along_pace) > STILL_MOVING * squared_pace ? EG_MOVING : EG_ARRIVED;
}

eg_motion eg_settling_end_window(eg_settling *settling) {
    const eg_motion motion = eg_settling_motion(settling);
    if (motion == EG_STEADY && settling->count > settling->minute) settling->is_warm = true;
    return motion;
}
