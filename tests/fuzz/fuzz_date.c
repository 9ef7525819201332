#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/dates.h"
#include "fuzz/fuzz.h"

/* Years have four digits, and a zone less than a day. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = strndup((const char *)bytes, size);
    plx_moment moment;
    for (plx_date_order order = PLX_DATE_ORDER_DMY; order <= PLX_DATE_ORDER_YMD; order++)
        if (plx_date_parse(text, order, &moment) &&
            (!(fabs(moment.seconds) < 2.6e11) || fabs(moment.offset) >= 86400))
            abort();
    plx_cell_time(&(plx_notation){0}, PLX_DATE_ORDER_DETECT, (plx_zone){0}, text, NAN,
                  &moment.seconds);
    free(text);
    return 0;
}
