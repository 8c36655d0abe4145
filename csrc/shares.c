#include "real.h"

/* A name has had several chances to fit, so it must be surer. With less, a kit's other sensor
 * often gives the wrong one of two fruits. */
static const eg_real LEAST_PROBABILITY = EG_REAL(0.8);
/* The novelty of a window that fits its likeliest label at no share. The limit is 1. */
static const eg_real UNFITTING = 2;

eg_judgement eg_judge_shares(const eg_judge *judge, const eg_inference *inferences,
                             const eg_real *levels, bool is_trusted, eg_real *blend) {
    eg_judgement shares[EG_SHARES];
    eg_real least = INFINITY;
    for (int n = 0; n < EG_SHARES; n++) {
        shares[n] = eg_judge_window(judge, inferences[n], levels, is_trusted, false);
        least = eg_min(least, shares[n].novelty);
    }
    /* A re-zero does say what clean air reads, so that is judged at the whole shift alone. */
    const eg_judgement whole = shares[EG_SHARES - 1];
    const bool fits_air = whole.novelty <= 1 || eg_distance(judge, judge->clean, levels) <= 0;
    if (!isfinite(least) || (whole.likeliest == judge->clean && fits_air)) return whole;

    /* A share counts for more, the more familiar it makes the window. */
    eg_real total = 0;
    memset(blend, 0, (size_t)judge->labels * sizeof *blend);
    for (int n = 0; n < EG_SHARES; n++) {
        const eg_real weight = eg_exp(least - shares[n].novelty);
        total += weight;
        for (int label = 0; label < judge->labels; label++)
            blend[label] += weight * shares[n].probabilities[label];
    }
    int likeliest = 0;
    for (int label = 0; label < judge->labels; label++) {
        blend[label] /= total;
        if (blend[label] > blend[likeliest]) likeliest = label;
    }
    if (likeliest == judge->clean && whole.likeliest == judge->clean) return whole;

    const eg_real reach = judge->novelty_threshold - judge->usual_novelty;
    eg_inference blended = {blend, judge->usual_novelty + UNFITTING * reach};
    for (int n = 0; n < EG_SHARES && likeliest != judge->clean; n++)
        if (shares[n].likeliest == likeliest)
            blended.novelty = eg_min(blended.novelty, inferences[n].novelty);
    eg_judgement own = eg_judge_window(judge, blended, levels, true, false);
    if (!own.doubt && blend[likeliest] < LEAST_PROBABILITY) own.doubt = EG_AMBIGUOUS;
    own.is_blended = true;
    return own;
}
