#include <signal.h>
#include <stdatomic.h>

#include "script/machine.h"

/* Any of the pool's threads may be the one that is signalled. */
static atomic_int caught;

static void note_signal(int number) { caught = number; }

void catch_signals(void) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGALRM, SIGTERM, SIGPWR};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaction(numbers[i], &action, NULL);
}

int take_signal(void) { return caught ? atomic_exchange(&caught, 0) : 0; }
