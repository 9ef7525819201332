/* Rates a net's answer to a pattern as SNNS's analyze does. */
#ifndef SCRIPT_RATING_H
#define SCRIPT_RATING_H

#include <stddef.h>

typedef enum rating_rule { RULE_402040, RULE_WTA, RULE_BAND } rating_rule;
typedef enum grade { WRONG, RIGHT, UNKNOWN, UNRATED } grade;
enum { NO_CLASS = -1 };

typedef struct criterion {
    rating_rule rule;
    float low, high;
} criterion;

typedef struct rating {
    grade grade;
    long true_class, winner; /* outputs from 0, or NO_CLASS */
} rating;

rating rate_pattern(criterion by, const float *targets, const float *outputs, size_t count);

#endif
