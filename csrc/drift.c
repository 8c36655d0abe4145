#include "real.h"

/* Beyond the threshold, further means nothing. */
static const eg_real MOST_ANOMALY = EG_REAL(1.5);

static size_t first_of_latest(const eg_drift *drift, size_t count) {
    return drift->count > count ? drift->count - count : 0;
}

static size_t unfamiliar_among(const eg_drift *drift, size_t count) {
    size_t unfamiliar = 0;
    for (size_t i = first_of_latest(drift, count); i < drift->count; i++)
        unfamiliar += drift->anomalies[i] > 1;
    return unfamiliar;
}

eg_real eg_drift_of(const eg_rules *rules, eg_real *anomalies, size_t count) {
    return eg_max(eg_min(eg_median(anomalies, count), MOST_ANOMALY), 0) / rules->due_anomaly;
}

/* Unfamiliar windows may be strangers. They are drift if they persist, or clean air has moved. */
static eg_real over_latest(const eg_drift *drift, size_t count, bool has_moved) {
    const eg_rules *rules = drift->rules;
    const eg_real persistent = rules->persistent * (eg_real)count / EG_RECENT_VERDICTS;
    const bool counts_all = has_moved || (eg_real)unfamiliar_among(drift, count) >= persistent;
    eg_real counted[EG_RECENT_WINDOWS];
    size_t n = 0;
    for (size_t i = first_of_latest(drift, count); i < drift->count; i++)
        if (counts_all || drift->anomalies[i] <= 1) counted[n++] = drift->anomalies[i];
    if (n < EG_FEWEST_VERDICTS) return 0;
    /* The median of more windows wanders less, so a smaller shift of it is as sure a sign. */
    const eg_real sureness = eg_sqrt(eg_max((eg_real)n / EG_RECENT_VERDICTS, 1));
    return eg_min(eg_drift_of(rules, counted, n) * sureness, MOST_ANOMALY / rules->due_anomaly);
}

static void remember(eg_drift *drift, eg_real anomaly) {
    if (isnan(anomaly)) return;
    eg_keep_newest(drift->anomalies, &drift->count, EG_RECENT_WINDOWS - 1);
    drift->anomalies[drift->count++] = eg_min(anomaly, MOST_ANOMALY);
}

/* Each unfamiliar window may be a stranger or may be drift, so it shows until that is known. */
static bool show(eg_drift *drift, eg_real known) {
    const eg_real unfamiliar = (eg_real)unfamiliar_among(drift, EG_RECENT_VERDICTS);
    drift->known = known;
    drift->shown = eg_max(known, unfamiliar / drift->rules->persistent);
    return drift->count >= EG_FEWEST_VERDICTS;
}

/* A smell can take half an hour to reach its level, and moves one way all that time. */
static bool is_still_arriving(eg_drift *drift, eg_real level) {
    eg_keep_newest(drift->levels, &drift->level_count, EG_FEWEST_VERDICTS - 1);
    drift->levels[drift->level_count++] = level;
    const eg_real move = level - drift->levels[0];
    for (size_t i = 1; i < drift->level_count; i++)
        if ((drift->levels[i] - drift->levels[i - 1]) * move <= 0) return false;
    return eg_abs(move) > drift->rules->arriving;
}

void eg_drift_begin(eg_drift *drift, const eg_rules *rules, const eg_real *anomalies,
                    size_t count) {
    drift->rules = rules;
    drift->count = drift->level_count = 0;
    for (size_t i = 0; i < count; i++) remember(drift, anomalies[i]);
    show(drift, over_latest(drift, EG_RECENT_VERDICTS, false));
}

bool eg_drift_add_exposure(eg_drift *drift, eg_real anomaly, bool has_clean_air_moved) {
    remember(drift, anomaly);
    return show(drift, over_latest(drift, EG_RECENT_VERDICTS, has_clean_air_moved));
}

bool eg_drift_add_window(eg_drift *drift, eg_real anomaly, const eg_real *levels, size_t channels) {
    eg_real total = 0;
    for (size_t c = 0; c < channels; c++) total += levels[c];
    if (is_still_arriving(drift, total / (eg_real)channels)) return false;
    remember(drift, anomaly);
    return show(drift, eg_max(over_latest(drift, EG_RECENT_VERDICTS, false),
                              over_latest(drift, EG_RECENT_WINDOWS, false)));
}
