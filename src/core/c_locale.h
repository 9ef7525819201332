/* Puts the calling thread in the C locale for a while, so that printf and strtod use a point. */
#ifndef PLX_CORE_C_LOCALE_H
#define PLX_CORE_C_LOCALE_H

#include <locale.h>

typedef struct plx_c_locale {
    locale_t own, callers;
} plx_c_locale;

static inline plx_c_locale plx_c_locale_enter(void) {
    locale_t own = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return (plx_c_locale){own, uselocale(own)};
}

static inline void plx_c_locale_leave(plx_c_locale scope) {
    uselocale(scope.callers);
    if (scope.own) freelocale(scope.own);
}

#endif
