/* The inner loops in plain C: what every vector variant must compute.
 *
 * Each innermost loop that matters runs along a row, with no call and no sum across its turns,
 * which is the one kind of loop that every compiler vectorises. */
#include <string.h>

#include "internal.h"

/* Rows are padded to this, so that a compiler's vector loop needs no scalar ending. */
enum { LANES = 4 };

/* sums += the sum over k of x[k * x_step] * row k of `rows`. */
static void add_rows(float *restrict sums, size_t width, const float *x, size_t x_step,
                     const float *restrict rows, size_t stride, size_t count) {
    enum { AT_ONCE = 8 }; /* so that the sums are loaded and stored that much less often */
    width = eg_round_up(width, LANES);
    size_t k = 0;
    for (; k + AT_ONCE <= count; k += AT_ONCE, rows += AT_ONCE * stride) {
        float factors[AT_ONCE];
        UNROLL for (size_t i = 0; i < AT_ONCE; i++) factors[i] = x[(k + i) * x_step];
        for (size_t c = 0; c < width; c++) {
            float sum = sums[c];
            UNROLL for (size_t i = 0; i < AT_ONCE; i++) sum += factors[i] * rows[i * stride + c];
            sums[c] = sum;
        }
    }
    for (; k < count; k++, rows += stride) {
        const float factor = x[k * x_step];
        for (size_t c = 0; c < width; c++) sums[c] += factor * rows[c];
    }
}

static void apply_tanh(float *restrict x, size_t count) {
    count = eg_round_up(count, LANES);
    for (size_t i = 0; i < count; i++) {
        const float at_most = x[i] < EG_TANH_LIMIT ? x[i] : EG_TANH_LIMIT;
        x[i] = at_most > -EG_TANH_LIMIT ? at_most : -EG_TANH_LIMIT;
    }
    for (size_t i = 0; i < count; i++) {
        float p = eg_tanh_p[0], q = eg_tanh_q[0];
        UNROLL for (size_t term = 1; term < EG_TANH_TERMS; term++) {
            p = p * (x[i] * x[i]) + eg_tanh_p[term];
            q = q * (x[i] * x[i]) + eg_tanh_q[term];
        }
        x[i] = x[i] * p / q;
    }
}

static void advance(const eg_step *step) {
    const size_t units = step->units, stride = step->stride;
    const float *w_in = step->weights + units * stride;
    for (size_t r = 0; r < EG_ROWS; r++) {
        float *next = step->next[r];
        const float radius = step->radii[r];
        memset(next, 0, stride * sizeof(float));
        add_rows(next, units, step->past[r], 1, step->weights, stride, units);
        for (size_t to = 0; to < stride; to++) next[to] *= radius;
        add_rows(next, units, step->input, 1, w_in, stride, EG_INPUTS);
        apply_tanh(next, units);
    }
}

static void add_gram(const float *rows, size_t count, size_t width, size_t stride, double *gram) {
    enum { COLUMNS = 64 }; /* at a time, which bounds the stack */
    for (size_t i = 0; i < width; i++) {
        for (size_t first = 0; first <= i; first += COLUMNS) {
            const size_t columns = i + 1 - first < COLUMNS ? i + 1 - first : COLUMNS;
            float sums[COLUMNS] = {0};
            add_rows(sums, columns, rows + i, stride, rows + first, stride, count);
            for (size_t c = 0; c < columns; c++) gram[i * stride + first + c] += sums[c];
        }
    }
}

static void eliminate(double *gram, size_t pivots, size_t width, size_t stride) {
    for (size_t p = 0; p < pivots; p++) {
        const double *pivot = gram + p * stride;
        for (size_t i = p + 1; i < width; i++) {
            const double factor = pivot[i] / pivot[p];
            for (size_t j = i; j < width; j++) gram[i * stride + j] -= factor * pivot[j];
        }
    }
}

static void add_moments(const double *x, const double *y, size_t count, eg_moments *moments) {
    eg_moments own = *moments;
    for (size_t t = 0; t < count; t++) {
        const double a = x[t] - own.x_mean, b = y[t] - own.y_mean;
        own.xx += a * a, own.yy += b * b, own.xy += a * b;
    }
    *moments = own;
}

static void count_above(const eg_taps *x, const int32_t *biases, size_t bias_count,
                        int32_t *counts) {
    for (size_t i = 0; i < bias_count; i++) {
        int32_t above = 0;
        for (size_t t = 0; t < x->length; t++)
            above += x->a[t] + x->b[t] + x->c[t] - x->total[t] > biases[i];
        counts[i] = above;
    }
}

const eg_loops eg_loops_portable = {LANES, advance, add_gram, eliminate, add_moments, count_above};
