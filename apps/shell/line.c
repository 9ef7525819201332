#include "shell/line.h"

#include <string.h>

#define BLANKS " \t\r\n"

const char *cut_line(char *text, line *out) {
    out->n_words = out->n_options = 0;
    while (*(text += strspn(text, BLANKS)) && *text != '#') {
        char *word = text, *end = text, *value = NULL;
        bool is_quoted = false;
        for (; *text && (is_quoted || !strchr(BLANKS, *text)); text++)
            if (*text == '"')
                is_quoted = !is_quoted;
            else if (*text == '=' && !is_quoted && !value)
                *end++ = '\0', value = end;
            else
                *end++ = *text;
        if (is_quoted) return "a quotation mark is not closed";
        if (*text) text++;
        *end = '\0';
        if (value ? out->n_options == MAX_OPTIONS : out->n_words == MAX_WORDS)
            return "a line has at most 4096 words and 32 options";
        if (value) {
            out->options[out->n_options].name = word;
            out->options[out->n_options++].value = value;
        } else {
            out->words[out->n_words++] = word;
        }
    }
    return NULL;
}

const char *option_of(const line *l, const char *name) {
    for (size_t i = l->n_options; i--;)
        if (strcmp(l->options[i].name, name) == 0) return l->options[i].value;
    return NULL;
}
