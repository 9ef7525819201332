/* Giving a table's columns their names, and finding columns by name. */
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/names.h"
#include "data/table.h"

/* A name that no column has yet: the given one, or else that with the column's number added. */
static const char *unique_name(plx_arena *arena, plx_dictionary *taken, const char *name,
                               size_t column) {
    char *unique = plx_copy_text(arena, name);
    while (unique && plx_dictionary_find(taken, unique, strlen(unique)) != PLX_NO_WORD) {
        size_t size = strlen(unique) + 24;
        char *longer = plx_arena_alloc(arena, size, 1);
        if (longer) snprintf(longer, size, "%s.%zu", unique, column + 1);
        unique = longer;
    }
    return unique && plx_dictionary_add(taken, unique, strlen(unique)) != PLX_NO_WORD ? unique
                                                                                      : NULL;
}

plx_status plx_table_set_names(plx_data *data, const char *const *names,
                               const plx_listener *listener, plx_error *err) {
    plx_part *part = &data->parts[PLX_MAIN_PART];
    plx_dictionary taken = {0};
    plx_status status = PLX_OK;
    part->has_names = true;
    for (size_t c = 0; c < part->matrix.n_columns && status == PLX_OK; c++) {
        if (!names[c] || !*names[c]) continue;
        const char *name = unique_name(&data->owned, &taken, names[c], c);
        data->columns[c].info.name = name;
        if (!name)
            status = plx_fail_memory(err);
        else if (!plx_is_utf8(name))
            status = plx_fail(err, PLX_ERR_FORMAT,
                              "%s: the name of column %zu is not UTF-8; name the file's encoding "
                              "with --encoding, such as windows-1252",
                              part->path, c + 1);
        else if (strcmp(name, names[c]) != 0)
            plx_tell(listener, PLX_WARNING, "%s: column %zu repeats a name, and is called \"%.*s\"",
                     part->path, c + 1, PLX_QUOTED(name));
    }
    plx_dictionary_free(&taken);
    return status;
}

bool plx_table_counts_columns(const plx_data *data) {
    for (size_t c = 0; c < data->parts[PLX_MAIN_PART].matrix.n_columns; c++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", c);
        if (strcmp(number, data->columns[c].info.name) != 0) return false;
    }
    return true;
}

void plx_table_list_names(const plx_data *data, char *list, size_t size) {
    *list = '\0';
    for (size_t c = 0; c < plx_min(data->n_columns, size); c++)
        plx_list_append(list, size, data->columns[c].info.name);
}

static bool has_name(const plx_data *data, const char *name) {
    for (size_t c = 0; c < data->n_columns; c++)
        if (plx_same_words(name, data->columns[c].info.name)) return true;
    return false;
}

static plx_status find_column(const plx_data *data, const char *name, size_t *column,
                              plx_error *err) {
    const char *path = data->parts[PLX_MAIN_PART].path;
    size_t n_alike = 0;
    for (size_t c = 0; c < data->n_columns; c++) {
        if (!plx_same_words(name, data->columns[c].info.name)) continue;
        *column = c, n_alike++;
        if (strcmp(data->columns[c].info.name, name) == 0) return PLX_OK;
    }
    if (n_alike == 1) return PLX_OK;
    if (n_alike)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "%s: %zu columns are called \"%.*s\" but for their case; spell it exactly",
                        path, n_alike, PLX_QUOTED(name));
    *column = strtoul(name, NULL, 10) - 1;
    if (!name[strspn(name, "0123456789")] && *column < data->n_columns) return PLX_OK;
    char names[200];
    plx_table_list_names(data, names, sizeof names);
    const plx_part *part = &data->parts[PLX_MAIN_PART];
    return plx_fail(err, PLX_ERR_ARGUMENT, "%s has no column \"%.*s\"; its columns are %s%s", path,
                    PLX_QUOTED(name), names,
                    part->lines && !part->has_names
                        ? " (if its first row holds the names, say --header yes)"
                        : "");
}

static char *trimmed(char *text) {
    text += strspn(text, " \t");
    for (size_t n = strlen(text); n && strchr(" \t", text[n - 1]); n--) text[n - 1] = '\0';
    return text;
}

plx_status plx_table_select(const plx_data *data, const char *list, size_t **columns, size_t *count,
                            plx_error *err) {
    *count = 0;
    char *copy = strdup(list ? list : ""), *rest = copy;
    *columns = copy ? plx_calloc(strlen(copy), sizeof **columns) : NULL;
    plx_status status = *columns ? PLX_OK : plx_fail_memory(err);
    /* A name may itself hold a comma. */
    const char *separators = copy && has_name(data, copy) ? "" : ",";
    while (status == PLX_OK && rest) {
        const char *name = trimmed(strsep(&rest, separators));
        if (*name) status = find_column(data, name, &(*columns)[(*count)++], err);
    }
    free(copy);
    if (status == PLX_OK) return PLX_OK;
    free(*columns);
    *columns = NULL, *count = 0;
    return status;
}

plx_status plx_table_declare(plx_data *data, const char *list, plx_error *err) {
    size_t *columns, count;
    PLX_TRY(plx_table_select(data, list, &columns, &count, err));
    for (size_t i = 0; i < count; i++) {
        data->columns[columns[i]].is_declared = true;
        data->columns[columns[i]].has_strays = false;
    }
    free(columns);
    return PLX_OK;
}
