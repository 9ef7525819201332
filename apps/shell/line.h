/* A command line, cut into words and NAME=VALUE options. */
#ifndef SHELL_LINE_H
#define SHELL_LINE_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_WORDS = 4096, MAX_OPTIONS = 32 };

typedef struct line {
    char *words[MAX_WORDS];
    struct {
        char *name, *value;
    } options[MAX_OPTIONS];
    size_t n_words, n_options;
} line;

/* Cuts the text in place. Double quotes keep blanks, = and # in a word; # starts a comment. It
 * returns NULL, or what is wrong. */
const char *cut_line(char *text, line *out);

/* The last value given for a name, or NULL. */
const char *option_of(const line *l, const char *name);

#endif
