#include "real.h"

static bool is_ambiguous(const eg_judge *judge, const eg_real *probabilities, int likeliest,
                         bool is_still_on) {
    const eg_real best = probabilities[likeliest];
    eg_real runner_up = 0;
    for (int label = 0; label < judge->labels; label++)
        if (label != likeliest) runner_up = eg_max(runner_up, probabilities[label]);
    if (likeliest == judge->clean && best < judge->rules.clean_probability) return true;
    const eg_real least = is_still_on ? judge->before_recovery : judge->after_recovery;
    return best < least || best - runner_up < judge->margin || judge->gives_no_names;
}

eg_real eg_distance(const eg_judge *judge, int label, const eg_real *levels) {
    const eg_real *lowest = judge->lowest + (size_t)label * judge->channels;
    const eg_real *highest = judge->highest + (size_t)label * judge->channels;
    eg_real total = 0;
    for (size_t c = 0; c < judge->channels; c++)
        total += eg_max(lowest[c] - levels[c], levels[c] - highest[c]);
    return total / (eg_real)judge->channels;
}

eg_judgement eg_judge_window(const eg_judge *judge, eg_inference inference, const eg_real *levels,
                             bool is_trusted, bool is_still_on) {
    const eg_real *probabilities = inference.probabilities;
    eg_judgement own = {probabilities, 0, EG_UNFAMILIAR, NAN, NAN, false};
    for (int label = 1; label < judge->labels; label++)
        if (probabilities[label] > probabilities[own.likeliest]) own.likeliest = label;
    if (!is_trusted) return own;

    const eg_real reach = judge->novelty_threshold - judge->usual_novelty;
    own.anomaly = own.novelty = (inference.novelty - judge->usual_novelty) / reach;
    const bool is_excused = judge->only_taught && own.likeliest != judge->clean;
    if (own.novelty <= 1 || (is_excused && isfinite(own.novelty))) {
        const bool is_unsure = is_ambiguous(judge, probabilities, own.likeliest, is_still_on);
        own.doubt = is_unsure ? EG_AMBIGUOUS : EG_NO_REASON;
    }
    /* A label's level drifts well before its name goes wrong. */
    if (judge->lowest) {
        const eg_real distance = eg_distance(judge, own.likeliest, levels);
        own.anomaly = eg_max(distance / judge->rules.drifted_level, own.novelty);
    }
    return own;
}
