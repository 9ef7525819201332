#include "core/json.h"

#include "core/c_locale.h"
#include "core/error.h"
#include "core/memory.h"

enum { TREE_BYTES_A_BYTE = 16, TREE_BYTES_MORE = 4096 }; /* ample for what Plexa writes */

/* The room is tried first, so that the parser does not run out half way. */
plx_status plx_json_parse(json_t **out, const char *text, size_t length, plx_error *err) {
    *out = NULL;
    if (!text) return PLX_OK;
    void *volatile room = malloc(length * TREE_BYTES_A_BYTE + TREE_BYTES_MORE);
    if (!room) return plx_fail_memory(err);
    free(room);
    json_error_t fault;
    plx_c_locale scope = plx_c_locale_enter();
    *out = json_loadb(text, length, JSON_REJECT_DUPLICATES, &fault);
    plx_c_locale_leave(scope);
    if (!*out && json_error_code(&fault) == json_error_out_of_memory) return plx_fail_memory(err);
    return PLX_OK;
}

/* The text is measured first, so that no buffer has to grow. */
char *plx_json_text(const json_t *json) {
    plx_c_locale scope = plx_c_locale_enter();
    size_t length = json_dumpb(json, NULL, 0, JSON_COMPACT);
    char *text = length ? plx_calloc(length + 1, 1) : NULL;
    bool is_whole = text && json_dumpb(json, text, length, JSON_COMPACT) == length;
    plx_c_locale_leave(scope);
    if (is_whole) return text;
    free(text);
    return NULL;
}
