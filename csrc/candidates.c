#include "real.h"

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
            bool is_open = !list->count || chance >= judge->least_candidate;
            for (int n = 0; n < list->count; n++) is_open &= list->labels[n] != label;
            if (is_open && (best == EG_NO_LABEL || belief[label] > belief[best])) best = label;
        }
        if (best == EG_NO_LABEL) return;
        list->labels[list->count++] = best;
    }
}
