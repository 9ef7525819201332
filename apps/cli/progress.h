/* Showing how training goes: a bar on a terminal, and elsewhere a plain line now and then. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "cli/report.h"

typedef struct progress_display {
    plx_model *model;
    double limit; /* in seconds; 0 for none */
    bool on_terminal, drawn;
    double started, shown;            /* seconds */
    double first_seen, first_learned; /* the first report, from which the pace is measured */
} progress_display;

progress_display progress_start(plx_model *model);
void progress_show(progress_display *display, const plx_progress *progress);
/* For plx_cross_validate. The display needs no model. */
void progress_show_folds(progress_display *display, const plx_progress *progress);
/* Takes the bar off the screen. */
void progress_end(progress_display *display);

#endif
