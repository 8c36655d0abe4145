/* The inner loops for x86-64 with AVX-512F: 32 registers of 16 floats. */
#include "internal.h"

#ifdef EG_X86_64
#include <immintrin.h>

#define LANES 16
#define TILE 4
#if defined(__GNUC__) || defined(__clang__)
#define TARGET __attribute__((target("avx512f")))
#else
#define TARGET
#endif

typedef __m512 f32;
#define f32_load _mm512_loadu_ps
#define f32_store _mm512_storeu_ps
#define f32_splat _mm512_set1_ps
#define f32_mul _mm512_mul_ps
#define f32_div _mm512_div_ps
#define f32_min _mm512_min_ps
#define f32_max _mm512_max_ps
#define f32_fma _mm512_fmadd_ps

static inline TARGET f32 f32_add_pairs(f32 a, f32 b) {
    const __m512i even =
        _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
    const __m512i odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
    return _mm512_add_ps(_mm512_permutex2var_ps(a, even, b), _mm512_permutex2var_ps(a, odd, b));
}

typedef __m512d f64;
#define f64_load _mm512_loadu_pd
#define f64_store _mm512_storeu_pd
#define f64_splat _mm512_set1_pd
#define f64_add _mm512_add_pd
#define f64_fma _mm512_fmadd_pd
#define f64_from_low(x) _mm512_cvtps_pd(_mm512_castps512_ps256(x))
#define f64_from_high(x)                                                                          \
    _mm512_cvtps_pd(_mm256_castpd_ps(_mm512_extractf64x4_pd(_mm512_castps_pd(x), 1)))

typedef __m512i i32;
#define i32_load _mm512_loadu_si512
#define i32_min _mm512_min_epi32
#define i32_splat _mm512_set1_epi32
#define i32_add _mm512_add_epi32
#define i32_sub _mm512_sub_epi32
#define i32_sum _mm512_reduce_add_epi32
#define i32_count_greater(count, x, limit)                                                        \
    _mm512_mask_add_epi32(count, _mm512_cmplt_epi32_mask(limit, x), count, _mm512_set1_epi32(1))

#include "loops_vector.h"

const eg_loops eg_loops_avx512 = {LANES, advance, add_gram, eliminate, add_moments, count_above};
#endif
