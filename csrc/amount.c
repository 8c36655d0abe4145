#include "real.h"

/* A regression shrinks towards the mean, and a position flattens as the sensor saturates. */
static eg_reason beyond_reach(const eg_calibration *calibration, const eg_rules *rules,
                              eg_estimate estimate) {
    const eg_real least = calibration->positions[0], greatest = calibration->positions[1];
    const eg_real reach = eg_log(rules->reach);
    const eg_real below = eg_log(calibration->lowest) - estimate.log_amount;
    const eg_real above = estimate.log_amount - eg_log(calibration->highest);
    if (eg_max(least - estimate.position, below) > reach) return EG_TOO_WEAK;
    if (eg_max(estimate.position - greatest, above) > reach) return EG_TOO_STRONG;
    return EG_NO_REASON;
}

/* The mean, with the unfamiliar windows that the indicator excuses. So it rises sooner. */
static eg_real recent_anomaly(const eg_drift *drift) {
    const size_t count = drift->count < EG_RECENT_VERDICTS ? drift->count : EG_RECENT_VERDICTS;
    eg_real total = 0;
    for (size_t i = 1; i <= count; i++) total += eg_max(drift->anomalies[drift->count - i], 0);
    return total / eg_max((eg_real)count, EG_FEWEST_VERDICTS);
}

static eg_real from_nearest_strength(const eg_calibration *calibration, eg_real log_amount) {
    eg_real nearest = 0;
    for (size_t i = 0; i < calibration->strength_count; i++) {
        const eg_real apart = eg_abs(log_amount - calibration->strengths[i]);
        if (i == 0 || apart < nearest) nearest = apart;
    }
    return nearest;
}

static eg_real squared(eg_real x) { return x * x; }

eg_amount eg_amount_of(const eg_calibration *calibration, eg_estimate estimate, eg_real anomaly,
                       eg_real moved, const eg_drift *drift) {
    const eg_rules *rules = drift->rules;
    const eg_real misfit = estimate.misfit / calibration->usual_misfit;
    eg_real drifted = eg_max(drift->known, moved / eg_log(rules->moved_clean_air));
    drifted += calibration->drift;
    eg_amount amount = {beyond_reach(calibration, rules, estimate), 0, 0, 0};
    if (drifted >= 1) amount.withheld = EG_DRIFTED;
    if (!amount.withheld && !(misfit < rules->unlike_from)) amount.withheld = EG_UNLIKE_CALIBRATION;
    if (amount.withheld) return amount;

    /* Drift's first signs are too little to call for a batch, but the amounts are off by then. */
    const eg_real first_signs = eg_min(eg_max(anomaly, recent_anomaly(drift)), 1);
    drifted = eg_max(drifted, first_signs);
    const eg_real between = from_nearest_strength(calibration, estimate.log_amount);
    const eg_real spread =
        eg_sqrt(squared(calibration->spread) +
                squared(calibration->spread_between * between) +
                squared(eg_log(rules->unnoticed_ageing)) +
                squared(eg_log(rules->spread_of_drift) * drifted));
    amount.value = eg_exp(estimate.log_amount);
    amount.low = eg_exp(estimate.log_amount - spread);
    amount.high = eg_exp(estimate.log_amount + spread);
    return amount;
}
