/* The bulk builders. */
#include "plexa/wiring.h"

#include <math.h>

#include "core/error.h"
#include "core/options.h"
#include "graph/net.h"
#include "math/philox.h"

typedef struct wiring_job {
    plx_net *net;
    plx_wiring how;
    plx_random random;
    uint32_t *places; /* by unit: its place among the sources, plus 1 */
    uint32_t *picked, *stamps;
    plx_unit target;
    plx_site site;
    plx_arena arena;
} wiring_job;

static plx_unit unit_at(const plx_unit_span *span, size_t place) {
    return span->list ? span->list[place] : span->first + (plx_unit)place;
}

static size_t height_of(const plx_unit_span *span) { return span->count / span->width; }

static float draw_weight(wiring_job *job) {
    double shift = job->how.spread != 0 ? job->how.spread * plx_random_signed(&job->random) : 0;
    return (float)(job->how.weight + shift);
}

static plx_status link_from(wiring_job *job, size_t place, plx_error *err) {
    return plx_net_add_link(job->net, unit_at(&job->how.sources, place), job->target, job->site,
                            draw_weight(job), NULL, err);
}

/* The place among the sources that the target must not use, or SIZE_MAX. */
static size_t own_place(const wiring_job *job, plx_unit target) {
    return job->how.self_links ? SIZE_MAX : (size_t)job->places[target] - 1;
}

static int by_number(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Floyd's way to draw a subset. */
static plx_status link_some(wiring_job *job, size_t t, plx_error *err) {
    size_t own = own_place(job, job->target), n = job->how.sources.count - (own != SIZE_MAX);
    for (size_t k = 0, last = n - job->how.fan_in; last < n; k++, last++) {
        uint32_t pick = plx_random_below(&job->random, (uint32_t)last + 1);
        if (job->stamps[pick] == t + 1) pick = (uint32_t)last;
        job->stamps[pick] = (uint32_t)t + 1;
        job->picked[k] = pick + (pick >= own);
    }
    qsort(job->picked, job->how.fan_in, sizeof *job->picked, by_number);
    for (size_t k = 0; k < job->how.fan_in; k++) PLX_TRY(link_from(job, job->picked[k], err));
    return PLX_OK;
}

/* The gaps between links that each exist by chance are geometric. */
static plx_status link_by_chance(wiring_job *job, double chance, plx_error *err) {
    for (size_t s = 0;; s++) {
        double gap =
            chance < 1 ? log((plx_random_bits(&job->random) + 0.5) * 0x1p-32) / log1p(-chance) : 0;
        if (gap >= (double)(job->how.sources.count - s)) return PLX_OK;
        s += (size_t)gap;
        if (s != own_place(job, job->target)) PLX_TRY(link_from(job, s, err));
    }
}

/* The sources in rows top to bottom - 1 and columns left to right - 1, as far as they exist. */
static plx_status link_window(wiring_job *job, size_t top, size_t bottom, size_t left, size_t right,
                              size_t except, plx_error *err) {
    const plx_unit_span *from = &job->how.sources;
    for (size_t y = top; y < plx_min(bottom, height_of(from)); y++)
        for (size_t x = left; x < plx_min(right, from->width); x++)
            if (y * from->width + x != except) PLX_TRY(link_from(job, y * from->width + x, err));
    return PLX_OK;
}

static plx_status link_target(wiring_job *job, size_t t, plx_error *err) {
    const plx_wiring *how = &job->how;
    size_t y = t / how->targets.width, x = t % how->targets.width, size = how->size;
    switch (how->pattern) {
    case PLX_WIRE_ONE_TO_ONE: return link_from(job, t, err);
    case PLX_WIRE_RANDOM:
        return how->fan_in ? link_some(job, t, err) : link_by_chance(job, how->density, err);
    case PLX_WIRE_FIELD:
        y *= how->stride, x *= how->stride;
        return link_window(job, y, y + size, x, x + size, SIZE_MAX, err);
    case PLX_WIRE_LATERAL:
        return link_window(job, y - plx_min(y, size), y + size + 1, x - plx_min(x, size),
                           x + size + 1, t, err);
    default: return link_by_chance(job, 1, err);
    }
}

static bool is_run(const plx_unit_span *span) {
    for (size_t i = 1; span->list && i < span->count; i++)
        if (span->list[i] != span->list[0] + i) return false;
    return true;
}

static plx_status make_bundle(wiring_job *job, plx_error *err) {
    const plx_unit_span *from = &job->how.sources, *to = &job->how.targets;
    plx_net *net = job->net;
    PLX_TRY(
        plx_net_connect(net, unit_at(from, 0), from->count, unit_at(to, 0), to->count, NULL, err));
    const plx_bundle *bundle = &net->bundles[net->n_bundles - 1];
    for (size_t t = 0; t < to->count; t++)
        for (size_t s = 0; s < from->count; s++) {
            plx_address address = plx_bundle_address(bundle, s, t);
            if (s == own_place(job, unit_at(to, t)))
                PLX_TRY(plx_net_remove_link(net, (plx_link)address + 1, err));
            else
                *plx_param(&net->weights, address) = draw_weight(job);
        }
    return PLX_OK;
}

static plx_status check_span(const plx_net *net, plx_unit_span *span, const char *what,
                             plx_error *err) {
    if (!span->count) return plx_fail(err, PLX_ERR_ARGUMENT, "there are no %s", what);
    if (!span->width) span->width = span->count;
    if (span->count % span->width)
        return plx_fail(err, PLX_ERR_ARGUMENT, "%zu %s do not fill rows of %zu", span->count, what,
                        span->width);
    for (size_t i = 0; i < span->count; i++)
        PLX_TRY(plx_net_check_unit(net, unit_at(span, i), err));
    return PLX_OK;
}

static plx_status check_field(const plx_wiring *how, double *links_each, plx_error *err) {
    size_t width = how->sources.width, height = height_of(&how->sources);
    size_t tall = height == 1 ? 1 : how->size;
    if (!how->size || how->size > width || tall > height)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a field of %zu does not fit sources of %zu x %zu",
                        how->size, height, width);
    size_t across = (width - how->size) / how->stride + 1, down = (height - tall) / how->stride + 1;
    *links_each = (double)how->size * (double)tall;
    if (how->targets.width == across && height_of(&how->targets) == down) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "these fields need %zu x %zu targets, not %zu x %zu",
                    down, across, height_of(&how->targets), how->targets.width);
}

static plx_status check_random(const wiring_job *job, double *links_each, plx_error *err) {
    const plx_wiring *how = &job->how;
    if (how->fan_in ? how->density != 0 : !(how->density > 0 && how->density <= 1))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "random links need either a fan-in, or a density above 0 and up to 1");
    for (size_t t = 0; t < how->targets.count; t++) {
        size_t room = how->sources.count - (own_place(job, unit_at(&how->targets, t)) != SIZE_MAX);
        if (how->fan_in > room)
            return plx_fail(err, PLX_ERR_ARGUMENT, "a fan-in of %zu is more than the %zu sources",
                            how->fan_in, room);
    }
    *links_each = (double)how->fan_in + how->density * (double)how->sources.count;
    return PLX_OK;
}

/* Checks what the pattern needs, and tells about how many links each target gets. */
static plx_status check_pattern(const wiring_job *job, double *links_each, plx_error *err) {
    const plx_wiring *how = &job->how;
    double side = 2 * (double)how->size + 1;
    *links_each = (double)how->sources.count;
    switch (how->pattern) {
    case PLX_WIRE_FULL: return PLX_OK;
    case PLX_WIRE_RANDOM: return check_random(job, links_each, err);
    case PLX_WIRE_FIELD: return check_field(how, links_each, err);
    case PLX_WIRE_LATERAL:
        *links_each =
            fmin(side, (double)how->sources.width) * fmin(side, (double)height_of(&how->sources));
        return PLX_OK;
    case PLX_WIRE_ONE_TO_ONE:
        *links_each = 1;
        if (how->sources.count == how->targets.count) return PLX_OK;
        return plx_fail(err, PLX_ERR_ARGUMENT, "one to one cannot join %zu sources to %zu targets",
                        how->sources.count, how->targets.count);
    default: return plx_fail(err, PLX_ERR_ARGUMENT, "%d is not a pattern", (int)how->pattern);
    }
}

static plx_status prepare(wiring_job *job, plx_error *err) {
    plx_wiring *how = &job->how;
    if (!how->stride) how->stride = 1;
    if (how->pattern == PLX_WIRE_LATERAL) {
        how->sources = how->targets, how->self_links = false;
        if (!how->size || how->size >= how->targets.count) how->pattern = PLX_WIRE_FULL;
    }
    if (!isfinite((float)(fabs(how->weight) + fabs(how->spread))))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the weights must be finite");
    PLX_TRY(check_span(job->net, &how->targets, "targets", err));
    PLX_TRY(check_span(job->net, &how->sources, "sources", err));
    for (size_t t = 0; how->site && t < how->targets.count; t++)
        if (!plx_net_find_site(job->net, unit_at(&how->targets, t), how->site))
            return plx_fail(err, PLX_ERR_ARGUMENT, "unit %u has no site \"%.80s\"",
                            unit_at(&how->targets, t), how->site);
    job->places = plx_arena_alloc(&job->arena, job->net->n_units, sizeof *job->places);
    job->picked = plx_arena_alloc(&job->arena, how->sources.count, sizeof *job->picked);
    job->stamps = plx_arena_alloc(&job->arena, how->sources.count, sizeof *job->stamps);
    if (job->arena.failed) return plx_fail_memory(err);
    for (size_t s = 0; s < how->sources.count; s++)
        job->places[unit_at(&how->sources, s)] = (uint32_t)s + 1;
    job->random = plx_random_start(how->seed, PLX_DRAW_WIRING, job->net->n_links);
    return PLX_OK;
}

static plx_status wire(wiring_job *job, plx_error *err) {
    const plx_wiring *how = &job->how;
    plx_net *net = job->net;
    double links_each;
    PLX_TRY(prepare(job, err));
    PLX_TRY(check_pattern(job, &links_each, err));
    if (how->pattern == PLX_WIRE_FULL && !how->site && is_run(&how->sources) &&
        is_run(&how->targets))
        return make_bundle(job, err);
    double total = (double)net->n_singles + links_each * (double)how->targets.count;
    if (total > PLX_MAX_SINGLES)
        return plx_fail(err, PLX_ERR_LIMIT, "%.0f single links are past the limit of %u", total,
                        PLX_MAX_SINGLES);
    if (!plx_reserve(&net->singles, &net->capacity.singles, (size_t)total))
        return plx_fail_memory(err);
    for (size_t t = 0; t < how->targets.count; t++) {
        job->target = unit_at(&how->targets, t);
        job->site = plx_net_find_site(net, job->target, how->site);
        PLX_TRY(link_target(job, t, err));
    }
    return PLX_OK;
}

plx_status plx_net_wire(plx_net *net, const plx_wiring *wiring, plx_error *err) {
    wiring_job job = {.net = net};
    PLX_TRY(plx_options_read(&job.how, wiring, err));
    plx_status status = wire(&job, err);
    plx_arena_free(&job.arena);
    return status;
}
