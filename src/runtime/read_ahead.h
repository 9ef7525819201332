/* One job at a time beside the caller, for loading the next patterns while these are learned. */
#ifndef PLX_RUNTIME_READ_AHEAD_H
#define PLX_RUNTIME_READ_AHEAD_H

#include <pthread.h>
#include <stdbool.h>

/* It starts zeroed. */
typedef struct plx_read_ahead {
    pthread_t thread;
    bool running;
    void (*job)(void *context);
    void *context;
} plx_read_ahead;

/* The job runs on a thread of its own if `beside` and one can be had, and else within the wait. */
void plx_read_ahead_start(plx_read_ahead *ahead, bool beside, void (*job)(void *), void *context);
/* Afterwards any job that was started is done. */
void plx_read_ahead_wait(plx_read_ahead *ahead);
/* Afterwards it is done or will never run. */
void plx_read_ahead_cancel(plx_read_ahead *ahead);

#endif
