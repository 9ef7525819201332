#include "glue.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "plexa/state.h"

void plx_python_hear(void *context, plx_severity severity, const char *message) {
    plx_python_inbox *inbox = context;
    size_t size = strlen(message) + 1;
    if (size + 1 > sizeof inbox->text - inbox->used) return;
    inbox->text[inbox->used] = (char)('0' + severity);
    memcpy(inbox->text + inbox->used + 1, message, size);
    inbox->used += size + 1;
}

bool plx_python_progress(void *context, const plx_progress *progress) {
    plx_python_watch *watch = context;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    if (now - watch->woken < 0.1 && !(watch->every_epoch && !progress->position)) return true;
    watch->woken = now;
    watch->progress = *progress;
    watch->go_on = false;
    watch->wake();
    return watch->go_on;
}

double plx_python_squares(const plx_net *net, size_t layer, size_t n_sources, size_t n_targets,
                          float *room) {
    enum { LANES = 8 }; /* independent sums, which the compiler vectorises */
    size_t count = n_sources * n_targets, i = 0;
    if (plx_net_get_layer(net, layer, n_sources, n_targets, room, room + count, NULL)) return NAN;
    double sums[LANES] = {0}, total = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t j = 0; j < LANES; j++) sums[j] += (double)room[i + j] * room[i + j];
    for (; i < count; i++) total += (double)room[i] * room[i];
    for (size_t j = 0; j < LANES; j++) total += sums[j];
    return total;
}

void plx_python_links(const plx_net *net, size_t count, plx_link *links, plx_unit *sources,
                      plx_unit *targets, float *weights) {
    plx_link link = 0;
    for (size_t i = 0; i < count && (link = plx_net_next_link(net, link)); i++) {
        plx_link_info info = {.struct_size = sizeof info};
        plx_net_get_link(net, link, &info, NULL);
        links[i] = link, sources[i] = info.source, targets[i] = info.target;
        weights[i] = (float)info.weight;
    }
}
