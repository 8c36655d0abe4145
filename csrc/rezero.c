#include "real.h"

void eg_recent_air_add(eg_recent_air *air, const eg_real *levels, bool is_steady) {
    if (!is_steady) air->count = 0;
    if (!is_steady || !levels) return;
    if (air->count < air->span) air->count++;
    for (size_t c = 0; c < air->channels; c++)
        air->levels[c] += (levels[c] - air->levels[c]) / (eg_real)air->count;
}

/* A person may know better than the model which air is clean, but not where it will settle. */
eg_reason eg_rezero_refusal(bool is_settled, bool is_gas_named, bool force) {
    if (!is_settled) return EG_NOT_SETTLED;
    return is_gas_named && !force ? EG_GAS_NAMED : EG_NO_REASON;
}
