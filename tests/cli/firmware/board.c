#include "board.h"

#ifdef __AVR__
#include <avr/interrupt.h>
#include <avr/sleep.h>

static void write_text(const char *text) {
    UCSR0B = 1 << TXEN0;
    for (; *text; text++) {
        while (!(UCSR0A >> UDRE0 & 1)) continue;
        UDR0 = (uint8_t)*text;
    }
}

/* simavr ends at a sleep that nothing can wake. */
void board_stop(void) {
    cli();
    sleep_enable();
    for (;;) sleep_cpu();
}
#else
enum { SYS_WRITE0 = 4, SYS_EXIT = 0x18, APPLICATION_EXIT = 0x20026 };

static void semihost(uint32_t call, uintptr_t argument) {
    register uint32_t r0 __asm__("r0") = call;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void write_text(const char *text) { semihost(SYS_WRITE0, (uintptr_t)text); }

void board_stop(void) {
    for (;;) semihost(SYS_EXIT, APPLICATION_EXIT);
}

extern uint32_t stack_top[], data_start[], data_end[], data_image[];
int main(void);
void board_start(void);

/* The emulator's memory starts as zeros. */
void board_start(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xe000ed88 |= 15 << 20; /* CPACR: the FPU is on */
#endif
    for (volatile uint32_t *word = data_start; word < data_end; word++)
        *word = data_image[word - data_start];
    main();
    board_stop();
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*reset)(void), (*faults[2])(void);
} vectors = {stack_top, board_start, {board_stop, board_stop}};
#endif

void board_print(uint32_t word) {
    char line[11];
    line[0] = '=';
    for (int i = 8; i; i--, word >>= 4) line[i] = "0123456789abcdef"[word & 15];
    line[9] = '\n';
    line[10] = 0;
    write_text(line);
}
