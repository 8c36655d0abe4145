#include "real.h"

/* A grade that is not sure comes with its likelier neighbour, and with nothing else. */
static bool may_follow(const eg_judge *judge, const eg_candidates *list, int label, eg_real chance) {
    const int first = list->labels[0];
    if (!eg_is_grade(judge, first)) return chance >= judge->least_candidate;
    return list->count == 1 && eg_is_grade(judge, label) && (label == first - 1 || label == first + 1);
}

void eg_list_candidates(const eg_judge *judge, const eg_judgement *own, int gas,
                        const eg_real *belief, eg_candidates *list) {
    list->count = 0;
    if (isnan(own->novelty) || judge->gives_no_names) return;
    if (gas != EG_NO_LABEL) {
        list->labels[list->count++] = gas;
        return;
    }
    while (list->count < EG_MOST_CANDIDATES) {
        int best = EG_NO_LABEL;
        for (int label = 0; label < judge->labels; label++) {
            /* A whole sitting can err one way, so earlier windows rule nothing out. */
            const eg_real chance = eg_max(belief[label], own->probabilities[label]);
            bool is_open = !list->count || may_follow(judge, list, label, chance);
            for (int n = 0; n < list->count; n++) is_open &= list->labels[n] != label;
            if (is_open && (best == EG_NO_LABEL || belief[label] > belief[best])) best = label;
        }
        if (best == EG_NO_LABEL) return;
        list->labels[list->count++] = best;
    }
}
