/* What predict and eval share: a model, a table and a predictor. */
#ifndef CLI_ANSWERING_H
#define CLI_ANSWERING_H

#include "cli/settings.h"
#include "cli/threshold.h"

typedef struct answering {
    plx_data_options reading;
    plx_predictor_options running;
    setting_list settings;
    threshold_request threshold;
    plx_model *model;
    plx_data *data;
    plx_predictor *predictor;
    plx_error err;
} answering;

#define TUNING_OPTION(job)                                                                         \
    OPTION("set", "NAME=VALUE", parse_parameter, &(job).settings,                                  \
           "set a model parameter that applies at prediction; repeatable"),                        \
        THRESHOLD_OPTION((job).threshold)

const char *parse_level(char *text, void *to); /* double */

answering answering_defaults(void);
/* Close it whatever the result. */
plx_status answering_open(answering *job, const char *model);
void answering_close(answering *job);

/* Prints the steps after the end of each sequence, or with 0 the horizon. It gives the exit status.
 */
int forecast(answering *job, uint64_t steps);
void note_backtest(const plx_model *model);

#endif
