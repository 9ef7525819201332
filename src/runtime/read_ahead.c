/* A job lasts milliseconds, so a new thread for each costs little, and none outlives a call. */
#include "runtime/read_ahead.h"

static void *run_job(void *argument) {
    plx_read_ahead *ahead = argument;
    ahead->job(ahead->context);
    return NULL;
}

void plx_read_ahead_start(plx_read_ahead *ahead, bool beside, void (*job)(void *), void *context) {
    ahead->job = job, ahead->context = context;
    ahead->running = beside && pthread_create(&ahead->thread, NULL, run_job, ahead) == 0;
}

void plx_read_ahead_wait(plx_read_ahead *ahead) {
    if (ahead->job && !ahead->running) run_job(ahead);
    plx_read_ahead_cancel(ahead);
}

void plx_read_ahead_cancel(plx_read_ahead *ahead) {
    if (ahead->running) pthread_join(ahead->thread, NULL);
    *ahead = (plx_read_ahead){0};
}
