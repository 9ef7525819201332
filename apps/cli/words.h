/* The command's words for the library's enumerations, by value. Each list ends with NULL. */
#ifndef CLI_WORDS_H
#define CLI_WORDS_H

#include <string.h>

#include "plexa/model.h"

static const char *const task_words[] = {"auto",         "classification", "regression",
                                         "unsupervised", "mixed",          NULL};
static const char *const scaling_words[] = {"auto",   "none",         "standard", "range",
                                            "pooled", "pooled-range", "ranked",   NULL};

static inline bool is_tabular(const plx_model *model) {
    return strcmp(plx_model_describe(model)->kind, "tabular") == 0;
}

#endif
