#include "real.h"

/* Timing may be off by one part in this many. A board's clock and its polling are off by far
 * less, and the next profile or duty cycle by more. */
enum { TOLERANCE = 4 };

static bool is_under(uint32_t ms, uint32_t trained_ms) {
    return ms < trained_ms - trained_ms / TOLERANCE;
}

bool eg_scan_pace_add(eg_scan_pace *pace, uint32_t interval_ms) {
    if (is_under(interval_ms, pace->shortest_ms))
        pace->others = pace->patience + 1;
    else if (!is_under(interval_ms, pace->least_ms) && !is_under(pace->most_ms, interval_ms))
        pace->others = 0;
    else if (pace->others <= pace->patience)
        pace->others++;
    return pace->others <= pace->patience;
}

bool eg_scan_has_profile(const uint32_t *steps_ms, const uint32_t *trained_ms, size_t count) {
    uint64_t whole = 0, off = 0;
    for (size_t i = 0; i < count; i++) {
        whole += trained_ms[i];
        off += steps_ms[i] > trained_ms[i] ? steps_ms[i] - trained_ms[i]
                                           : trained_ms[i] - steps_ms[i];
    }
    return off <= whole / TOLERANCE;
}

const eg_real *eg_cycle_add(eg_cycle *cycle, const eg_real *levels) {
    for (size_t c = 0; c < cycle->channels; c++) {
        cycle->lowest[c] = cycle->count ? eg_min(cycle->lowest[c], levels[c]) : levels[c];
        cycle->highest[c] = cycle->count ? eg_max(cycle->highest[c], levels[c]) : levels[c];
    }
    if (++cycle->count < cycle->span) return NULL;
    cycle->count = 0;
    eg_real *middle = cycle->lowest;
    for (size_t c = 0; c < cycle->channels; c++) middle[c] = (middle[c] + cycle->highest[c]) / 2;
    return middle;
}
