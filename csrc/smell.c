#include "real.h"

/* settling.c goes by the median of this much time, so it sees a sudden move only some windows late. */
static const eg_real MOTION_LAG_MS = 6000;

static bool is_gas(const eg_smell *smell, int label) {
    return label != EG_NO_LABEL && label != smell->settings->judge.clean;
}

static bool is_clean(const eg_smell *smell, int label) {
    return label != EG_NO_LABEL && label == smell->settings->judge.clean;
}

static void set_origin(eg_smell *smell, const eg_real *levels) {
    memcpy(smell->origin, levels, smell->settings->judge.channels * sizeof *levels);
}

size_t eg_smell_memory(const eg_smell_settings *settings) {
    enum { BY_CHANNEL = 5, BY_LABEL = 2 };
    return BY_CHANNEL * settings->judge.channels + BY_LABEL * (size_t)settings->judge.labels;
}

void eg_smell_begin(eg_smell *smell, const eg_smell_settings *settings, eg_real *memory) {
    const eg_judge *judge = &settings->judge;
    const size_t channels = judge->channels;
    memset(smell, 0, sizeof *smell);
    memset(memory, 0, eg_smell_memory(settings) * sizeof *memory);
    smell->settings = settings;
    smell->origin = eg_borrow(&memory, channels);
    smell->scratch = eg_borrow(&memory, channels);
    smell->blend = eg_borrow(&memory, (size_t)judge->labels);
    eg_real *lowest = eg_borrow(&memory, channels), *highest = eg_borrow(&memory, channels);
    smell->cycle = (eg_cycle){channels, settings->cycle_windows, 0, lowest, highest};
    eg_real *recent_levels = eg_borrow(&memory, channels);
    smell->recent_air = (eg_recent_air){channels, settings->zeroing_cycles, recent_levels, 0};
    smell->belief = memory;
    if (settings->clean_levels) set_origin(smell, settings->clean_levels);
    eg_smell_interrupt(smell);
}

static void end_the_stay(eg_smell *smell) {
    smell->standing = EG_NO_LABEL;
    smell->is_in_a_stay = smell->reads_as_gas = false;
}

void eg_smell_interrupt(eg_smell *smell) {
    end_the_stay(smell);
    eg_watch_interrupt(&smell->watch);
    smell->creep = (eg_creep){smell->settings->stride, 0, 0, 0, 0};
    smell->cycle.count = smell->recent_air.count = smell->clean_air.alike = 0;
    smell->has_named = smell->came_suddenly = false;
    smell->state = EG_NO_STATE;
    smell->reason = EG_NO_REASON;
}

void eg_smell_rezero(eg_smell *smell) {
    memset(&smell->slow_rise, 0, sizeof smell->slow_rise);
    memset(&smell->clean_air, 0, sizeof smell->clean_air);
    memset(&smell->watch, 0, sizeof smell->watch);
    end_the_stay(smell);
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

/* Takes the middle of each duty cycle that ends with no gas's name, and NULL within a cycle. */
static bool is_slow_rise(eg_smell *smell, const eg_real *levels, bool is_familiar, bool creeps) {
    const eg_smell_settings *settings = smell->settings;
    eg_slow_rise *last_day = &smell->slow_rise;
    if (!settings->clean_levels) return false;
    if (!levels) return last_day->has_crept;
    /* Only familiar air sets the day's low. Otherwise a return to training's air, after a spell of
     * cleaner air, would count as a slow rise. */
    const bool is_followed = smell->cycle_looks_clean && is_familiar;
    if (is_followed && !last_day->count) set_origin(smell, levels); /* each day has its pattern */
    const eg_real rise = rise_of(smell, levels);
    const bool came_unseen = smell->cycle_looks_clean || creeps || last_day->has_crept;
    if (came_unseen && eg_slow_rise_creeps_to(last_day, rise, settings->weak_response)) return true;
    if (is_followed)
        eg_slow_rise_follow(last_day, rise, settings->window_ms * settings->cycle_windows);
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

/* A window earns a name by itself, if the stay's belief agrees. The name then stands for as long as
 * both lean to it. */
static int name_in_the_stay(eg_smell *smell, eg_judgement own, int leader, bool may_earn) {
    if (leader != smell->standing) smell->standing = EG_NO_LABEL;
    if (own.likeliest != leader) return EG_NO_LABEL;
    if (!own.doubt && may_earn) smell->standing = leader;
    /* clean_air.c says whether clean air outlasts a doubt. After a re-zero no gas's name does, since
     * no earlier window shows how far the gas has moved with the air. Nor does a grade, since a
     * piece in doubt is on its way to the next. */
    const bool is_lasting =
        is_gas(smell, leader) && !own.is_blended && !eg_is_grade(&smell->settings->judge, leader);
    const bool outlasts_doubt = own.doubt == EG_AMBIGUOUS && is_lasting;
    return !own.doubt || outlasts_doubt ? smell->standing : EG_NO_LABEL;
}

/* Names the window from its own evidence, and from that of the windows before it. */
static void steady(eg_smell *smell, eg_window window, eg_answer *answer, bool creeps) {
    const eg_judge *judge = &smell->settings->judge;
    const eg_judgement own = answer->own;
    const bool is_moving = window.motion == EG_MOVING, leans_to_gas = is_gas(smell, own.likeliest);
    /* A level that moves or creeps may only be passing through a gas's range. But to creep
     * through a grade's range is to have that grade. */
    const bool is_passing = is_moving || (creeps && leans_to_gas && !eg_is_grade(judge, own.likeliest));
    if (is_passing && own.doubt == EG_UNFAMILIAR) smell->standing = EG_NO_LABEL;
    smell->awaits_air &= !is_clean(smell, answer->gas);
    const bool waits = smell->awaits_air && leans_to_gas;

    const int leader =
        eg_believe(smell->belief, judge->labels, own.probabilities, smell->is_in_a_stay && !is_moving);
    smell->is_in_a_stay = true;
    int label = name_in_the_stay(smell, own, leader, !is_passing && !waits);

    if (smell->settings->clean_levels && !judge->gives_no_names) {
        const bool is_air = eg_clean_air_add(smell, window, own, is_clean(smell, label));
        if (is_air && (label == EG_NO_LABEL || own.novelty > 1)) label = judge->clean;
        if (is_clean(smell, label) && is_gas(smell, smell->standing)) smell->standing = EG_NO_LABEL;
        if (!is_air && smell->state == EG_CLEAN_AIR) /* this window begins another stay */
            eg_believe(smell->belief, judge->labels, own.probabilities, false);
    }
    if (waits) answer->doubt = EG_ANOTHER_DAY;
    rename_to(answer, label);
}

/* For a model that watches, the level says whether the air is usual, and a name only says why not.
 * Air that wanders may pass through a gas's range, and its wandering is no drift. */
static void tell_from_usual_air(eg_smell *smell, eg_window window, eg_answer *answer,
                                const eg_real *cycle_levels) {
    const eg_smell_settings *settings = smell->settings;
    const size_t channels = settings->judge.channels;
    eg_watch *watch = &smell->watch;
    if (cycle_levels) {
        const eg_real shift =
            eg_watched_level(window.shifted, channels) - eg_watched_level(window.levels, channels);
        eg_watch_add(watch, settings->watch, eg_watched_level(cycle_levels, channels), shift,
                     settings->window_ms * settings->cycle_windows);
    }
    const bool is_named = is_gas(smell, answer->gas) && (watch->alarm || watch->is_beyond_training);
    const bool is_usual = !is_named && !watch->alarm;
    if (!is_named) rename_to(answer, is_usual ? settings->judge.clean : EG_NO_LABEL);
    smell->has_named |= is_usual || is_named;
    smell->awaits_air &= !is_usual;
    smell->reads_as_gas = !is_usual;
    answer->counts_for_drift = false;
    answer->is_news =
        enter(smell, is_usual ? EG_CLEAN_AIR : EG_EXPOSED, is_named ? EG_NO_REASON : watch->alarm);
}

static void tell_from_clean_air(eg_smell *smell, eg_window window, eg_answer *answer,
                                const eg_real *cycle_levels, bool creeps) {
    const eg_judgement own = answer->own;
    const bool is_steady = window.motion == EG_STEADY;
    const bool looks_clean = is_clean(smell, answer->gas), is_named = is_gas(smell, answer->gas);
    smell->has_named |= looks_clean || is_named;
    smell->reads_as_gas &= is_steady && !looks_clean;
    smell->reads_as_gas |= is_named || (!own.doubt && is_gas(smell, own.likeliest));
    smell->cycle_looks_clean &= looks_clean;
    const eg_real stride_ms = (eg_real)smell->creep.took * (eg_real)smell->settings->window_ms;
    const bool is_sudden = !is_steady || (creeps && stride_ms <= MOTION_LAG_MS);
    smell->came_suddenly |= is_sudden && !smell->slow_rise.has_crept;

    if (!is_named && is_slow_rise(smell, cycle_levels, own.novelty <= 1, creeps)) {
        rename_to(answer, EG_NO_LABEL);
        const eg_reason reason = smell->came_suddenly ? answer->doubt : EG_SLOW_RISE;
        answer->is_news = enter(smell, EG_EXPOSED, reason);
    } else {
        smell->came_suddenly &= !(looks_clean && is_steady);
        answer->is_news = enter(smell, looks_clean ? EG_CLEAN_AIR : EG_EXPOSED, answer->doubt);
    }
}

static void list_candidates(const eg_smell *smell, eg_answer *answer) {
    const eg_smell_settings *settings = smell->settings;
    const eg_judge *judge = &settings->judge;
    const eg_judgement *own = &answer->own;
    eg_candidates *list = &answer->candidates;
    /* All windows of one piece err alike, so earlier ones would only add false certainty. */
    const bool has_belief = settings->steadies && !judge->grades;
    eg_list_candidates(judge, own, answer->gas, has_belief ? smell->belief : own->probabilities, list);
    if (!list->count) return;
    if (eg_is_grade(judge, list->labels[0])) answer->grade = eg_mean_grade(judge, own->probabilities);
    if (settings->watch && answer->gas == EG_NO_LABEL && is_clean(smell, list->labels[0])) {
        list->count = 0; /* the alarm rules out usual air, and it is like nothing else */
        answer->doubt = EG_UNFAMILIAR;
    }
}

eg_answer eg_smell_add(eg_smell *smell, eg_window window, const eg_inference *inferences) {
    const eg_smell_settings *settings = smell->settings;
    const eg_judge *judge = &settings->judge;
    const bool is_trusted = window.is_warm || smell->has_named;
    eg_judgement own = window.is_shifted
                           ? eg_judge_shares(judge, inferences, window.shifted, is_trusted, smell->blend)
                           : eg_judge_window(judge, *inferences, window.shifted, is_trusted, false);
    eg_extend_last_grade(judge, window.shifted, &own, smell->blend);
    eg_answer answer = {
        .gas = own.doubt ? EG_NO_LABEL : own.likeliest, .doubt = own.doubt, .own = own, .grade = NAN};
    smell->cycle_looks_clean |= !smell->cycle.count;
    const eg_real *cycle_levels = eg_cycle_add(&smell->cycle, window.levels);
    eg_recent_air_add(&smell->recent_air, cycle_levels, window.motion == EG_STEADY);
    if (!is_trusted) {
        smell->cycle_looks_clean = false;
        answer.is_news = smell->state && enter(smell, EG_WARMING_UP, EG_SETTLING);
        return answer;
    }
    answer.counts_for_drift = window.number % settings->drift_windows == 0;
    answer.drift_anomaly = own.anomaly - (is_clean(smell, own.likeliest) ? settings->usual_anomaly_of_air
                                                                         : settings->usual_anomaly_of_gas);

    const bool creeps = is_creeping(smell, window);
    if (settings->steadies) steady(smell, window, &answer, creeps);
    if (settings->watch)
        tell_from_usual_air(smell, window, &answer, cycle_levels);
    else
        tell_from_clean_air(smell, window, &answer, cycle_levels, creeps);
    list_candidates(smell, &answer);
    return answer;
}
