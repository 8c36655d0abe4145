/* The inner loops for x86-64 with AVX2 and FMA: 16 registers of 8 floats. */
#include "internal.h"

#ifdef EG_X86_64
#include <immintrin.h>

#define LANES 8
#define TILE 2
#if defined(__GNUC__) || defined(__clang__)
#define TARGET __attribute__((target("avx2,fma")))
#else
#define TARGET
#endif

typedef __m256 f32;
#define f32_load _mm256_loadu_ps
#define f32_store _mm256_storeu_ps
#define f32_splat _mm256_set1_ps
#define f32_mul _mm256_mul_ps
#define f32_div _mm256_div_ps
#define f32_min _mm256_min_ps
#define f32_max _mm256_max_ps
#define f32_fma _mm256_fmadd_ps

static inline TARGET f32 f32_add_pairs(f32 a, f32 b) {
    const __m256d by_halves = _mm256_castps_pd(_mm256_hadd_ps(a, b));
    return _mm256_castpd_ps(_mm256_permute4x64_pd(by_halves, _MM_SHUFFLE(3, 1, 2, 0)));
}

typedef __m256d f64;
#define f64_load _mm256_loadu_pd
#define f64_store _mm256_storeu_pd
#define f64_splat _mm256_set1_pd
#define f64_add _mm256_add_pd
#define f64_fma _mm256_fmadd_pd
#define f64_from_low(x) _mm256_cvtps_pd(_mm256_castps256_ps128(x))
#define f64_from_high(x) _mm256_cvtps_pd(_mm256_extractf128_ps(x, 1))

typedef __m256i i32;
#define i32_load(p) _mm256_loadu_si256((const __m256i *)(p))
#define i32_min _mm256_min_epi32
#define i32_splat _mm256_set1_epi32
#define i32_add _mm256_add_epi32
#define i32_sub _mm256_sub_epi32
#define i32_count_greater(count, x, limit) _mm256_sub_epi32(count, _mm256_cmpgt_epi32(x, limit))

static inline TARGET int32_t i32_sum(i32 x) {
    __m128i sum = _mm_add_epi32(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
    sum = _mm_add_epi32(sum, _mm_srli_si128(sum, 8));
    return _mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_srli_si128(sum, 4)));
}

#include "loops_vector.h"

const eg_loops eg_loops_avx2 = {LANES, advance, add_gram, eliminate, add_moments, count_above};
#endif
