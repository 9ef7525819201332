/* Denormal numbers cost a hundred cycles each, and fading momentum makes many. Kernels run with
 * them flushed to zero, and the caller gets its own mode back. */
#ifndef PLX_RUNTIME_FLOAT_MODE_H
#define PLX_RUNTIME_FLOAT_MODE_H

#include <stdint.h>

typedef uint64_t plx_float_mode;

#if defined(__x86_64__)
#define PLX_FLUSH_BITS 0x8040u /* MXCSR: flush to zero, denormals are zero */
#define PLX_QUIET_BITS 0x1f80u /* all exceptions masked */
#define PLX_CONTROL_BITS 0xffc0u
static inline plx_float_mode plx_float_mode_get(void) { return __builtin_ia32_stmxcsr(); }
static inline void plx_float_mode_set(plx_float_mode mode) {
    __builtin_ia32_ldmxcsr((unsigned)mode);
}
#elif defined(__aarch64__)
#define PLX_FLUSH_BITS 0x1000000u /* FPCR.FZ */
#define PLX_QUIET_BITS 0u
#define PLX_CONTROL_BITS 0x1c09f00u /* FZ, the rounding mode and the traps */
static inline plx_float_mode plx_float_mode_get(void) {
    plx_float_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode) : : "memory");
    return mode;
}
static inline void plx_float_mode_set(plx_float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
#else
#define PLX_FLUSH_BITS 0u
#define PLX_QUIET_BITS 0u
#define PLX_CONTROL_BITS 0u
static inline plx_float_mode plx_float_mode_get(void) { return 0; }
static inline void plx_float_mode_set(plx_float_mode mode) { (void)mode; }
#endif

/* Also rounds to nearest and traps nothing. Give the result to plx_float_mode_set afterwards. */
static inline plx_float_mode plx_flush_denormals(void) {
    plx_float_mode mode = plx_float_mode_get();
    plx_float_mode_set((mode & ~(plx_float_mode)PLX_CONTROL_BITS) | PLX_FLUSH_BITS |
                       PLX_QUIET_BITS);
    return mode;
}

#endif
