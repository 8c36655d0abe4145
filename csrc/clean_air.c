/* Air that a window's own name leaves in doubt. It goes by the levels of training's clean air. */
#include "real.h"

/* The furthest that air may lie from training's, as a mean over the channels: a factor of two. */
static const eg_real FURTHEST = EG_REAL(0.6931471805599453);
/* Of a weak response. A step of this size towards gas is no wander of clean air. */
static const eg_real GAS_SHARE = EG_REAL(1.0 / 2);
/* Clean air that slowly grows unfamiliar is followed to this novelty, and is called clean again
 * only below 1. So the state changes once where it would flicker. */
static const eg_real MOST_NOVELTY = EG_REAL(1.5);
/* In mean deviations. Normal noise goes this far once in a million windows. */
static const eg_real NOISE_REACH = 6;
/* In windows, for the recent means: enough to know the noise, and few enough to follow a drift. */
enum { RECENT = 64 };
/* A longer window is no flicker, and a smell should not wait for a second one. */
static const uint32_t LONGEST_DOUBT_MS = 60000;

/* How far the levels lie beyond clean air's usual range, on the side of gas. */
typedef struct {
    eg_real excess; /* on the median channel */
    bool is_bounded; /* no channel is further beyond its range than half of that range's width */
} place;

static place place_of(const eg_smell *smell, const eg_real *levels) {
    const eg_smell_settings *settings = smell->settings;
    const size_t channels = settings->judge.channels;
    const eg_real *lowest = settings->judge.lowest + (size_t)settings->judge.clean * channels;
    const eg_real *highest = settings->judge.highest + (size_t)settings->judge.clean * channels;
    bool is_bounded = true;
    size_t count = 0;
    for (size_t c = 0; c < channels; c++) {
        const int direction = settings->directions[c];
        const eg_real above = levels[c] - highest[c], below = lowest[c] - levels[c];
        const eg_real beyond = direction > 0 ? above : direction < 0 ? below : eg_max(above, below);
        is_bounded &= beyond <= (highest[c] - lowest[c]) / 2;
        if (direction) smell->scratch[count++] = beyond;
    }
    return (place){count ? eg_median(smell->scratch, count) : 0, is_bounded};
}

static bool is_nearest_to_air(const eg_judge *judge, const eg_real *levels) {
    const eg_real from_air = eg_distance(judge, judge->clean, levels);
    for (int label = 0; label < judge->labels; label++)
        if (label != judge->clean && eg_distance(judge, label, levels) <= eg_max(from_air, 0))
            return false;
    return from_air <= FURTHEST;
}

static eg_real rise_from_air(const eg_smell *smell, const eg_real *levels) {
    const eg_smell_settings *settings = smell->settings;
    return eg_rise(levels, settings->clean_levels, settings->directions, settings->judge.channels,
                   smell->scratch);
}

static bool is_like_air(const eg_smell *smell, eg_window window, eg_judgement own, place at) {
    const eg_real *levels = window.shifted;
    const eg_judge *judge = &smell->settings->judge;
    const eg_clean_air *recent = &smell->clean_air;
    const bool leans_to_gas = own.likeliest != judge->clean;
    if (leans_to_gas && own.probabilities[own.likeliest] >= judge->after_recovery) return false;
    if (leans_to_gas && own.is_blended && own.novelty <= 1) return false;
    /* On a day when air reads cleaner than in training, a smell can land between the two. */
    const eg_real step = GAS_SHARE * smell->settings->weak_response;
    if (recent->count && at.excess > recent->least_excess + step) return false;
    /* Training's range holds every day's air. A re-zero says which of them today's is. */
    if (window.is_shifted && rise_from_air(smell, levels) > 0) return false;
    return at.excess <= 0 && at.is_bounded && is_nearest_to_air(judge, levels);
}

static bool is_as_of_late(const eg_smell *smell, eg_judgement own) {
    const eg_judge *judge = &smell->settings->judge;
    const eg_clean_air *recent = &smell->clean_air;
    const eg_real limit = eg_min(recent->novelty + NOISE_REACH * recent->deviation, MOST_NOVELTY);
    return own.probabilities[judge->clean] >= judge->rules.clean_probability &&
           own.novelty <= eg_max(limit, 1);
}

static void remember(eg_smell *smell, eg_real novelty, eg_real excess) {
    eg_clean_air *recent = &smell->clean_air;
    const eg_real bounded = eg_min(novelty, MOST_NOVELTY);
    const eg_real deviation = recent->count ? eg_abs(bounded - recent->novelty) : 0;
    if (recent->count < RECENT) recent->count++;
    recent->novelty += (bounded - recent->novelty) / (eg_real)recent->count;
    recent->deviation += (deviation - recent->deviation) / (eg_real)recent->count;
    recent->excess += (excess - recent->excess) / (eg_real)recent->count;
    /* Unfamiliar air is never followed towards gas, or a smell could creep in with it. */
    const bool is_known = novelty <= 1 || recent->count <= smell->settings->cycle_windows;
    if (is_known || recent->excess < recent->least_excess) recent->least_excess = recent->excess;
}

bool eg_clean_air_add(eg_smell *smell, eg_window window, eg_judgement own, bool is_named_clean) {
    const eg_smell_settings *settings = smell->settings;
    eg_clean_air *recent = &smell->clean_air;
    const place at = place_of(smell, window.shifted);
    const bool was_clean = smell->state == EG_CLEAN_AIR;
    const bool is_alike = is_named_clean || is_like_air(smell, window, own, at);
    recent->alike = is_alike ? recent->alike + (recent->alike < settings->cycle_windows) : 0;

    /* Within a duty cycle, a gas's last scan may read as air's first does. */
    const bool begins = recent->alike == settings->cycle_windows && window.motion != EG_MOVING;
    if (is_named_clean || (was_clean ? is_alike || is_as_of_late(smell, own) : begins)) {
        remember(smell, own.novelty, at.excess);
        recent->is_in_doubt = false;
        return true;
    }
    const bool reads_as_gas = !own.doubt && own.likeliest != settings->judge.clean;
    const bool is_decisive = at.excess > (reads_as_gas ? 0 : GAS_SHARE * settings->weak_response);
    const bool may_wait = settings->window_ms <= LONGEST_DOUBT_MS && !recent->is_in_doubt;
    recent->is_in_doubt = was_clean && !is_decisive && may_wait;
    return recent->is_in_doubt;
}
