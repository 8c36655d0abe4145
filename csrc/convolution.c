/* Dilated-convolution features, after the description of MiniRocket by Dempster, Schmidt and Webb.
 *
 * A kernel has nine taps: three of weight 2 and six of weight -1. Its output is therefore three
 * taps of 3x minus the total of all nine, and the 84 kernels share that total. Readings are
 * quantised, so outputs often tie with biases; integers make every variant break ties alike. */
#include <string.h>

#include "internal.h"

enum { TAPS = 9, SLACK = EG_MAX_LANES, LARGEST_SAMPLE = 1 << 26 };

typedef struct {
    const eg_loops *loops;
    size_t length;
    int32_t *single, *triple; /* x and 3x, with length / 2 zeros before and after */
    int32_t *total;
    const int32_t *biases;
    float *features;
} job;

size_t eg_conv_workspace_bytes(size_t length) {
    return (5 * length + 3 * SLACK) * sizeof(int32_t) + 3 * EG_ALIGNMENT;
}

static int32_t *take_padded(void **workspace, size_t length) {
    const size_t bytes = (2 * length + SLACK) * sizeof(int32_t);
    return (int32_t *)memset(eg_take(workspace, bytes), 0, bytes) + length / 2;
}

static void sum_taps(const job *j, size_t dilation) {
    const int32_t *restrict x = j->single - 4 * dilation;
    int32_t *restrict total = j->total;
    for (size_t t = 0, n = j->length + SLACK; t < n; t++) {
        int32_t sum = 0;
        for (size_t tap = 0; tap < TAPS; tap++) sum += x[t + tap * dilation];
        total[t] = sum;
    }
}

static void write_shares(job *j, const eg_taps *taps, size_t bias_count) {
    for (size_t done = 0; done < bias_count; done += EG_BIASES) {
        const size_t count = bias_count - done < EG_BIASES ? bias_count - done : EG_BIASES;
        int32_t above[EG_BIASES];
        j->loops->count_above(taps, j->biases, count, above);
        for (size_t i = 0; i < count; i++) *j->features++ = (float)above[i] / (float)taps->length;
        j->biases += count;
    }
}

/* Every second kernel leaves out the outputs that reach past the window's ends. */
static void run_kernels(job *j, size_t dilation, size_t bias_count, int trimmed) {
    for (size_t a = 0; a < TAPS; a++) {
        for (size_t b = a + 1; b < TAPS; b++) {
            for (size_t c = b + 1; c < TAPS; c++, trimmed = !trimmed) {
                const size_t first = trimmed ? 4 * dilation : 0;
                const int32_t *x = j->triple + first - 4 * dilation;
                const eg_taps taps = {x + a * dilation, x + b * dilation, x + c * dilation,
                                      j->total + first, j->length - 2 * first};
                write_shares(j, &taps, bias_count);
            }
        }
    }
}

eg_status eg_conv_shares(const eg_conv *conv, eg_variant variant, const int32_t *window,
                         size_t length, void *workspace, float *features) {
    job j;
    j.loops = eg_loops_for(variant), j.length = length;
    j.biases = conv->biases, j.features = features;
    if (!j.loops) return EG_UNSUPPORTED;
    if (length < TAPS || length > EG_MAX_LENGTH) return EG_BAD_LENGTH;
    for (int d = 0; d < conv->dilation_count; d++) {
        if (conv->dilations[d] < 1 || conv->bias_counts[d] < 0) return EG_BAD_SETTINGS;
        if ((size_t)conv->dilations[d] > (length - 1) / (TAPS - 1)) return EG_BAD_LENGTH;
    }
    j.single = take_padded(&workspace, length);
    j.triple = take_padded(&workspace, length);
    j.total = eg_take(&workspace, (length + SLACK) * sizeof(int32_t));
    for (size_t t = 0; t < length; t++) {
        if (window[t] > LARGEST_SAMPLE || window[t] < -LARGEST_SAMPLE) return EG_BAD_SETTINGS;
        j.single[t] = window[t], j.triple[t] = 3 * window[t];
    }
    for (int d = 0; d < conv->dilation_count; d++) {
        sum_taps(&j, (size_t)conv->dilations[d]);
        run_kernels(&j, (size_t)conv->dilations[d], (size_t)conv->bias_counts[d], d % 2);
    }
    return EG_OK;
}
