/* The inner loops for 64-bit ARM, which always has NEON: 32 registers of 4 floats. */
#include "internal.h"

#ifdef EG_ARM64
#include <arm_neon.h>

#define LANES 4
#define TILE 3 /* at 4, gcc runs out of registers */
#define TARGET

typedef float32x4_t f32;
#define f32_load vld1q_f32
#define f32_store vst1q_f32
#define f32_splat vdupq_n_f32
#define f32_mul vmulq_f32
#define f32_min vminq_f32
#define f32_max vmaxq_f32
#define f32_add_pairs vpaddq_f32
#define f32_fma(a, b, c) vfmaq_f32(c, a, b)

/* A Pi's divider takes one vector at a time. An estimate and two Newton steps can be overlapped. */
static inline f32 f32_div(f32 a, f32 b) {
    f32 inverse = vrecpeq_f32(b);
    inverse = vmulq_f32(inverse, vrecpsq_f32(b, inverse));
    inverse = vmulq_f32(inverse, vrecpsq_f32(b, inverse));
    return vmulq_f32(a, inverse);
}

typedef float64x2_t f64;
#define f64_load vld1q_f64
#define f64_store vst1q_f64
#define f64_splat vdupq_n_f64
#define f64_add vaddq_f64
#define f64_fma(a, b, c) vfmaq_f64(c, a, b)
#define f64_from_low(x) vcvt_f64_f32(vget_low_f32(x))
#define f64_from_high vcvt_high_f64_f32

typedef int32x4_t i32;
#define i32_load vld1q_s32
#define i32_min vminq_s32
#define i32_splat vdupq_n_s32
#define i32_add vaddq_s32
#define i32_sub vsubq_s32
#define i32_sum vaddvq_s32
#define i32_count_greater(count, x, limit)                                                        \
    vsubq_s32(count, vreinterpretq_s32_u32(vcgtq_s32(x, limit)))

#include "loops_vector.h"

const eg_loops eg_loops_neon = {LANES, advance, add_gram, eliminate, add_moments, count_above};
#endif
