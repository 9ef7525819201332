#include "support/check.h"

#include <math.h>
#include <string.h>

plx_error err;
bool has_skipped;

void check_status(plx_status got, plx_status want, const char *words, const char *file, int line) {
    if (got == want && (got == PLX_OK || strstr(err.message, words))) return;
    print_error("status %d \"%s\", but wanted %d \"%s\"\n", (int)got, got ? err.message : "",
                (int)want, words);
    _fail(file, line);
}

void check_near(double got, double want, double tolerance, const char *file, int line) {
    if (got == want || (isnan(got) && isnan(want)) ||
        (isfinite(want) && fabs(got - want) <= tolerance * (1 + fabs(want))))
        return;
    print_error("%.9g is not within %g of %.9g\n", got, tolerance, want);
    _fail(file, line);
}
