/* What the kernels share: the inner loops that each variant supplies, and workspace carving. */
#ifndef EDGEGAS_INTERNAL_H
#define EDGEGAS_INTERNAL_H

#include "edgegas.h"

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define EG_X86_64 1
#elif defined(__aarch64__) || defined(_M_ARM64)
#define EG_ARM64 1
#endif

enum {
    EG_INPUTS = 3, /* a sample, and its first and second differences */
    /* Every skip multiplies by the same W0, so six skips advance together as one matrix product
     * that loads each weight once. Six rows also fill the registers of each instruction set. */
    EG_ROWS = 6,
    /* A few units beyond the last whole vector cost less as dot products than as a padded one. */
    EG_MOST_TAIL = 3,
    EG_BIASES = 4,
    EG_MAX_LANES = 16,
    EG_ALIGNMENT = 64
};

/* Sums stay in registers only if the short loops over them are unrolled. */
#if defined(__clang__)
#define UNROLL _Pragma("unroll")
#elif defined(__GNUC__)
#define UNROLL _Pragma("GCC unroll 8")
#else
#define UNROLL
#endif

/* One time step of EG_ROWS reservoirs. */
typedef struct {
    size_t units, stride;
    const float *weights; /* W0 transposed, then W_in transposed; rows padded with zeros */
    const float *last_rows; /* W0's last EG_MOST_TAIL rows as they are, padded likewise */
    const float *input;
    float radii[EG_MAX_LANES]; /* one for each row, and then zeros */
    const float *past[EG_ROWS];
    float *next[EG_ROWS];
} eg_step;

/* A convolution's outputs are a + b + c - total. Each may be read EG_MAX_LANES past `length`. */
typedef struct {
    const int32_t *a, *b, *c, *total;
    size_t length;
} eg_taps;

/* Sums of products of two series, each less its mean. */
typedef struct {
    double x_mean, y_mean, xx, yy, xy;
} eg_moments;

/* Rows are `stride` apart: a multiple of `lanes` that holds `width` rounded up to EG_ROWS. */
typedef struct {
    size_t lanes;
    /* next = tanh(radius * W0 past + W_in input) */
    void (*advance)(const eg_step *step);
    /* gram += rows' * rows. Only the lower triangle has a meaning. */
    void (*add_gram)(const float *rows, size_t count, size_t width, size_t stride, double *gram);
    /* Gaussian elimination of the first `pivots` rows of a symmetric matrix's upper triangle. */
    void (*eliminate)(double *gram, size_t pivots, size_t width, size_t stride);
    /* In a vector variant, `count` is a multiple of EG_MAX_LANES. */
    void (*add_moments)(const double *x, const double *y, size_t count, eg_moments *moments);
    /* counts[i] = how many outputs exceed biases[i], for up to EG_BIASES biases. */
    void (*count_above)(const eg_taps *taps, const int32_t *biases, size_t bias_count,
                        int32_t *counts);
} eg_loops;

extern const eg_loops eg_loops_portable, eg_loops_neon, eg_loops_avx2, eg_loops_avx512;

/* NULL for a variant that this build lacks. */
const eg_loops *eg_loops_for(eg_variant variant);

/* Pearson correlation of x[:-lag] with x[lag:]; 0 if either side is constant. */
double eg_lagged_correlation(const eg_loops *loops, const double *x, size_t length, size_t lag);

/* tanh(x) is x P(x^2) / Q(x^2): a minimax fit up to the limit, beyond which tanh is 1 in float.
 * Its relative error of 1.3e-8 is below float's own rounding. Highest power first. */
#define EG_TANH_LIMIT 8.5f
enum { EG_TANH_TERMS = 5 };
static const float eg_tanh_p[EG_TANH_TERMS] = {1.433306087e-08f, 2.129941024e-05f,
                                               3.537080106e-03f, 1.341586077e-01f, 1};
static const float eg_tanh_q[EG_TANH_TERMS] = {8.171903033e-07f, 3.353774936e-04f,
                                               2.603449698e-02f, 4.674918701e-01f, 1};

static inline size_t eg_round_up(size_t n, size_t multiple) {
    return (n + multiple - 1) / multiple * multiple;
}

/* The next aligned piece of a workspace. It uses up less than bytes + EG_ALIGNMENT. */
static inline void *eg_take(void **workspace, size_t bytes) {
    char *start = (char *)*workspace;
    start += (EG_ALIGNMENT - (uintptr_t)start % EG_ALIGNMENT) % EG_ALIGNMENT;
    *workspace = start + bytes;
    return start;
}

#endif
