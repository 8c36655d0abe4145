/* The "Corr" of MsDL+Corr. */
#include <math.h>

#include "internal.h"

/* Separate partial sums let a compiler use vectors without reordering any addition. */
enum { PARTS = 4 };

static double total(const double parts[PARTS]) {
    return (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

static double mean(const double *x, size_t n) {
    double sum[PARTS] = {0};
    size_t t = 0;
    for (; t + PARTS <= n; t += PARTS)
        for (size_t p = 0; p < PARTS; p++) sum[p] += x[t + p];
    for (; t < n; t++) sum[0] += x[t];
    return total(sum) / (double)n;
}

double eg_lagged_correlation(const double *x, size_t length, size_t lag) {
    const size_t n = length - lag;
    const double *y = x + lag;
    /* Centring first keeps a ramp's constant differences constant; raw moments would not. */
    const double x_mean = mean(x, n), y_mean = mean(y, n);
    double xx[PARTS] = {0}, yy[PARTS] = {0}, xy[PARTS] = {0};
    size_t t = 0;
    for (; t + PARTS <= n; t += PARTS) {
        for (size_t p = 0; p < PARTS; p++) {
            const double a = x[t + p] - x_mean, b = y[t + p] - y_mean;
            xx[p] += a * a, yy[p] += b * b, xy[p] += a * b;
        }
    }
    for (; t < n; t++) {
        const double a = x[t] - x_mean, b = y[t] - y_mean;
        xx[0] += a * a, yy[0] += b * b, xy[0] += a * b;
    }
    const double x_deviation = sqrt(total(xx) / (double)n);
    const double y_deviation = sqrt(total(yy) / (double)n);
    if (x_deviation <= 1e-9 || y_deviation <= 1e-9) return 0;
    return total(xy) / (double)n / (x_deviation * y_deviation);
}
