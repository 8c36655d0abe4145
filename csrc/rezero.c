#include "steps.h"

void eg_recent_air_add(eg_recent_air *air, const double *levels, bool is_steady) {
    if (!is_steady) {
        air->count = 0;
        return;
    }
    if (air->count < air->span) air->count++;
    for (size_t c = 0; c < air->channels; c++)
        air->levels[c] += (levels[c] - air->levels[c]) / air->count;
}

/* A person may know better than the model which air is clean, but not where it will settle. */
eg_rezero_answer eg_rezero_ask(bool is_settled, bool is_gas_named, bool force) {
    if (!is_settled) return EG_NOT_SETTLED;
    return is_gas_named && !force ? EG_GAS_NAMED : EG_REZEROED;
}
