/* cmocka, and the assertions that all tests share. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "plexa/plexa.h"

/* Pass &err to the call under test. */
extern plx_error err;

#define assert_ok(call) check_status(call, PLX_OK, "", __FILE__, __LINE__)
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)

/* Within tolerance * (1 + |want|). A NaN passes only where a NaN is wanted. */
#define assert_near(got, want, tolerance) check_near(got, want, tolerance, __FILE__, __LINE__)

void check_status(plx_status got, plx_status want, const char *words, const char *file, int line);
void check_near(double got, double want, double tolerance, const char *file, int line);

#endif
