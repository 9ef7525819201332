#include "core/names.h"

#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"

static int folded(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

bool plx_same_name(const char *a, const char *b) {
    while (*a && folded(*a) == folded(*b)) a++, b++;
    return *a == *b;
}

void plx_list_append(char *list, size_t size, const char *name) {
    size_t used = strlen(list);
    if (used >= 3 && strcmp(list + used - 3, "...") == 0) return;
    bool fits = used + strlen(name) + sizeof ", , ..." <= size;
    snprintf(list + used, size - used, "%s%s", used ? ", " : "", fits ? name : "...");
}

enum { MAX_COMPARED = 63 };

/* Edit distance, in which a swap of two neighbours counts once (optimal string alignment). */
static size_t edit_distance(const char *a, size_t m, const char *b, size_t n) {
    size_t rows[3][MAX_COMPARED + 1] = {{0}};
    for (size_t j = 0; j <= n; j++) rows[0][j] = j;
    for (size_t i = 1; i <= m; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *before = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= n; j++) {
            row[j] = plx_min(plx_min(above[j], row[j - 1]) + 1,
                             above[j - 1] + (folded(a[i - 1]) != folded(b[j - 1])));
            if (i > 1 && j > 1 && folded(a[i - 1]) == folded(b[j - 2]) &&
                folded(a[i - 2]) == folded(b[j - 1]))
                row[j] = plx_min(row[j], before[j - 2] + 1);
        }
    }
    return rows[m % 3][n];
}

static const char *next_spelling(const char *spellings) {
    const char *bar = strchr(spellings, '|');
    return bar ? bar + 1 : NULL;
}

static bool starts_alike(const char *a, const char *b, size_t length) {
    while (length && folded(*a) == folded(*b)) a++, b++, length--;
    return !length;
}

bool plx_is_alias(const char *name, const char *aliases) {
    for (size_t length = strlen(name); aliases; aliases = next_spelling(aliases))
        if (strcspn(aliases, "|") == length && starts_alike(name, aliases, length)) return true;
    return false;
}

/* A third of the letters may be wrong, or one name may be the start of the other. */
void plx_suggest(plx_suggestion *search, const char *spellings, const char *name) {
    size_t m = strlen(search->typed);
    for (; spellings && m <= MAX_COMPARED; spellings = next_spelling(spellings)) {
        size_t n = plx_min(strcspn(spellings, "|"), MAX_COMPARED), shared = plx_min(m, n);
        size_t distance = edit_distance(search->typed, m, spellings, n);
        bool is_near = 3 * distance <= plx_max(m, n) ||
                       (shared >= 3 && starts_alike(search->typed, spellings, shared));
        if (!is_near || (search->best && distance >= search->distance)) continue;
        search->best = name;
        search->distance = distance;
        snprintf(search->text, sizeof search->text, " (did you mean %.70s?)", name);
    }
}

const char *plx_nearest_name(const char *name, const char *const *names, size_t count) {
    plx_suggestion search = {.typed = name};
    for (size_t i = 0; i < count; i++) plx_suggest(&search, names[i], names[i]);
    return search.best;
}

plx_status plx_entry_find(plx_entry_fn table, const char *what, const char *name, size_t *index,
                          plx_error *err) {
    const plx_entry *entry;
    for (*index = 0; (entry = table(*index)); ++*index)
        if (plx_same_name(name, entry->name) || plx_is_alias(name, entry->aliases) ||
            (entry->snns_name && plx_same_name(name, entry->snns_name)))
            return PLX_OK;
    char choices[160] = "";
    plx_suggestion search = {.typed = name};
    for (size_t i = 0; (entry = table(i)); i++) {
        plx_list_append(choices, sizeof choices, entry->name);
        plx_suggest(&search, entry->name, entry->name);
        plx_suggest(&search, entry->aliases, entry->name);
        plx_suggest(&search, entry->snns_name, entry->snns_name);
    }
    return plx_fail(err, PLX_ERR_ARGUMENT, "unknown %s \"%.80s\"%s; the choices are %s", what, name,
                    search.text, choices);
}
