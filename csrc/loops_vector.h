/* The inner loops, written once for every instruction set.
 *
 * The including file defines LANES, TILE (the vectors across a tile of EG_ROWS rows, which must
 * fit in registers), TARGET, and the f32_, f64_ and i32_ operations. f32_add_pairs(a, b) gives
 * the sums of neighbouring lanes: a's, and then b's. */

#if defined(_MSC_VER) && !defined(__clang__)
#define INLINE static __forceinline
#else
#define INLINE static inline __attribute__((always_inline)) TARGET
#endif

#define EACH_ROW UNROLL for (size_t r = 0; r < EG_ROWS; r++)
#define EACH_VECTOR UNROLL for (size_t v = 0; v < vectors; v++)

/* Calls `tile` with its width, up to `most`, as a constant, so that its sums stay in registers. */
#define WITH_WIDTH(width, most, tile, ...)                                                        \
    do {                                                                                          \
        if ((width) >= most) tile(most, __VA_ARGS__);                                             \
        else if (most > 3 && (width) == 3) tile(3 % most, __VA_ARGS__);                           \
        else if (most > 2 && (width) == 2) tile(2 % most, __VA_ARGS__);                           \
        else tile(1, __VA_ARGS__);                                                                \
    } while (0)

INLINE f32 f32_tanh(f32 x) {
    x = f32_min(f32_max(x, f32_splat(-EG_TANH_LIMIT)), f32_splat(EG_TANH_LIMIT));
    const f32 square = f32_mul(x, x);
    f32 p = f32_splat(eg_tanh_p[0]), q = f32_splat(eg_tanh_q[0]);
    UNROLL for (size_t i = 1; i < EG_TANH_TERMS; i++) {
        p = f32_fma(square, p, f32_splat(eg_tanh_p[i]));
        q = f32_fma(square, q, f32_splat(eg_tanh_q[i]));
    }
    return f32_div(f32_mul(x, p), q);
}

/* sums[r][v] = the sum over k of left[r][k * left_step] * vector v of row k of `right`. */
INLINE void multiply_tile(size_t vectors, const float *const left[EG_ROWS], size_t left_step,
                          const float *right, size_t stride, size_t depth,
                          f32 sums[EG_ROWS][TILE]) {
    EACH_ROW EACH_VECTOR sums[r][v] = f32_splat(0);
    for (size_t k = 0; k < depth; k++, right += stride) {
        f32 row[TILE];
        EACH_VECTOR row[v] = f32_load(right + v * LANES);
        EACH_ROW {
            const f32 x = f32_splat(left[r][k * left_step]);
            EACH_VECTOR sums[r][v] = f32_fma(row[v], x, sums[r][v]);
        }
    }
}

INLINE void advance_tile(size_t vectors, const eg_step *step, size_t column) {
    const size_t stride = step->stride;
    const float *w_in = step->weights + step->units * stride + column;
    f32 sums[EG_ROWS][TILE];
    multiply_tile(vectors, step->past, 1, step->weights + column, stride, step->units, sums);
    EACH_VECTOR {
        f32 drive = f32_splat(0); /* the same for every skip */
        UNROLL for (size_t i = 0; i < EG_INPUTS; i++) {
            const f32 weights = f32_load(w_in + i * stride + v * LANES);
            drive = f32_fma(weights, f32_splat(step->input[i]), drive);
        }
        EACH_ROW f32_store(step->next[r] + column + v * LANES,
                           f32_fma(sums[r][v], f32_splat(step->radii[r]), drive));
    }
}

/* One unit of every reservoir, with a reservoir in each lane. */
INLINE void advance_unit(const eg_step *step, size_t unit, float states[EG_MAX_LANES]) {
    enum { PADDED_ROWS = 8 };
    const float *weights = step->last_rows + (unit + EG_MOST_TAIL - step->units) * step->stride;
    f32 sums[PADDED_ROWS];
    UNROLL for (size_t r = 0; r < PADDED_ROWS; r++) sums[r] = f32_splat(0);
    for (size_t at = 0; at < step->units; at += LANES) {
        const f32 row = f32_load(weights + at);
        EACH_ROW sums[r] = f32_fma(row, f32_load(step->past[r] + at), sums[r]);
    }
    /* Each round halves the lanes that a row's sum is spread over. */
    UNROLL for (size_t spread = LANES; spread > 1; spread >>= 1)
        UNROLL for (size_t i = 0; i < PADDED_ROWS / 2; i++)
            sums[i] = f32_add_pairs(sums[2 * i], sums[2 * i + 1]);
    float drive = 0;
    UNROLL for (size_t i = 0; i < EG_INPUTS; i++)
        drive += step->weights[(step->units + i) * step->stride + unit] * step->input[i];
    UNROLL for (size_t i = 0; i < (EG_ROWS + LANES - 1) / LANES; i++) {
        const f32 radii = f32_load(step->radii + i * LANES);
        f32_store(states + i * LANES, f32_tanh(f32_fma(sums[i], radii, f32_splat(drive))));
    }
}

static TARGET void advance(const eg_step *restrict step) {
    const size_t units = step->units;
    const size_t tail = units % LANES <= EG_MOST_TAIL ? units % LANES : 0;
    const size_t vectors = (units - tail + LANES - 1) / LANES;
    for (size_t unit = units - tail; unit < units; unit++) {
        float states[EG_MAX_LANES];
        advance_unit(step, unit, states);
        EACH_ROW step->next[r][unit] = states[r];
    }
    for (size_t v = 0; v < vectors; v += TILE)
        WITH_WIDTH(vectors - v, TILE, advance_tile, step, v * LANES);
    /* A pass of its own, because the tile leaves no registers for tanh's constants. All rows are
     * loaded before any is stored, so that an in-order core such as the A53 can overlap them. */
    for (size_t at = 0; at < vectors * LANES; at += LANES) {
        f32 sums[EG_ROWS];
        EACH_ROW sums[r] = f32_load(step->next[r] + at);
        EACH_ROW sums[r] = f32_tanh(sums[r]);
        EACH_ROW f32_store(step->next[r] + at, sums[r]);
    }
}

INLINE void gram_tile(size_t vectors, const float *rows, size_t count, size_t stride, size_t i,
                      size_t column, double *gram) {
    const float *left[EG_ROWS];
    f32 sums[EG_ROWS][TILE];
    EACH_ROW left[r] = rows + i + r;
    multiply_tile(vectors, left, stride, rows + column, stride, count, sums);
    EACH_ROW EACH_VECTOR {
        double *low = gram + (i + r) * stride + column + v * LANES, *high = low + LANES / 2;
        f64_store(low, f64_add(f64_load(low), f64_from_low(sums[r][v])));
        f64_store(high, f64_add(f64_load(high), f64_from_high(sums[r][v])));
    }
}

static TARGET void add_gram(const float *rows, size_t count, size_t width, size_t stride,
                            double *gram) {
    /* The lower triangle, because its ragged edge is then made of rows, which need no padding. */
    for (size_t i = 0; i < width; i += EG_ROWS) {
        const size_t last_row = (i + EG_ROWS < width ? i + EG_ROWS : width) - 1;
        const size_t vectors = last_row / LANES + 1;
        for (size_t v = 0; v < vectors; v += TILE)
            WITH_WIDTH(vectors - v, TILE, gram_tile, rows, count, stride, i, v * LANES, gram);
    }
}

static TARGET void eliminate(double *gram, size_t pivots, size_t width, size_t stride) {
    const size_t lanes = LANES / 2;
    for (size_t p = 0; p < pivots; p++) {
        const double *pivot = gram + p * stride, scale = -1 / pivot[p];
        for (size_t i = p + 1; i < width; i++) {
            const f64 factor = f64_splat(pivot[i] * scale);
            double *row = gram + i * stride;
            for (size_t j = i / lanes * lanes; j < width; j += lanes)
                f64_store(row + j, f64_fma(f64_load(pivot + j), factor, f64_load(row + j)));
        }
    }
}

INLINE double f64_sum(f64 x) {
    double lanes[LANES / 2], sum = 0;
    f64_store(lanes, x);
    UNROLL for (size_t i = 0; i < LANES / 2; i++) sum += lanes[i];
    return sum;
}

static TARGET void add_moments(const double *x, const double *y, size_t count,
                               eg_moments *moments) {
    const f64 x_shift = f64_splat(-moments->x_mean), y_shift = f64_splat(-moments->y_mean);
    f64 xx = f64_splat(0), yy = xx, xy = xx;
    for (size_t t = 0; t < count; t += LANES / 2) {
        const f64 a = f64_add(f64_load(x + t), x_shift), b = f64_add(f64_load(y + t), y_shift);
        xx = f64_fma(a, a, xx), yy = f64_fma(b, b, yy), xy = f64_fma(a, b, xy);
    }
    moments->xx += f64_sum(xx), moments->yy += f64_sum(yy), moments->xy += f64_sum(xy);
}

INLINE i32 outputs_at(const eg_taps *x, size_t t) {
    return i32_add(i32_add(i32_load(x->a + t), i32_load(x->b + t)),
                   i32_sub(i32_load(x->c + t), i32_load(x->total + t)));
}

/* Outputs are compared as they are made, and never stored. */
INLINE void count_tile(size_t vectors, const eg_taps *x, const int32_t *biases, int32_t *counts) {
#define FOUR(value) value, value, value, value
    static const int32_t edge[2 * EG_MAX_LANES] = {FOUR(FOUR(INT32_MAX)), FOUR(FOUR(INT32_MIN))};
    i32 limits[EG_BIASES], above[EG_BIASES];
    size_t t = 0;
    EACH_VECTOR limits[v] = i32_splat(biases[v]), above[v] = i32_splat(0);
    for (; t + LANES <= x->length; t += LANES) {
        const i32 outputs = outputs_at(x, t);
        EACH_VECTOR above[v] = i32_count_greater(above[v], outputs, limits[v]);
    }
    /* Lanes past the end become INT32_MIN, which exceeds no bias. */
    const i32 last = i32_min(outputs_at(x, t), i32_load(edge + EG_MAX_LANES - (x->length - t)));
    EACH_VECTOR counts[v] = i32_sum(i32_count_greater(above[v], last, limits[v]));
}

static TARGET void count_above(const eg_taps *taps, const int32_t *biases, size_t bias_count,
                               int32_t *counts) {
    WITH_WIDTH(bias_count, EG_BIASES, count_tile, taps, biases, counts);
}
