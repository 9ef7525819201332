#ifndef PLX_FORMATS_FLOAT_TEXT_H
#define PLX_FORMATS_FLOAT_TEXT_H

#include <stdio.h>
#include <stdlib.h>

#include "data/decimal.h"

/* With as few digits, from 6 up, as read back exactly. The caller is in the C locale. */
static inline plx_decimal plx_float_text(float value) {
    plx_decimal out;
    for (int digits = 6; digits <= 9; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if ((float)strtod(out.text, NULL) == value) break;
    }
    return out;
}

#endif
