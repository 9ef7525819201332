/* Reporting failures and warnings to the caller. */
#ifndef PLX_CORE_ERROR_H
#define PLX_CORE_ERROR_H

#include "plexa/base.h"

#define PLX_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* Formats in the C locale, and cuts an overlong message between characters. */
PLX_PRINTF(3, 4) void plx_error_set(plx_error *err, plx_status status, const char *format, ...);

/* An expression with the value `status`; a macro, so that analysers can see that. */
#define plx_fail(err, status, ...) (plx_error_set(err, status, __VA_ARGS__), (status))
#define plx_fail_memory(err) plx_fail(err, PLX_ERR_MEMORY, "out of memory")

/* Returns a failure to the caller. For functions that hold nothing to release. */
#define PLX_TRY(call)                                                                              \
    do {                                                                                           \
        plx_status tried = (call);                                                                 \
        if (tried != PLX_OK) return tried;                                                         \
    } while (0)

/* The listener may be NULL. */
PLX_PRINTF(3, 4)
void plx_tell(const plx_listener *listener, plx_severity severity, const char *format, ...);

#endif
