/* Which inner loops this build has, and which of them this processor can run. */
#include "internal.h"

#if defined(EG_X86_64) && defined(_MSC_VER)
#include <intrin.h>

static int x86_supports(eg_variant variant) {
    const int fma_and_xsave = (1 << 12) | (1 << 27);
    /* The operating system must also save the wide registers. */
    const unsigned saved_registers = variant == EG_AVX2 ? 0x06u : 0xe6u;
    int basic[4], extended[4];
    __cpuidex(basic, 1, 0);
    if ((basic[2] & fma_and_xsave) != fma_and_xsave) return 0;
    if ((_xgetbv(0) & saved_registers) != saved_registers) return 0;
    __cpuidex(extended, 7, 0);
    return (extended[1] >> (variant == EG_AVX2 ? 5 : 16)) & 1;
}
#elif defined(EG_X86_64)
static int x86_supports(eg_variant variant) {
    if (variant == EG_AVX512) return __builtin_cpu_supports("avx512f") != 0;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
#endif

const eg_loops *eg_loops_for(eg_variant variant) {
    switch (variant) {
    case EG_PORTABLE: return &eg_loops_portable;
#if defined(EG_X86_64)
    case EG_AVX2: return &eg_loops_avx2;
    case EG_AVX512: return &eg_loops_avx512;
#elif defined(EG_ARM64)
    case EG_NEON: return &eg_loops_neon;
#endif
    default: return NULL;
    }
}

const char *eg_variant_name(eg_variant variant) {
    static const char *const names[EG_VARIANT_COUNT] = {"portable", "neon", "avx2", "avx512"};
    return (unsigned)variant < EG_VARIANT_COUNT ? names[variant] : "unknown";
}

int eg_variant_supported(eg_variant variant) {
#if defined(EG_X86_64)
    if (variant == EG_AVX2 || variant == EG_AVX512) return x86_supports(variant);
#endif
    return eg_loops_for(variant) != NULL;
}

eg_variant eg_best_variant(void) {
    int variant = EG_VARIANT_COUNT - 1;
    while (!eg_variant_supported((eg_variant)variant)) variant--;
    return (eg_variant)variant;
}
