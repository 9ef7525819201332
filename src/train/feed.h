/* Hands out a set's patterns in windows, and loads the next window while this one is in use. */
#ifndef PLX_TRAIN_FEED_H
#define PLX_TRAIN_FEED_H

#include "data/patterns.h"
#include "runtime/read_ahead.h"

typedef struct plx_feed_buffer {
    plx_floats inputs, targets, weights;
    uint32_t *numbers;
    size_t capacity;
} plx_feed_buffer;

/* It starts zeroed, and keeps its buffers from pass to pass. */
typedef struct plx_feed {
    const plx_patterns *set;
    plx_rows all; /* the pass, in its order */
    size_t window, period, next;
    bool beside;
    plx_rows coming;
    plx_feed_buffer buffers[2];
    size_t filling; /* the buffer */
    plx_read_ahead ahead;
    plx_status status;
    plx_error error;
} plx_feed;

/* The most patterns that a window of this set may hold. */
size_t plx_feed_room(const plx_patterns *set);

/* `all` is the set's rows in the order wanted, and the pass starts at `first`. No window reaches
 * across a multiple of `period`. With `beside`, loading may use a thread of its own. */
plx_status plx_feed_start(plx_feed *feed, const plx_patterns *set, plx_rows all, size_t first,
                          size_t window, size_t period, bool beside, plx_error *err);
/* The window lasts until the next call, and has no rows at the end of the pass. */
plx_status plx_feed_next(plx_feed *feed, plx_rows *window, plx_error *err);
/* Ends a pass, finished or not. */
void plx_feed_stop(plx_feed *feed);
void plx_feed_free(plx_feed *feed);

#endif
