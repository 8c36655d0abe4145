#include "real.h"

static int first_grade(const eg_judge *judge) { return judge->labels - judge->grades; }

bool eg_is_grade(const eg_judge *judge, int label) { return label >= first_grade(judge); }

eg_real eg_mean_grade(const eg_judge *judge, const eg_real *probabilities) {
    const eg_real *of_grades = probabilities + first_grade(judge);
    eg_real total = 0, weighed = 0;
    for (int grade = 0; grade < judge->grades; grade++) {
        total += of_grades[grade];
        weighed += of_grades[grade] * (eg_real)grade;
    }
    return weighed / total;
}

/* Along the line from the first grade's levels to the last one's, and past all that is usual. */
static bool is_past_last_grade(const eg_judge *judge, const eg_real *levels) {
    const size_t first = (size_t)first_grade(judge) * judge->channels;
    const size_t last = (size_t)(judge->labels - 1) * judge->channels;
    eg_real past = 0;
    for (size_t c = 0; c < judge->channels; c++) {
        const eg_real lowest = judge->lowest[last + c], highest = judge->highest[last + c];
        const eg_real way = lowest + highest - judge->lowest[first + c] - judge->highest[first + c];
        past += way * (levels[c] - (way > 0 ? highest : lowest));
    }
    return past > 0;
}

/* It does where a smell fades with age. */
static bool clean_air_lies_past(const eg_judge *judge) {
    if (judge->clean == EG_NO_LABEL) return false;
    const size_t clean = (size_t)judge->clean * judge->channels;
    return is_past_last_grade(judge, judge->lowest + clean) ||
           is_past_last_grade(judge, judge->highest + clean);
}

void eg_extend_last_grade(const eg_judge *judge, const eg_real *levels, eg_judgement *own,
                          eg_real *blend) {
    if (!judge->grades || judge->gives_no_names || isnan(own->novelty)) return;
    if (!is_past_last_grade(judge, levels) || clean_air_lies_past(judge)) return;
    if (!own->doubt && !eg_is_grade(judge, own->likeliest)) return;
    const int last = judge->labels - 1;
    for (int label = 0; label < judge->labels; label++) blend[label] = label == last;
    /* It is the piece that has changed, so this is no sign of drift. */
    *own = (eg_judgement){blend, last, EG_NO_REASON, own->novelty, NAN, true};
}
