/* Lets a long computation ask now and then whether it is still wanted. It asks by the work done and
 * not by a clock, so a small problem never asks. Only the calling thread may poll. */
#ifndef PLX_CORE_POLL_H
#define PLX_CORE_POLL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PLX_POLL_INTERVAL = 50000000 }; /* multiply-adds */

typedef struct plx_poll {
    bool (*is_wanted)(void *context); /* NULL for always */
    void *context;
    uint64_t work;
    bool stopped;
} plx_poll;

/* Counts the multiply-adds of the next step. Once it has given true, it always does. */
static inline bool plx_poll_stops(plx_poll *poll, size_t work) {
    if (!poll) return false;
    if (poll->is_wanted && !poll->stopped && (poll->work += work) >= PLX_POLL_INTERVAL) {
        poll->work = 0;
        poll->stopped = !poll->is_wanted(poll->context);
    }
    return poll->stopped;
}

#endif
