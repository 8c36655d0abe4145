/* Features of one gas sensor's readings.
 *
 * C99 with no heap and no mutable globals. The caller lends each call a workspace, so calls with
 * different workspaces may run on different threads. docs/c-api.md has an example. */
#ifndef EDGEGAS_H
#define EDGEGAS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* BEGIN PYTHON API: cffi reads the declarations from here to the matching line. */

#define EG_MAX_UNITS 1024
#define EG_MAX_LENGTH 1000000
#define EG_CONV_KERNELS 84

typedef enum {
    EG_OK,
    EG_BAD_SETTINGS,
    EG_BAD_LENGTH, /* shorter than the settings allow, or longer than EG_MAX_LENGTH */
    EG_NOT_FINITE,
    EG_SINGULAR,   /* the ridge is too small for single-precision states */
    EG_UNSUPPORTED /* this processor cannot run the variant */
} eg_status;

/* Slowest first. */
typedef enum { EG_PORTABLE, EG_NEON, EG_AVX2, EG_AVX512, EG_VARIANT_COUNT } eg_variant;

const char *eg_variant_name(eg_variant variant);
int eg_variant_supported(eg_variant variant);
/* Asks the processor, which is slow in a virtual machine: call it once and keep the answer. */
eg_variant eg_best_variant(void);

typedef struct {
    int units;           /* reservoir size, 1 to EG_MAX_UNITS; the paper has 50 */
    int skip_count;      /* at least 1; the paper has 6 */
    const int *skips;    /* in samples, each at least 1; the paper has 1, 2, 4, 8, 16, 32 */
    const double *radii; /* each skip's spectral radius; the paper has 0.30 to 0.95 */
    double ridge;        /* above 0; the paper has 1 */
    const double *w_in;  /* units x 3, by rows */
    const double *w0;    /* units x units, by rows, with a spectral radius of 1 */
} eg_msdl;

size_t eg_msdl_feature_count(const eg_msdl *msdl);
size_t eg_msdl_workspace_bytes(const eg_msdl *msdl, size_t length);

/* MsDL+Corr features of a window of at least the largest skip + 3 samples.
 * The variant must be one that this processor supports. The workspace needs no alignment.
 *
 * Let z be the window, scaled to a mean of 0 and a standard deviation of 1. Let u[t] be three
 * numbers: z[t], and its first and second differences. For each skip k and its radius r:
 *
 * 1. Each sample gets a state of `units` numbers, h[t] = tanh(r w0 h[t - k] + w_in u[t]).
 * 2. A ridge regression with no intercept predicts u[t + k] from h[t]. Its weights and its mean
 *    squared error are features.
 *
 * After those come the correlations of z with itself k samples later, and then the same for z's
 * first difference. The paper's settings give 918 features. */
eg_status eg_msdl_corr(const eg_msdl *msdl, eg_variant variant, const double *window,
                       size_t length, void *workspace, double *features);

typedef struct {
    int dilation_count;
    const int *dilations;   /* in samples, each from 1 to (length - 1) / 8 */
    const int *bias_counts; /* for each dilation, the biases that each kernel has */
    const int32_t *biases;  /* by dilation, then kernel; one for each feature */
} eg_conv;

size_t eg_conv_workspace_bytes(size_t length);

/* For each bias, the share of its convolution's outputs that lie above it.
 *
 * A kernel takes nine samples that are one dilation apart, multiplies three of them by 2 and the
 * other six by -1, and adds them up. There is one kernel for each way to choose the three.
 *
 * Samples are fixed-point numbers, so every processor gives the same features. They must be
 * within +-2^26, so that no sum overflows. */
eg_status eg_conv_shares(const eg_conv *conv, eg_variant variant, const int32_t *window,
                         size_t length, void *workspace, float *features);

/* END PYTHON API */

#ifdef __cplusplus
}
#endif
#endif
