#include "cli/settings.h"

#include <math.h>
#include <string.h>

const plx_entry *entry_named(plx_table table, const char *name) {
    const plx_entry *entry;
    for (size_t i = 0; (entry = plx_catalog_entry(table, i)); i++)
        if (place_of_word(name, (const char *const[]){entry->name, entry->snns_name, NULL}) >= 0)
            break;
    return entry;
}

const char *parse_parameter(char *text, void *to) {
    setting_list *list = to;
    char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1]) return "NAME=VALUE";
    if (!parse_setting(text, to)) return NULL;
    if (list->count == MOST_LISTED) return "to be given at most 1000 times";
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

bool take_settings(const plx_entry *entry, bool takes_all, setting_list *from, setting_list *to) {
    size_t n_left = 0, n_parameters = entry ? entry->n_parameters : 0;
    for (size_t i = 0; i < from->count; i++) {
        plx_setting setting = from->at[i];
        size_t p = 0;
        while (p < n_parameters && strcasecmp(setting.name, entry->parameters[p].name) != 0) p++;
        if (p == n_parameters && !takes_all) {
            from->at[n_left++] = setting;
            continue;
        }
        /* The library names the choices for an unknown parameter. */
        if (isnan(setting.value) && (p < n_parameters || !entry) &&
            !read_word(&setting, entry && entry->words ? entry->words[p] : NULL))
            return false;
        to->at[to->count++] = setting;
    }
    from->count = n_left;
    return true;
}

void format_setting(char *text, size_t size, const plx_entry *entry, size_t index, double value) {
    const char *word = isnan(value)   ? "auto"
                       : entry->words ? word_at(entry->words[index], (size_t)fabs(value))
                                      : NULL;
    const char *name = entry->parameters[index].name;
    if (word)
        snprintf(text, size, "%s=%.*s", name, (int)strcspn(word, "|"), word);
    else
        snprintf(text, size, "%s=%g", name, value);
}
