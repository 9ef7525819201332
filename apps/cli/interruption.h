/* Ctrl-C, SIGTERM and a hang-up ask a training to stop. */
#ifndef CLI_INTERRUPTION_H
#define CLI_INTERRUPTION_H

#include <stdbool.h>

void catch_interruptions(void);
bool is_interrupted(void);

#endif
