#include "core/names.h"

#include <stdio.h>
#include <string.h>

#include "core/error.h"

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

plx_status plx_entry_find(plx_entry_fn table, const char *what, const char *name, size_t *index,
                          plx_error *err) {
    const plx_entry *entry;
    for (*index = 0; (entry = table(*index)); ++*index)
        if (plx_same_name(name, entry->name) ||
            (entry->snns_name && plx_same_name(name, entry->snns_name)))
            return PLX_OK;
    char choices[160] = "";
    for (size_t i = 0; (entry = table(i)); i++)
        plx_list_append(choices, sizeof choices, entry->name);
    return plx_fail(err, PLX_ERR_ARGUMENT, "unknown %s \"%.80s\"; the choices are %s", what, name,
                    choices);
}
