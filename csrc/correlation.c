/* The "Corr" of MsDL+Corr. */
#include <math.h>

#include "internal.h"

/* Separate partial sums let a compiler use vectors without reordering any addition. */
enum { PARTS = 4 };

static double mean(const double *x, size_t n) {
    double sum[PARTS] = {0};
    size_t t = 0;
    for (; t + PARTS <= n; t += PARTS)
        for (size_t p = 0; p < PARTS; p++) sum[p] += x[t + p];
    for (; t < n; t++) sum[0] += x[t];
    return ((sum[0] + sum[1]) + (sum[2] + sum[3])) / (double)n;
}

double eg_lagged_correlation(const eg_loops *loops, const double *x, size_t length, size_t lag) {
    const size_t n = length - lag, whole = n / EG_MAX_LANES * EG_MAX_LANES;
    const double *y = x + lag;
    /* Centring first keeps a ramp's constant differences constant; raw moments would not. */
    eg_moments moments = {mean(x, n), mean(y, n), 0, 0, 0};
    loops->add_moments(x, y, whole, &moments);
    eg_loops_portable.add_moments(x + whole, y + whole, n - whole, &moments);
    const double x_deviation = sqrt(moments.xx / (double)n);
    const double y_deviation = sqrt(moments.yy / (double)n);
    if (x_deviation <= 1e-9 || y_deviation <= 1e-9) return 0;
    return moments.xy / (double)n / (x_deviation * y_deviation);
}
