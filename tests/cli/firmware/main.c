/* For each row of job.h it prints what PREDICT returns and writes; and last the deepest stack. */
#include "board.h"
#include "job.h"

enum { PAINT = 0x5a, PAINTED = 6000 };

typedef union word {
    uint32_t bits;
    CELL value;
} word;

int PREDICT(const CELL *row, CELL *outputs);

int main(void) {
    CELL row[N_COLUMNS], outputs[N_OUTPUTS];
    uint32_t deepest = 0;
    for (const uint32_t *cell = cells; cell < cells + sizeof cells / sizeof *cells;) {
        for (int c = 0; c < N_COLUMNS; c++) row[c] = (word){ROM_WORD(cell++)}.value;
#if defined(__arm__) && MEASURES_STACK
        volatile uint8_t *top;
        __asm__ volatile("mov %0, sp" : "=r"(top));
        for (int i = 1; i <= PAINTED; i++) top[-i] = PAINT;
#endif
        int best = PREDICT(row, outputs);
#if defined(__arm__) && MEASURES_STACK
        for (uint32_t i = deepest + 1; i <= PAINTED; i++)
            if (*(top - i) != PAINT) deepest = i;
#endif
        board_print((uint32_t)best);
        for (int k = 0; k < N_OUTPUTS; k++) board_print((word){.value = outputs[k]}.bits);
    }
    board_print(deepest);
    board_stop();
}
