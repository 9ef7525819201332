/* Finding the two nearest prototypes of many rows, on any device.
 *
 * A device ranks the prototypes by |w|^2 / 2 - w x, which is one matrix product. The host then
 * measures the best, or all of them if the two best are too close for rounding to tell apart. So
 * the winner is the same on every device, and a tie goes to the lowest unit. */
#ifndef PLX_BACKEND_NEAREST_SEARCH_H
#define PLX_BACKEND_NEAREST_SEARCH_H

#include "backend/nearest/codebook.h"

typedef struct plx_winner {
    uint32_t first, second; /* the same, if there is only one prototype */
    float distance;         /* squared, to the first */
} plx_winner;

typedef struct plx_search plx_search;

/* `device` is from PLX_DEVICES, or NULL. The pool must outlive the search. */
plx_status plx_search_create(plx_search **out, const char *device, plx_pool *pool, plx_error *err);
void plx_search_destroy(plx_search *search);

/* NULL on the processor. */
struct plx_gpu *plx_search_gpu(const plx_search *search);

/* The book has one prototype at least, and must stay as it is until the next load. */
plx_status plx_search_load(plx_search *search, const plx_codebook *book, plx_error *err);
/* How many rows are best passed at once. */
size_t plx_search_window(const plx_search *search);
/* NaN is a missing value, which adds nothing to a distance. It allocates nothing. */
plx_status plx_search_run(plx_search *search, const float *rows, size_t count, plx_winner *winners,
                          plx_error *err);

#endif
