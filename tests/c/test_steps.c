/* Runs each step with arrays of exactly the stated sizes, so that a sanitiser sees any overrun. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "real.h"

#define CHECK(condition)                                                                          \
    do {                                                                                          \
        if (!(condition)) printf("line %d: %s\n", __LINE__, #condition), exit(1);                 \
    } while (0)

static double *doubles(size_t count) { return calloc(count, sizeof(double)); }

static int by_value(const void *a, const void *b) {
    const double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

static void check_median(size_t count) {
    double *values = doubles(count), *sorted = doubles(count);
    for (size_t i = 0; i < count; i++) sorted[i] = values[i] = rand() % 9; /* with many ties */
    qsort(sorted, count, sizeof *sorted, by_value);
    CHECK(eg_median(values, count) == (sorted[(count - 1) / 2] + sorted[count / 2]) / 2);
    free(values), free(sorted);
}

static void check_spikes(size_t length) {
    double *levels = doubles(2 * length);
    for (size_t wrong = 0; wrong < length; wrong++) {
        for (size_t t = 0; t < length; t++) levels[2 * t] = (double)t, levels[2 * t + 1] = 0;
        levels[2 * wrong + 1] = wrong % 2 ? 3 : -3;
        eg_mend_spikes(levels, length, 2, 0.1), eg_mend_spikes(levels + 1, length, 2, 0.1);
        for (size_t t = 0; t < length; t++) CHECK(levels[2 * t] == (double)t && !levels[2 * t + 1]);
    }
    free(levels);
}

static void check_a_pulsed_heater_is_no_spike(void) {
    double levels[100];
    for (int t = 0; t < 100; t++) levels[t] = t % 10 == 5;
    eg_mend_spikes(levels, 100, 1, 0.1);
    CHECK(levels[5] == 1 && levels[95] == 1);
}

static void check_settling(size_t minute) {
    const size_t capacity = minute + 1;
    double *frames = doubles(2 * capacity), *scratch = doubles(capacity / 10 + 1);
    eg_settling settling = {2, minute, capacity, 0.05, frames, scratch, 0, 0, false};
    const double air[] = {0, 0}, gas[] = {1, -1};
    for (size_t t = 0; t < 2 * minute; t++) eg_settling_add(&settling, air);
    CHECK(eg_settling_end_window(&settling) == EG_STEADY && settling.is_warm);
    for (size_t t = 0; t < (minute < 10 ? 1 : capacity / 10); t++) eg_settling_add(&settling, gas);
    CHECK(eg_settling_motion(&settling) == EG_MOVING);
    for (size_t t = 0; t < minute / 2; t++) eg_settling_add(&settling, gas);
    CHECK(eg_settling_motion(&settling) == EG_ARRIVED);
    free(frames), free(scratch);
}

static void check_slow_rise(void) {
    eg_slow_rise rise = {{0}, 0, 0, false};
    for (int hour = 0; hour < 60; hour++) eg_slow_rise_follow(&rise, hour == 30 ? -1 : 0, 3600000);
    CHECK(!eg_slow_rise_creeps_to(&rise, 0.6, 10)); /* that low is more than a day ago */
    CHECK(eg_slow_rise_creeps_to(&rise, 0.7, 10) && eg_slow_rise_creeps_to(&rise, 0.6, 10));
    eg_slow_rise_skip(&rise, 1000);
    CHECK(rise.count == EG_HOURLY_LOWS && !eg_slow_rise_creeps_to(&rise, 0.5, 10));
    eg_slow_rise_skip(&rise, 1000);
    CHECK(rise.count == 0);
}

static void check_belief(int labels) {
    const size_t count = (size_t)labels;
    double *belief = doubles(count), *first = doubles(count), *second = doubles(count);
    first[0] = second[1] = 1;
    for (int n = 0; n < 100; n++) CHECK(eg_believe(belief, labels, first, n > 0) == 0);
    CHECK(eg_believe(belief, labels, second, true) == 0); /* one odd window changes nothing */
    CHECK(eg_believe(belief, labels, second, true) == 1);
    CHECK(eg_believe(belief, labels, first, false) == 0); /* a new stay has no past */
    first[0] = NAN;
    eg_believe(belief, labels, first, true);
    CHECK(isfinite(belief[0]));
    free(belief), free(first), free(second);
}

static void check_candidates(void) {
    enum { LABELS = 7 };
    const double unsure[LABELS] = {0.14, 0.15, 0.13, 0.16, 0.14, 0.14, 0.14};
    const double belief[LABELS] = {0, 0.1, 0.9};
    eg_judge judge = {.labels = LABELS, .least_candidate = 0.145};
    eg_judgement own = {.probabilities = unsure};
    eg_candidates list;
    eg_list_candidates(&judge, &own, EG_NO_LABEL, belief, &list);
    CHECK(list.count == 3 && list.labels[0] == 2 && list.labels[1] == 1 && list.labels[2] == 3);
    judge.least_candidate = 0;
    eg_list_candidates(&judge, &own, EG_NO_LABEL, unsure, &list);
    CHECK(list.count == EG_MOST_CANDIDATES);
    own.novelty = NAN;
    eg_list_candidates(&judge, &own, EG_NO_LABEL, unsure, &list);
    CHECK(list.count == 0);
}

int main(void) {
    for (size_t count = 1; count < 200; count++) check_median(count);
    for (size_t length = 5; length < 12; length++) check_spikes(length);
    for (size_t minute = 2; minute < 130; minute++) check_settling(minute);
    check_a_pulsed_heater_is_no_spike();
    check_slow_rise();
    for (int labels = 2; labels <= 100; labels++) check_belief(labels);
    check_candidates();
    puts("passed");
    return 0;
}
