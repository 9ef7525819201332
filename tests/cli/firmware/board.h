/* A bare emulated board: it prints, measures the stack, and stops when main returns. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

#ifdef __AVR__
#include <avr/pgmspace.h>
#define ROM_WORD(p) pgm_read_dword(p)
#else
#define PROGMEM
#define ROM_WORD(p) (*(p))
#endif

/* Eight hexadecimal digits, on a line of their own. */
void board_print(uint32_t word);
_Noreturn void board_stop(void);

#endif
