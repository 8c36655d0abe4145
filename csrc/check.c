#include "nose.h"
#include "real.h"

/* Far more than single precision costs, and far less than a wrong table would. */
static const eg_real TOLERANCE = EG_REAL(0.005);

typedef struct {
    const eg_check *check;
    int labels;
    size_t seen;
    bool holds;
} progress;

static bool says_the_same(const eg_expected *a, const eg_expected *b) {
    return a->state == b->state && a->reason == b->reason && a->gas == b->gas;
}

static void compare(void *context, const eg_event *event) {
    progress *so_far = context;
    const eg_expected *next = so_far->check->events + so_far->seen;
    eg_expected given = {event->state, event->reason, event->gas, 0};
    if (event->kind == EG_DRIFT_EVENT || (so_far->seen && says_the_same(&given, next - 1))) return;
    for (int label = 0; event->probabilities && label < so_far->labels; label++)
        given.probability = eg_max(given.probability, event->probabilities[label]);
    if (so_far->seen < so_far->check->event_count && says_the_same(&given, next) &&
        eg_abs(given.probability - next->probability) < TOLERANCE)
        so_far->seen++;
    else
        so_far->holds = false;
}

bool eg_nose_check(eg_nose *nose, const eg_check *check) {
    progress so_far = {check, nose->model->network.labels, 0, true};
    uint32_t time_ms = 0;
    nose->listener = compare;
    nose->context = &so_far;
    for (size_t s = 0; s < check->stretch_count; s++) {
        const eg_stretch *stretch = &check->stretches[s];
        for (uint32_t n = 0; n < stretch->count; n++, time_ms += check->frame_ms) {
            const size_t turn = n / stretch->hold % 2;
            eg_nose_add(nose, time_ms, stretch->frames + turn * nose->framer.health.count);
        }
    }
    nose->listener = NULL;
    nose->context = NULL;
    return so_far.holds && so_far.seen == check->event_count;
}
