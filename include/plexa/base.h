/* Status codes, messages and the conventions that every other header follows.
 *
 * - A call that can fail returns a plx_status and explains itself in the caller's plx_error, which
 *   may be NULL. A failed create leaves *out NULL, and every destroy accepts NULL.
 * - A struct that the caller fills starts with struct_size, set to its sizeof, so that later
 *   releases can add fields. Zero in any other field, or a NULL struct, means "the default".
 * - A struct that the library hands out by pointer may gain fields at its end.
 * - A small struct that is held by value or comes in an array, such as plx_setting, plx_metric or
 *   plx_region, has no struct_size and never changes.
 * - Text is UTF-8. The library keeps no global state, never prints and ignores the locale. */
#ifndef PLEXA_BASE_H
#define PLEXA_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define PLX_LINKAGE extern "C"
#else
#define PLX_LINKAGE extern
#endif

#ifdef __GNUC__
#define PLX_API PLX_LINKAGE __attribute__((visibility("default")))
#else
#define PLX_API PLX_LINKAGE
#endif

#define PLX_VERSION "0.2.0"

typedef enum plx_status {
    PLX_OK = 0,
    PLX_ERR_ARGUMENT = 1,    /* the call is wrong: an unknown name, a value out of range */
    PLX_ERR_MEMORY = 2,      /* out of memory */
    PLX_ERR_IO = 3,          /* a file cannot be opened, read or written */
    PLX_ERR_FORMAT = 4,      /* a file is damaged, ambiguous or of an unknown kind */
    PLX_ERR_DATA = 5,        /* the data does not suit the net or the task */
    PLX_ERR_GRAPH = 6,       /* the net's wiring does not allow this, as with a cycle */
    PLX_ERR_LIMIT = 7,       /* past a documented limit */
    PLX_ERR_UNSUPPORTED = 8, /* a device, function or file version that this build lacks */
    PLX_ERR_DIVERGED = 9,    /* training blew up */
    PLX_ERR_DEVICE = 10      /* a GPU or its driver failed */
} plx_status;

/* Written only by a call that fails. */
typedef struct plx_error {
    plx_status status;
    char message[508];
} plx_error;

typedef enum plx_severity {
    PLX_NOTE = 0,   /* what the library chose on the caller's behalf */
    PLX_WARNING = 1 /* something that the user may want to put right */
} plx_severity;

/* Receives notes and warnings, one line each, on the calling thread. A zeroed listener drops them.
 */
typedef struct plx_listener {
    void (*hear)(void *context, plx_severity severity, const char *message);
    void *context;
} plx_listener;

typedef struct plx_cluster plx_cluster; /* see plexa/cluster.h */

/* For a `threads` option: as many as the process may use. Results never depend on the count. */
#define PLX_ALL_CORES (-1)

/* The version of the library that is running; PLX_VERSION is the one compiled against. */
PLX_API const char *plx_version(void);

#endif
