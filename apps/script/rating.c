#include "script/rating.h"

#include <stdbool.h>

static size_t first_greatest(const float *values, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (values[i] > values[best]) best = i;
    return best;
}

static long winner_of(criterion by, const float *outputs, size_t count) {
    size_t best = first_greatest(outputs, count);
    float top = outputs[best];
    bool wins = by.rule == RULE_WTA ? count > 1 && top > by.high : top >= by.high;
    for (size_t i = 0; wins && i < count; i++)
        if (i != best)
            wins = by.rule == RULE_WTA ? outputs[i] < top && top - outputs[i] > by.low
                                       : outputs[i] <= by.low && outputs[i] < by.high;
    return wins ? (long)best : NO_CLASS;
}

static grade band_grade(criterion by, const float *targets, const float *outputs, size_t count) {
    size_t n_good = 0;
    for (size_t i = 0; i < count; i++)
        n_good += outputs[i] >= targets[i] - by.low && outputs[i] <= targets[i] + by.high;
    return n_good == count ? RIGHT : n_good ? UNKNOWN : WRONG;
}

rating rate_pattern(criterion by, const float *targets, const float *outputs, size_t count) {
    size_t best = first_greatest(targets, count);
    rating r = {.true_class = targets[best] > 0 ? (long)best : NO_CLASS, .winner = NO_CLASS};
    if (by.rule == RULE_BAND) {
        r.grade = band_grade(by, targets, outputs, count);
    } else {
        r.winner = winner_of(by, outputs, count);
        r.grade = r.winner == NO_CLASS ? UNKNOWN : r.winner == r.true_class ? RIGHT : WRONG;
    }
    /* For a lone output, a target of 0 is an answer like any other. */
    if (r.true_class == NO_CLASS && count > 1) r.grade = UNRATED;
    return r;
}
