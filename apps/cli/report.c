#include "cli/report.h"

#include <math.h>
#include <stdarg.h>
#include <time.h>

bool quiet;

__attribute__((format(printf, 2, 0))) static void say(const char *prefix, const char *format,
                                                      va_list arguments) {
    char line[2048];
    vsnprintf(line, sizeof line, format, arguments);
    fputs(prefix, stderr);
    print_text(stderr, line, 0);
    fputc('\n', stderr);
}

void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("plexa: ", format, arguments);
    va_end(arguments);
}

void warn_user(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("warning: ", format, arguments);
    va_end(arguments);
}

void note(const char *format, ...) {
    if (quiet) return;
    va_list arguments;
    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
}

static void hear(void *context, plx_severity severity, const char *message) {
    (void)context;
    if (severity == PLX_NOTE)
        note("%s", message);
    else
        warn_user("%s", message);
}

const plx_listener console = {.hear = hear};

int exit_status(plx_status status, const plx_error *err) {
    if (status == PLX_OK) return EXIT_DONE;
    complain("%s", err->message);
    return status == PLX_ERR_ARGUMENT ? EXIT_WRONG_CALL : EXIT_FAILED;
}

plx_status blame_model(plx_status status, const char *path, plx_error *err) {
    if (status == PLX_ERR_FORMAT && plx_is_model_file(path))
        snprintf(err->message, sizeof err->message, "%s is a model, but data is needed here", path);
    return status;
}

plx_status open_data(plx_data **out, const char *path, const plx_data_options *options,
                     plx_error *err) {
    return blame_model(plx_data_open(out, path, options, err), path, err);
}

int text_width(const char *text) {
    int width = 0;
    for (; *text; text++) width += (*text & 0xc0) != 0x80;
    return width;
}

void print_text(FILE *stream, const char *text, int width) {
    for (int gap = -width - text_width(text); gap > 0; gap--) fputc(' ', stream);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool high_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        fputc(high_control || *at < ' ' || *at == 0x7f ? '?' : *at, stream);
        at += high_control;
    }
    for (int gap = width - text_width(text); gap > 0; gap--) fputc(' ', stream);
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

short_text format_rate(double per_second) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t prefix = 0;
    for (; per_second >= 999.5 && prefix < 4; prefix++) per_second /= 1000;
    short_text rate;
    snprintf(rate.text, sizeof rate.text, "%.3g %s", per_second, prefixes[prefix]);
    return rate;
}

short_text format_duration(double seconds) {
    short_text duration;
    if (seconds < 0.9995)
        snprintf(duration.text, sizeof duration.text, "%.3g ms", seconds * 1000);
    else if (seconds < 100)
        snprintf(duration.text, sizeof duration.text, "%.1f s", seconds);
    else if (seconds < 6000)
        snprintf(duration.text, sizeof duration.text, "%.1f min", seconds / 60);
    else
        snprintf(duration.text, sizeof duration.text, "%.3g h", seconds / 3600);
    return duration;
}

void note_speed(const char *unit, double connections, double working, double loading) {
    if (connections == 0) return;
    working = fmax(working, 1e-9);
    note("speed: %s%s over %s; %s%s with %s of loading", format_rate(connections / working).text,
         unit, format_duration(working).text, format_rate(connections / (working + loading)).text,
         unit, format_duration(loading).text);
}
