/* The inner loops in plain C: what every vector variant must compute. */
#include <math.h>

#include "internal.h"

static void advance(const eg_step *step) {
    const size_t units = step->units;
    for (int r = 0; r < EG_ROWS; r++) {
        float *restrict next = step->next[r];
        for (size_t to = 0; to < units; to++) next[to] = 0;
        for (size_t from = 0; from < units + EG_INPUTS; from++) {
            const float *restrict weights = step->weights + from * step->stride;
            const float x =
                from < units ? step->radii[r] * step->past[r][from] : step->input[from - units];
            for (size_t to = 0; to < units; to++) next[to] += weights[to] * x;
        }
        for (size_t to = 0; to < units; to++) next[to] = tanhf(next[to]);
    }
}

static void add_gram(const float *rows, size_t count, size_t width, size_t stride, double *gram) {
    for (const float *row = rows; row < rows + count * stride; row += stride)
        for (size_t i = 0; i < width; i++)
            for (size_t j = i; j < width; j++) gram[i * stride + j] += (double)row[i] * row[j];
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

static void count_above(const eg_taps *x, const int32_t *biases, size_t bias_count,
                        int32_t *counts) {
    for (size_t i = 0; i < bias_count; i++) {
        int32_t above = 0;
        for (size_t t = 0; t < x->length; t++)
            above += x->a[t] + x->b[t] + x->c[t] - x->total[t] > biases[i];
        counts[i] = above;
    }
}

const eg_loops eg_loops_portable = {1, advance, add_gram, eliminate, count_above};
