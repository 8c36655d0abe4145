/* The forward step of a hidden Markov model, whose state is the smell that is there. */
#include "real.h"

/* The chance that the last window's smell is still there. With this, one decisive window cannot
 * change the likeliest label, and two do. */
static const eg_real STAYS = EG_REAL(0.9);
/* Neighbouring windows share their errors, so each counts for less than a whole one. */
static const eg_real WEIGHT = EG_REAL(0.7);
/* This is spread over all labels, since on a new day no probability is as small as it looks. */
static const eg_real DOUBT = EG_REAL(0.15);

int eg_believe(eg_real *belief, int labels, const eg_real *probabilities, bool is_same_stay) {
    const eg_real even = 1 / (eg_real)labels;
    eg_real total = 0;
    int leader = 0;
    for (int label = 0; label < labels; label++) {
        const eg_real before = is_same_stay ? STAYS * belief[label] + (1 - STAYS) * even : even;
        const eg_real likelihood = eg_max(probabilities[label], 0) + DOUBT * even; /* NaN is 0 */
        total += belief[label] = before * eg_exp(WEIGHT * eg_log(likelihood));
        if (belief[label] > belief[leader]) leader = label;
    }
    for (int label = 0; label < labels; label++) belief[label] /= total;
    return leader;
}
