/* Checks every variant that this processor runs against the portable one, with buffers of exactly
 * the stated sizes, so that a sanitiser sees any overrun.
 *
 * Given `features`, it instead reads w_in, w0 and a window from standard input, as doubles, and
 * writes the best variant's MsDL+Corr features. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "edgegas.h"

#define CHECK(condition)                                                                          \
    do {                                                                                          \
        if (!(condition)) printf("line %d: %s\n", __LINE__, #condition), exit(1);                 \
    } while (0)

static const int SKIPS[] = {1, 2, 4, 8, 16, 32, 64, 3};
static const double RADII[] = {0.30, 0.50, 0.70, 0.80, 0.90, 0.95, 0.6, 0.4};

static double *random_values(size_t count, double scale) {
    double *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = scale * (2.0 * rand() / RAND_MAX - 1);
    return values;
}

static void check_msdl(eg_variant variant, int units, int skip_count, size_t length) {
    double *w_in = random_values(3 * (size_t)units, 0.5), *window = random_values(length, 1);
    double *w0 = random_values((size_t)(units * units), 1 / sqrt(units));
    eg_msdl msdl = {units, skip_count, SKIPS, RADII, 1, w_in, w0};
    const size_t count = eg_msdl_feature_count(&msdl), bytes = eg_msdl_workspace_bytes(&msdl, length);
    double *truth = malloc(count * sizeof *truth), *features = malloc(count * sizeof *features);
    char *workspace = memset(malloc(bytes + 1), 0xff, bytes + 1); /* misaligned, and full of NaN */

    CHECK(eg_msdl_corr(&msdl, variant, window, length, workspace + 1, features) == EG_OK);
    CHECK(eg_msdl_corr(&msdl, EG_PORTABLE, window, length, workspace + 1, truth) == EG_OK);
    for (size_t i = 0; i < count; i++) CHECK(fabs(features[i] - truth[i]) < 2e-4);

    CHECK(eg_msdl_corr(&msdl, variant, window, 3, workspace, features) == EG_BAD_LENGTH);
    window[length / 2] = NAN;
    CHECK(eg_msdl_corr(&msdl, variant, window, length, workspace, features) == EG_NOT_FINITE);
    msdl.ridge = 0;
    CHECK(eg_msdl_corr(&msdl, variant, window, length, workspace, features) == EG_BAD_SETTINGS);
    free(w_in), free(w0), free(window), free(truth), free(features), free(workspace);
}

static void check_conv(eg_variant variant, size_t length) {
    enum { COUNT = EG_CONV_KERNELS * (7 + 2) };
    const int dilations[] = {1, (int)(length - 1) / 8}, bias_counts[] = {7, 2};
    int32_t biases[COUNT], *window = malloc(length * sizeof *window);
    float truth[COUNT], features[COUNT];
    const eg_conv conv = {2, dilations, bias_counts, biases};
    char *workspace = malloc(eg_conv_workspace_bytes(length) + 1);
    /* Few distinct values make ties, and the largest allowed ones would show an overflow. */
    for (size_t t = 0; t < length; t++) window[t] = (rand() % 3 - 1) * (1 << 26);
    for (size_t i = 0; i < COUNT; i++) biases[i] = (rand() % 9 - 4) * (1 << 26);

    CHECK(eg_conv_shares(&conv, variant, window, length, workspace + 1, features) == EG_OK);
    CHECK(eg_conv_shares(&conv, EG_PORTABLE, window, length, workspace + 1, truth) == EG_OK);
    CHECK(memcmp(features, truth, sizeof truth) == 0);
    CHECK(eg_conv_shares(&conv, variant, window, 8, workspace, features) == EG_BAD_LENGTH);
    free(window), free(workspace);
}

static int write_features(void) {
    static double input[150 + 2500 + 2000], features[918];
    static char workspace[1 << 20];
    const size_t length = fread(input, sizeof *input, sizeof input / sizeof *input, stdin) - 2650;
    const eg_msdl msdl = {50, 6, SKIPS, RADII, 1, input, input + 150};
    CHECK(eg_msdl_corr(&msdl, eg_best_variant(), input + 2650, length, workspace, features) == EG_OK);
    return fwrite(features, sizeof features, 1, stdout) != 1;
}

int main(int argc, char **argv) {
    static const int sizes[] = {1, 3, 4, 5, 8, 9, 13, 15, 16, 17, 33, 50, 61, 64, 65};
    if (argc > 1 && strcmp(argv[1], "features") == 0) return write_features();
    for (eg_variant variant = EG_PORTABLE; variant < EG_VARIANT_COUNT; variant++) {
        if (!eg_variant_supported(variant)) continue;
        for (int i = 0; i < (int)(sizeof sizes / sizeof *sizes); i++)
            check_msdl(variant, sizes[i], 1 + i % 8, 67 + 10 * (size_t)i);
        for (size_t length = 9; length < 70; length++) check_conv(variant, length);
        printf("%s\n", eg_variant_name(variant));
    }
    return 0;
}
