/* Multi-scale dynamic learning: for each skip k, a reservoir reads the window, and the ridge
 * readout that predicts the input k samples ahead becomes the features.
 *
 * A state's row ends with its three targets, so one Gram matrix holds H'H, H'Y and Y'Y. The
 * readout and its residual both follow from that, and no state is kept for longer than a block. */
#include <math.h>
#include <string.h>

#include "internal.h"

/* Rows are summed in float within a block and in double across blocks. Blocks of 256 lose too
 * much: the features then stray more than 2e-4 from a double-precision computation. */
enum { BLOCK = 64 };

typedef struct {
    const eg_msdl *msdl;
    const eg_loops *loops;
    size_t length, units, width, stride;
    double *z, *differences;
    float *inputs, *weights; /* the weights end with W0's last rows */
    size_t ring_rows;
    float *rings[EG_ROWS]; /* row t % ring_rows is the state at time t */
    double *grams[EG_ROWS];
} job;

static size_t largest_skip(const eg_msdl *msdl) {
    int largest = 0;
    for (int s = 0; s < msdl->skip_count; s++)
        if (msdl->skips[s] > largest) largest = msdl->skips[s];
    return (size_t)largest;
}

static size_t ring_rows(const eg_msdl *msdl) { return eg_round_up(largest_skip(msdl) + 1, BLOCK); }

static size_t row_stride(const eg_msdl *msdl, size_t lanes) {
    return eg_round_up(eg_round_up((size_t)msdl->units + EG_INPUTS, EG_ROWS), lanes);
}

static size_t readout_size(const eg_msdl *msdl) { return EG_INPUTS * (size_t)msdl->units + 1; }

size_t eg_msdl_feature_count(const eg_msdl *msdl) {
    return (size_t)msdl->skip_count * (readout_size(msdl) + 2);
}

size_t eg_msdl_workspace_bytes(const eg_msdl *msdl, size_t length) {
    const size_t stride = row_stride(msdl, EG_MAX_LANES);
    const size_t rows = eg_round_up((size_t)msdl->units + EG_INPUTS, EG_ROWS);
    const size_t doubles = 2 * length + EG_ROWS * rows * stride;
    const size_t weight_rows = (size_t)msdl->units + EG_INPUTS + EG_MOST_TAIL;
    const size_t ring_floats = EG_ROWS * (ring_rows(msdl) + 1) * stride;
    const size_t floats = EG_INPUTS * length + weight_rows * stride + ring_floats;
    return doubles * sizeof(double) + floats * sizeof(float) + (4 + 2 * EG_ROWS) * EG_ALIGNMENT;
}

static job lay_out(const eg_msdl *msdl, const eg_loops *loops, size_t length, void *workspace) {
    job j;
    j.msdl = msdl, j.loops = loops, j.length = length;
    j.units = (size_t)msdl->units, j.width = j.units + EG_INPUTS;
    j.stride = row_stride(msdl, loops->lanes), j.ring_rows = ring_rows(msdl);
    j.z = eg_take(&workspace, length * sizeof(double));
    j.differences = eg_take(&workspace, length * sizeof(double));
    j.inputs = eg_take(&workspace, length * EG_INPUTS * sizeof(float));
    j.weights = eg_take(&workspace, (j.width + EG_MOST_TAIL) * j.stride * sizeof(float));
    for (int r = 0; r < EG_ROWS; r++) {
        /* The spare row keeps the rings from falling on the same cache sets. */
        j.rings[r] = eg_take(&workspace, (j.ring_rows + 1) * j.stride * sizeof(float));
        j.grams[r] = eg_take(&workspace, eg_round_up(j.width, EG_ROWS) * j.stride * sizeof(double));
    }
    return j;
}

static int settings_are_valid(const eg_msdl *msdl) {
    if (msdl->units < 1 || msdl->units > EG_MAX_UNITS || msdl->skip_count < 1) return 0;
    for (int s = 0; s < msdl->skip_count; s++)
        if (msdl->skips[s] < 1 || !isfinite(msdl->radii[s])) return 0;
    return isfinite(msdl->ridge) && msdl->ridge > 0;
}

static eg_status standardise(const double *x, size_t length, double *z) {
    double sum = 0, largest = 0, squares = 0;
    for (size_t t = 0; t < length; t++) {
        sum += x[t];
        if (fabs(x[t]) > largest) largest = fabs(x[t]);
    }
    const double mean = sum / (double)length;
    for (size_t t = 0; t < length; t++) squares += (x[t] - mean) * (x[t] - mean);
    if (!isfinite(squares)) return EG_NOT_FINITE;
    const double deviation = sqrt(squares / (double)length);
    const double scale = deviation <= 1e-12 * largest ? 0 : 1 / deviation;
    for (size_t t = 0; t < length; t++) z[t] = (x[t] - mean) * scale;
    return EG_OK;
}

static void make_inputs(const job *j) {
    for (size_t t = 0; t < j->length; t++) {
        const size_t before = t ? t - 1 : 0;
        j->differences[t] = j->z[t] - j->z[before];
        j->inputs[EG_INPUTS * t] = (float)j->z[t];
        j->inputs[EG_INPUTS * t + 1] = (float)j->differences[t];
        j->inputs[EG_INPUTS * t + 2] = (float)(j->differences[t] - j->differences[before]);
    }
}

static void arrange_weights(const job *j) {
    memset(j->weights, 0, (j->width + EG_MOST_TAIL) * j->stride * sizeof(float));
    for (size_t to = 0; to < j->units; to++) {
        for (size_t from = 0; from < j->units; from++)
            j->weights[from * j->stride + to] = (float)j->msdl->w0[to * j->units + from];
        for (size_t i = 0; i < EG_INPUTS; i++)
            j->weights[(j->units + i) * j->stride + to] = (float)j->msdl->w_in[to * EG_INPUTS + i];
        if (to + EG_MOST_TAIL < j->units) continue;
        float *row = j->weights + (j->width + to + EG_MOST_TAIL - j->units) * j->stride;
        for (size_t from = 0; from < j->units; from++)
            row[from] = (float)j->msdl->w0[to * j->units + from];
    }
}

/* Adds to reservoir r's Gram matrix those states of a block whose targets lie in the window. */
static void add_block(const job *j, int r, size_t skip, size_t start) {
    if (start + skip >= j->length) return;
    const size_t left = j->length - skip - start, count = left < BLOCK ? left : BLOCK;
    float *rows = j->rings[r] + start % j->ring_rows * j->stride;
    for (size_t i = 0; i < count; i++)
        memcpy(rows + i * j->stride + j->units, j->inputs + EG_INPUTS * (start + i + skip),
               EG_INPUTS * sizeof(float));
    j->loops->add_gram(rows, count, j->width, j->stride, j->grams[r]);
}

/* Runs `count` reservoirs over the window. Rows beyond `count` repeat the last and go unused. */
static void run_reservoirs(const job *j, const int *skips, const double *radii, int count) {
    eg_step step = {0};
    size_t past[EG_ROWS], now = 0;
    step.units = j->units, step.stride = j->stride, step.weights = j->weights;
    step.last_rows = j->weights + j->width * j->stride;
    for (int r = 0; r < EG_ROWS; r++) {
        const int s = r < count ? r : count - 1;
        step.radii[r] = (float)radii[s];
        past[r] = j->ring_rows - (size_t)skips[s];
        memset(j->rings[r], 0, j->ring_rows * j->stride * sizeof(float));
        memset(j->grams[r], 0, eg_round_up(j->width, EG_ROWS) * j->stride * sizeof(double));
    }
    for (size_t start = 0; start < j->length; start += BLOCK) {
        for (size_t t = start; t < start + BLOCK && t < j->length; t++) {
            step.input = j->inputs + EG_INPUTS * t;
            for (int r = 0; r < EG_ROWS; r++) {
                step.past[r] = j->rings[r] + past[r] * j->stride;
                step.next[r] = j->rings[r] + now * j->stride;
                if (++past[r] == j->ring_rows) past[r] = 0;
            }
            if (++now == j->ring_rows) now = 0;
            j->loops->advance(&step);
        }
        for (int r = 0; r < count; r++) add_block(j, r, (size_t)skips[r], start);
    }
}

/* Writes the ridge readout B by rows, then its mean squared residual. */
static eg_status solve_readout(const job *j, double *gram, size_t skip, double *features) {
    const size_t units = j->units, stride = j->stride;
    double *b0 = features, *b1 = b0 + units, *b2 = b1 + units, norm = 0, residual = 0;
    for (size_t i = 0; i < j->width; i++)
        for (size_t c = 0; c < i; c++) gram[c * stride + i] = gram[i * stride + c];
    for (size_t i = 0; i < units; i++) gram[i * stride + i] += j->msdl->ridge;
    j->loops->eliminate(gram, units, j->width, stride);
    for (size_t i = units; i-- > 0;) {
        const double *row = gram + i * stride;
        double y0 = row[units], y1 = row[units + 1], y2 = row[units + 2];
        if (!(row[i] > 0)) return EG_SINGULAR;
        for (size_t c = units - 1; c > i; c--)
            y0 -= row[c] * b0[c], y1 -= row[c] * b1[c], y2 -= row[c] * b2[c];
        b0[i] = y0 / row[i], b1[i] = y1 / row[i], b2[i] = y2 / row[i];
        norm += b0[i] * b0[i] + b1[i] * b1[i] + b2[i] * b2[i];
    }
    /* Elimination leaves |Y - HB|^2 + ridge |B|^2 on the targets' diagonal. */
    for (size_t i = units; i < j->width; i++) residual += gram[i * stride + i];
    residual = fmax(residual - j->msdl->ridge * norm, 0);
    features[EG_INPUTS * units] = residual / (double)(EG_INPUTS * (j->length - skip));
    return EG_OK;
}

eg_status eg_msdl_corr(const eg_msdl *msdl, eg_variant variant, const double *window,
                       size_t length, void *workspace, double *features) {
    const eg_loops *loops = eg_loops_for(variant);
    if (!loops) return EG_UNSUPPORTED;
    if (!settings_are_valid(msdl)) return EG_BAD_SETTINGS;
    if (length < largest_skip(msdl) + 3 || length > EG_MAX_LENGTH) return EG_BAD_LENGTH;

    const job j = lay_out(msdl, loops, length, workspace);
    eg_status status = standardise(window, length, j.z);
    if (status != EG_OK) return status;
    make_inputs(&j);
    arrange_weights(&j);

    const int skip_count = msdl->skip_count;
    for (int first = 0; first < skip_count; first += EG_ROWS) {
        const int count = skip_count - first < EG_ROWS ? skip_count - first : EG_ROWS;
        run_reservoirs(&j, msdl->skips + first, msdl->radii + first, count);
        for (int r = 0; r < count; r++, features += readout_size(msdl)) {
            status = solve_readout(&j, j.grams[r], (size_t)msdl->skips[first + r], features);
            if (status != EG_OK) return status;
        }
    }
    for (int s = 0; s < skip_count; s++) {
        const size_t skip = (size_t)msdl->skips[s];
        features[s] = eg_lagged_correlation(loops, j.z, length, skip);
        features[skip_count + s] =
            eg_lagged_correlation(loops, j.differences + 1, length - 1, skip);
    }
    return EG_OK;
}
