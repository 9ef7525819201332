/* cmocka, and the assertions that all tests share. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "backend/backend.h" /* before `err` is global */
#include "plexa/plexa.h"

/* As cmocka's, but a program that skipped a test and failed none exits with 77, which CTest shows
 * as skipped. */
extern bool has_skipped;
static inline void skip_test(void) {
    has_skipped = true;
    skip();
}
static inline int exit_status_of(int n_failed) { return n_failed ? 1 : has_skipped ? 77 : 0; }
#undef skip
#define skip() skip_test()
#undef cmocka_run_group_tests
#define cmocka_run_group_tests(tests, set_up, tear_down)                                           \
    exit_status_of(cmocka_run_group_tests_name(#tests, tests, set_up, tear_down))

/* Pass &err to the call under test. */
extern plx_error err;

#define assert_ok(call) check_status(call, PLX_OK, "", __FILE__, __LINE__)
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)

/* Within tolerance * (1 + |want|). A NaN passes only where a NaN is wanted. */
#define assert_near(got, want, tolerance) check_near(got, want, tolerance, __FILE__, __LINE__)

void check_status(plx_status got, plx_status want, const char *words, const char *file, int line);
void check_near(double got, double want, double tolerance, const char *file, int line);

#endif
