#include "steps.h"

const char *eg_state_name(eg_state state) {
    static const char *const NAMES[] = {
        [EG_WARMING_UP] = "warming_up",
        [EG_CLEAN_AIR] = "clean_air",
        [EG_EXPOSED] = "exposed",
        [EG_FAULT] = "fault",
    };
    return NAMES[state];
}

const char *eg_reason_name(eg_reason reason) {
    static const char *const NAMES[] = {
        [EG_SETTLING] = "settling",
        [EG_UNFAMILIAR] = "unfamiliar",
        [EG_AMBIGUOUS] = "ambiguous",
        [EG_ANOTHER_DAY] = "another_day",
        [EG_SLOW_RISE] = "slow_rise",
        [EG_UNUSUAL] = "unusual",
        [EG_GAP] = "gap",
        [EG_RAILED] = "railed",
        [EG_STUCK] = "stuck",
        [EG_SCAN_TIMING] = "scan_timing",
        [EG_TOO_SLOW] = "too_slow",
        [EG_RESTART] = "restart",
        [EG_NOT_SETTLED] = "not_settled",
        [EG_GAS_NAMED] = "gas_named",
        [EG_NO_CLEAN_LABEL] = "no_clean_label",
        [EG_NONE_IN_FORCE] = "none_in_force",
        [EG_NO_GAS] = "no_gas",
        [EG_NOT_CALIBRATED] = "not_calibrated",
        [EG_TOO_WEAK] = "too_weak",
        [EG_TOO_STRONG] = "too_strong",
        [EG_UNLIKE_CALIBRATION] = "unlike_calibration",
        [EG_DRIFTED] = "drifted",
    };
    return NAMES[reason];
}
