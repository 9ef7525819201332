#include "cli/interruption.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_bool interrupted;

static void interrupt(int number) {
    (void)number;
    interrupted = true;
}

/* A hang-up stays ignored under nohup, and a reader that leaves does not end the run. */
void catch_interruptions(void) {
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESTART}, before;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
}

bool is_interrupted(void) { return interrupted; }
