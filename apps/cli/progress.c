#include "cli/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/words.h"

enum { LONGEST_BAR = 24, SHORTEST_BAR = 6, USUAL_COLUMNS = 80 };
static const double redraw_seconds = 0.1, line_seconds = 1;

progress_display progress_start(plx_model *model) {
    const char *terminal = getenv("TERM");
    return (progress_display){.model = model,
                              .on_terminal = isatty(STDERR_FILENO) &&
                                             !(terminal && strcmp(terminal, "dumb") == 0),
                              .started = seconds_now()};
}

/* A line that wrapped could not be drawn over, so it is cut to the terminal's width. */
static void draw_bar(const char *text, double share) {
    struct winsize window;
    bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    int room = (known ? window.ws_col : USUAL_COLUMNS) - 1;
    int length = room - (int)strlen(text) - (int)strlen("[] ");
    if (length > LONGEST_BAR) length = LONGEST_BAR;
    if (length < SHORTEST_BAR) length = SHORTEST_BAR;
    char bar[LONGEST_BAR + 1] = "", line[256];
    for (int i = 0; i < length; i++) bar[i] = i + 0.5 < share * length ? '#' : '-';
    snprintf(line, sizeof line, "[%s] %s", bar, text);
    fprintf(stderr, "\r%.*s\033[K", room, line);
    fflush(stderr);
}

void progress_show(progress_display *display, const plx_progress *progress) {
    double now = seconds_now(), elapsed = fmax(now - display->started, 1e-9);
    double pause = display->on_terminal ? redraw_seconds : line_seconds;
    if (quiet || !progress->learned || (display->drawn && now - display->shown < pause)) return;
    double done = (double)progress->learned;
    /* The time before the first report is mostly set-up, so later ones leave it out. */
    double rows_a_second = display->drawn
                               ? (done - display->first_learned) / (now - display->first_seen)
                               : done / elapsed;
    if (!display->drawn) {
        display->first_seen = now;
        display->first_learned = done;
    }
    double left = (double)(progress->last_epoch - progress->epoch) * (double)progress->count -
                  (double)progress->position;
    double links = display->model ? (double)plx_net_link_count(plx_model_net(display->model)) : 0;
    double share = display->limit ? fmin(elapsed / display->limit, 1) : done / (done + left);
    char validation[40] = "", pace[90] = "", rate[40] = "", last[24] = "", text[200];
    /* Under a time limit the last epoch is open. A tabular model's net is its best bag so far, and
     * so does not tell the links that are learning. */
    if (!display->limit) snprintf(last, sizeof last, "/%" PRIu64, progress->last_epoch);
    if (display->model && !is_tabular(display->model))
        snprintf(rate, sizeof rate, "  %sCUPS", format_rate(links * rows_a_second).text);
    if (!isnan(progress->validation_loss))
        snprintf(validation, sizeof validation, "  val %.4g", progress->validation_loss);
    /* A plain line would keep the wild first estimate. */
    if ((display->on_terminal || display->drawn) && rows_a_second > 0)
        snprintf(pace, sizeof pace, "%s  %s left", rate,
                 format_duration(display->limit ? fmax(display->limit - elapsed, 0)
                                                : left / rows_a_second)
                     .text);
    snprintf(text, sizeof text, "epoch %" PRIu64 "%s  loss %.4g%s%s",
             progress->epoch + (progress->position > 0), last, progress->loss, validation, pace);
    if (display->on_terminal)
        draw_bar(text, share);
    else
        note("%s", text);
    display->drawn = true;
    display->shown = now;
}

void progress_end(progress_display *display) {
    if (display->on_terminal && display->drawn) fputs("\r\033[K", stderr);
    display->drawn = false;
}

void progress_show_folds(progress_display *display, const plx_progress *progress) {
    double now = seconds_now(), pause = display->on_terminal ? redraw_seconds : line_seconds;
    if (quiet || (display->drawn && now - display->shown < pause) ||
        (!display->on_terminal && progress->position))
        return;
    char text[80];
    snprintf(text, sizeof text, "folds: %" PRIu64 "/%" PRIu64 " done", progress->epoch,
             progress->last_epoch);
    if (display->on_terminal)
        draw_bar(text, (double)progress->epoch / (double)progress->last_epoch);
    else
        note("%s", text);
    display->drawn = true;
    display->shown = now;
}
