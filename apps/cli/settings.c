#include "cli/settings.h"

#include <math.h>
#include <string.h>

const plx_entry *entry_named(plx_table table, const char *name) {
    size_t index;
    bool is_found = plx_catalog_find(table, name, &index, NULL) == PLX_OK;
    return is_found ? plx_catalog_entry(table, index) : NULL;
}

/* As a parse_fn, for a row of a table. */
static const char *parse_row(plx_table table, const char *text, size_t *index) {
    plx_error err;
    if (plx_catalog_find(table, text, index, &err) == PLX_OK) return NULL;
    complain("%s", err.message);
    return HAS_COMPLAINED;
}

const char *loss_name(plx_loss loss) {
    return loss ? plx_catalog_entry(PLX_LOSSES, loss - 1)->name : "auto";
}

const char *parse_loss(char *text, void *to) {
    size_t index = SIZE_MAX;
    const char *problem = strcasecmp(text, "auto") ? parse_row(PLX_LOSSES, text, &index) : NULL;
    if (!problem) *(plx_loss *)to = (plx_loss)(index + 1);
    return problem;
}

const char *parse_named_setting(char *text, void *to) {
    const named_setting *option = to;
    plx_setting setting = {.name = option->name};
    size_t row;
    if (option->list->count == MAX_LISTED) return "to be given at most 1000 times";
    if (option->table) {
        if (parse_row(option->table, text, &row)) return HAS_COMPLAINED;
        setting.value = (double)row;
    } else if (!read_number(text, &setting.value)) {
        return "a number";
    }
    option->list->at[option->list->count++] = setting;
    return NULL;
}

const char *parse_parameter(char *text, void *to) {
    setting_list *list = to;
    char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1]) return "NAME=VALUE";
    if (!parse_setting(text, to)) return NULL;
    if (list->count == MAX_LISTED) return "to be given at most 1000 times";
    *equals = '\0';
    list->at[list->count++] = (plx_setting){text, NAN};
    return NULL;
}

/* The word at a place in "a|b|c", which ends at the next bar; NULL past the last. */
static const char *word_at(const char *words, size_t place) {
    for (; words && place; place--)
        if ((words = strchr(words, '|'))) words++;
    return words;
}

static bool read_word(plx_setting *setting, const char *words) {
    const char *given = strchr(setting->name, '\0') + 1, *word;
    for (size_t place = 0; (word = word_at(words, place)); place++)
        if (strcspn(word, "|") == strlen(given) && !strncasecmp(word, given, strlen(given))) {
            setting->value = (double)place;
            return true;
        }
    complain("--set %s needs %s%s, not \"%s\"", setting->name, words ? "one of " : "a number",
             words ? words : "", given);
    return false;
}

static size_t place_in(const plx_entry *entry, const char *name) {
    for (size_t p = 0; entry && p < entry->n_parameters; p++)
        if (strcasecmp(name, entry->parameters[p].name) == 0) return p;
    return SIZE_MAX;
}

/* A setting's words: the entry's own, or else those of the general setting of that name. */
static const char *words_of(const plx_entry *entry, const char *name) {
    if (place_in(entry, name) == SIZE_MAX) entry = plx_catalog_entry(PLX_TRAINING_SETTINGS, 0);
    size_t place = place_in(entry, name);
    return entry && place != SIZE_MAX && entry->words ? entry->words[place] : NULL;
}

bool take_settings(const plx_entry *entry, bool takes_all, setting_list *from, setting_list *to) {
    size_t n_left = 0;
    for (size_t i = 0; i < from->count; i++) {
        plx_setting setting = from->at[i];
        bool is_own = place_in(entry, setting.name) != SIZE_MAX;
        if (!is_own && !takes_all) {
            from->at[n_left++] = setting;
            continue;
        }
        /* The library names the choices for an unknown parameter. */
        const char *words = words_of(entry, setting.name);
        if (isnan(setting.value) && (is_own || words || !entry) && !read_word(&setting, words))
            return false;
        to->at[to->count++] = setting;
    }
    from->count = n_left;
    return true;
}

void format_setting(char *text, size_t size, const plx_entry *entry, plx_setting setting,
                    char separator) {
    const char *word =
        isnan(setting.value)
            ? "auto"
            : word_at(words_of(entry, setting.name), (size_t)fmin(fabs(setting.value), MAX_LISTED));
    if (word)
        snprintf(text, size, "%s%c%.*s", setting.name, separator, (int)strcspn(word, "|"), word);
    else
        snprintf(text, size, "%s%c%g", setting.name, separator, setting.value);
}
