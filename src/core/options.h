/* Structs that start with struct_size, as callers of any release pass them. A new field must start
 * at or past the old sizeof: an older caller leaves anything in the padding at its struct's end. */
#ifndef PLX_CORE_OPTIONS_H
#define PLX_CORE_OPTIONS_H

#include "plexa/base.h"

/* Copies the caller's struct, or NULL, into ours. Fields that the caller lacks become 0; fields
 * that we lack must be 0. */
plx_status plx_options_read_bytes(void *ours, size_t size, const void *callers, plx_error *err);
#define plx_options_read(ours, callers, err)                                                       \
    plx_options_read_bytes(ours, sizeof *(1 ? (ours) : (callers)), callers, err)

/* Fills as much of the caller's struct as both know. */
plx_status plx_options_write_bytes(void *callers, const void *ours, size_t size, plx_error *err);
#define plx_options_write(callers, ours, err)                                                      \
    plx_options_write_bytes(callers, ours, sizeof *(1 ? (ours) : (callers)), err)

#endif
