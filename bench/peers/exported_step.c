/* Seconds for one step of the exported model m.c, which is built along with this. */
#include <stdio.h>

#include "bench/timing.h"
#include "m.h"

enum { SAMPLES = 1000 };

static bool run_samples(void *state) {
    float row[m_COLUMNS] = {0}, answers[m_ANSWERS];
    for (int i = 0; i < SAMPLES; i++) {
        row[0] = (float)(i % 7) / 7;
        m_stepf(state, row, answers);
    }
    return isfinite(answers[0]);
}

int main(void) {
    static m_state state;
    printf("%g\n", seconds_per_pass(run_samples, &state) / SAMPLES);
    return 0;
}
