#include "real.h"

static bool is_gas(const eg_smell *smell, int label) {
    return label != EG_NO_LABEL && label != smell->settings->judge.clean;
}

static bool is_clean(const eg_smell *smell, int label) {
    return label != EG_NO_LABEL && label == smell->settings->judge.clean;
}

static void set_origin(eg_smell *smell, const eg_real *levels) {
    memcpy(smell->origin, levels, smell->settings->judge.channels * sizeof *levels);
}

void eg_smell_begin(eg_smell *smell, const eg_smell_settings *settings, eg_real *memory) {
    const eg_judge *judge = &settings->judge;
    const size_t channels = judge->channels;
    memset(smell, 0, sizeof *smell);
    memset(memory, 0, (3 * channels + (size_t)judge->labels) * sizeof *memory);
    smell->settings = settings;
    smell->origin = eg_borrow(&memory, channels);
    smell->scratch = eg_borrow(&memory, channels);
    eg_real *recent_levels = eg_borrow(&memory, channels);
    smell->recent_air = (eg_recent_air){channels, settings->zeroing_windows, recent_levels, 0};
    smell->evidence = (eg_evidence){judge->labels, judge->clean, EG_NO_LABEL, memory};
    if (settings->clean_levels) set_origin(smell, settings->clean_levels);
    eg_smell_interrupt(smell);
}

void eg_smell_interrupt(eg_smell *smell) {
    smell->creep = (eg_creep){smell->settings->stride, 0, 0, 0, 0};
    smell->evidence.standing = EG_NO_LABEL;
    smell->recent_air.count = 0;
    smell->has_named = smell->reads_as_gas = false;
    smell->state = EG_NO_STATE;
    smell->reason = EG_NO_REASON;
}

void eg_smell_rezero(eg_smell *smell) {
    memset(&smell->slow_rise, 0, sizeof smell->slow_rise);
    smell->evidence.standing = EG_NO_LABEL;
    smell->reads_as_gas = false;
}

static eg_real rise_of(const eg_smell *smell, const eg_real *levels) {
    const eg_smell_settings *settings = smell->settings;
    return eg_rise(levels, smell->origin, settings->directions, settings->judge.channels,
                   smell->scratch);
}

static bool is_creeping(eg_smell *smell, eg_window window) {
    if (!smell->settings->clean_levels) return false;
    /* Before the first name, nobody saw where the level came from. */
    const bool is_sudden = window.motion != EG_STEADY || !smell->has_named;
    return eg_creep_add(&smell->creep, rise_of(smell, window.levels), is_sudden);
}

/* Takes each window that has no gas's name. */
static bool is_slow_rise(eg_smell *smell, const eg_real *levels, bool looks_clean, bool creeps) {
    const eg_smell_settings *settings = smell->settings;
    eg_slow_rise *last_day = &smell->slow_rise;
    if (!settings->clean_levels) return false;
    if (looks_clean && !last_day->count) set_origin(smell, levels); /* each day has its pattern */
    const eg_real rise = rise_of(smell, levels);
    const bool came_unseen = looks_clean || creeps || last_day->has_crept;
    if (came_unseen && eg_slow_rise_creeps_to(last_day, rise, settings->weak_response)) return true;
    if (looks_clean) eg_slow_rise_follow(last_day, rise, settings->window_ms);
    return false;
}

static void rename_to(eg_answer *answer, int gas) {
    answer->gas = gas;
    if (gas != EG_NO_LABEL)
        answer->doubt = EG_NO_REASON;
    else if (!answer->doubt)
        answer->doubt = EG_AMBIGUOUS;
}

static bool enter(eg_smell *smell, eg_state state, eg_reason reason) {
    const bool is_news = state != smell->state || reason != smell->reason;
    smell->state = state;
    smell->reason = reason;
    return is_news;
}

eg_answer eg_smell_add(eg_smell *smell, eg_window window, eg_inference inference) {
    const eg_smell_settings *settings = smell->settings;
    const bool is_steady = window.motion == EG_STEADY;
    const bool is_trusted = window.is_warm || smell->has_named;
    const eg_judgement own =
        eg_judge_window(&settings->judge, inference, window.shifted, is_trusted, false);
    const int own_gas = own.doubt ? EG_NO_LABEL : own.likeliest;
    eg_answer answer = {own_gas, own.doubt, own, false, false};
    eg_recent_air_add(&smell->recent_air, window.levels, is_steady);
    if (!is_trusted) {
        answer.is_news = smell->state && enter(smell, EG_WARMING_UP, EG_SETTLING);
        return answer;
    }
    answer.counts_for_drift = window.number % settings->drift_windows == 0;

    const bool creeps = is_creeping(smell, window);
    if (settings->steadies) {
        /* Clean air is where a creep ends, and never on its way. */
        const bool is_passing = window.motion == EG_MOVING || (creeps && !is_clean(smell, own_gas));
        rename_to(&answer, eg_evidence_add(&smell->evidence, inference.probabilities, own_gas,
                                           own.doubt == EG_UNFAMILIAR, is_passing));
    }
    const bool looks_clean = is_clean(smell, answer.gas), is_named = is_gas(smell, answer.gas);
    smell->has_named |= looks_clean || is_named;
    smell->reads_as_gas &= is_steady && !looks_clean;
    smell->reads_as_gas |= is_named || is_gas(smell, own_gas);

    if (!is_named && is_slow_rise(smell, window.levels, looks_clean, creeps)) {
        rename_to(&answer, EG_NO_LABEL);
        answer.is_news = enter(smell, EG_EXPOSED, EG_SLOW_RISE);
    } else {
        answer.is_news = enter(smell, looks_clean ? EG_CLEAN_AIR : EG_EXPOSED, answer.doubt);
    }
    return answer;
}
