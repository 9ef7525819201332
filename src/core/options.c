#include "core/options.h"

#include <string.h>

#include "core/error.h"
#include "core/memory.h"

enum { LARGEST_STRUCT = 4096 };

static plx_status read_size(const void *callers, size_t *size, plx_error *err) {
    *size = 0;
    if (callers) memcpy(size, callers, sizeof *size);
    if (*size < sizeof *size || *size > LARGEST_STRUCT)
        return plx_fail(err, PLX_ERR_ARGUMENT, "set struct_size to the sizeof the struct");
    return PLX_OK;
}

plx_status plx_options_read_bytes(void *ours, size_t size, const void *callers, plx_error *err) {
    memset(ours, 0, size);
    if (callers) {
        size_t given;
        PLX_TRY(read_size(callers, &given, err));
        for (size_t i = size; i < given; i++)
            if (((const char *)callers)[i])
                return plx_fail(err, PLX_ERR_UNSUPPORTED,
                                "an option is set that Plexa " PLX_VERSION " does not know");
        memcpy(ours, callers, plx_min(size, given));
    }
    memcpy(ours, &size, sizeof size);
    return PLX_OK;
}

plx_status plx_options_write_bytes(void *callers, const void *ours, size_t size, plx_error *err) {
    size_t given;
    PLX_TRY(read_size(callers, &given, err));
    memset(callers, 0, given);
    memcpy(callers, ours, plx_min(size, given));
    memcpy(callers, &given, sizeof given);
    return PLX_OK;
}
