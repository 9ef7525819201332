/* What the Python package does in C, so that the interpreter runs only where that is safe and
 * cheap. It is no part of the C API; python/plexa/_api.py is written from it too. */
#ifndef PLX_PYTHON_GLUE_H
#define PLX_PYTHON_GLUE_H

#include "plexa/trainer.h"

/* Messages, each a digit for its severity, its text and a NUL. Those past the end are dropped. */
typedef struct plx_python_inbox {
    size_t used;
    char text[16384];
} plx_python_inbox;

/* A plx_listener's `hear`, whose context is an inbox. */
PLX_API void plx_python_hear(void *context, plx_severity severity, const char *message);

typedef struct plx_python_watch {
    void (*wake)(void); /* it must set go_on, so that any failure in it stops the run */
    bool every_epoch, go_on;
    double woken;
    plx_progress progress;
} plx_python_watch;

/* A plx_progress_fn, whose context is a watch. Python needs the GIL to see a signal, so it is woken
 * only ten times a second, unless it asks for every epoch. */
PLX_API bool plx_python_progress(void *context, const plx_progress *progress);

/* The sum of a layer's squared weights, or NaN if plx_net_get_layer fails. `room` takes the weights
 * and the biases. */
PLX_API double plx_python_squares(const plx_net *net, size_t layer, size_t n_sources,
                                  size_t n_targets, float *room);

/* Fills `count` of each, or as many as the net has links. */
PLX_API void plx_python_links(const plx_net *net, size_t count, plx_link *links, plx_unit *sources,
                              plx_unit *targets, float *weights);

#endif
