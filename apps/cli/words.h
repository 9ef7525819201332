/* The command's words for the library's enumerations, by value. Each list ends with NULL. */
#ifndef CLI_WORDS_H
#define CLI_WORDS_H

#include <stddef.h>

static const char *const task_words[] = {"auto", "classification", "regression", "unsupervised",
                                         NULL};
static const char *const scaling_words[] = {"auto",   "none",         "standard", "range",
                                            "pooled", "pooled-range", "ranked",   NULL};

#endif
