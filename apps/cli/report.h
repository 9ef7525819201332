/* Talking to the person: errors, warnings, notes and rates, all on standard error. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <stdio.h>

#include "cli/verbs.h"
#include "plexa/plexa.h"

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

/* Each prints one line. Notes are dropped while `quiet` is set. */
extern bool quiet;
PRINTF_LIKE void complain(const char *format, ...);
PRINTF_LIKE void warn_user(const char *format, ...);
PRINTF_LIKE void note(const char *format, ...);
extern const plx_listener console;

/* Complains of a failure, and gives the exit status that goes with it. */
int exit_status(plx_status status, const plx_error *err);

/* Passes on the status of reading data. If the file is a model, the message says so. */
plx_status blame_model(plx_status status, const char *path, plx_error *err);
/* As plx_data_open, but it says so if the file is a model. */
plx_status open_data(plx_data **out, const char *path, const plx_data_options *options,
                     plx_error *err);

/* Prints a user's text, with control characters made harmless. It is padded with blanks to `width`
 * characters: on the right, or if that is negative on the left. */
void print_text(FILE *stream, const char *text, int width);
int text_width(const char *text);

double seconds_now(void);

typedef struct short_text {
    char text[32];
} short_text;

/* Such as "12.3 G"; a unit can follow directly. */
short_text format_rate(double per_second);
short_text format_duration(double seconds);

/* Notes the rate of this many connections, without and with the time spent loading. */
void note_speed(const char *unit, double connections, double working, double loading);

#endif
