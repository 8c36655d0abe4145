/* A cumulative sum for each rival of the standing name, as in Page's test. */
#include "real.h"

/* What one window can count for, since neighbouring windows share their errors. */
static const eg_real MOST_ODDS = 20;
/* Odds up to this against the standing name are a border's noise, and add nothing. */
static const eg_real ALLOWANCE = 2;
/* In decisive windows: so two of them change the name, or more that are less so. */
static const eg_real TO_CHANGE = EG_REAL(1.5);
/* One window with these odds is enough, if evidence had begun to build. */
static const eg_real DOUBTFUL_ODDS = 9;
static const eg_real LEAST_PROBABILITY = EG_REAL(1e-6);

static int adopt(eg_evidence *evidence, int label) {
    for (int rival = 0; rival < evidence->labels; rival++) evidence->against[rival] = 0;
    return evidence->standing = label;
}

static int weigh(eg_evidence *evidence, const eg_real *probabilities, int own) {
    const eg_real standing = eg_max(probabilities[evidence->standing], LEAST_PROBABILITY);
    bool was_waning = false, is_outweighed = false;
    eg_real best_odds = 1;
    for (int rival = 0; rival < evidence->labels; rival++) {
        const eg_real odds = eg_max(probabilities[rival], LEAST_PROBABILITY) / standing;
        eg_real *against = &evidence->against[rival];
        was_waning |= *against > 0;
        *against = eg_max(*against + eg_log(eg_min(odds, MOST_ODDS) / ALLOWANCE), 0);
        best_odds = eg_max(best_odds, odds);
        is_outweighed |= *against >= TO_CHANGE * eg_log(MOST_ODDS / ALLOWANCE);
    }
    if (is_outweighed || (best_odds >= DOUBTFUL_ODDS && was_waning)) return adopt(evidence, own);
    /* Only the likeliest label has passed the test for strangers. */
    return best_odds > 1 ? EG_NO_LABEL : evidence->standing;
}

int eg_evidence_add(eg_evidence *evidence, const eg_real *probabilities, int own,
                    bool is_unfamiliar, bool is_on_its_way) {
    if (is_unfamiliar) return is_on_its_way ? adopt(evidence, EG_NO_LABEL) : EG_NO_LABEL;
    if (is_on_its_way && own != evidence->standing) own = EG_NO_LABEL; /* it may be passing */
    if (evidence->standing == EG_NO_LABEL) return adopt(evidence, own);
    const int label = weigh(evidence, probabilities, own);
    /* clean_air.c says whether clean air outlasts a window that has not earned it. */
    return label == evidence->clean && own != label ? EG_NO_LABEL : label;
}
