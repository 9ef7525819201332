/* Pattern parallelism: a back end that passes on only this rank's share of the rows. The one that
 * it wraps sums the gradients.
 *
 * Rows are dealt out in runs by their place in the arrays, so a rank reads the same ones in every
 * epoch, and a batch has the very patterns that it has in one process. */
#include "backend/backend.h"
#include "core/error.h"
#include "runtime/cluster.h"

enum { RUN = 8 };

typedef struct copy {
    plx_backend base;
    plx_backend *inner;
    const plx_group *group;
    uint32_t *order;
    size_t capacity;
    plx_sparse_rows sparse; /* of the weightless row */
    bool has_failed;
} copy;

static void destroy(plx_backend *backend) {
    copy *self = (copy *)backend;
    plx_backend_destroy(self->inner);
    free(self->order);
    free(self);
}

/* A rank without a row still has a gradient to give: that of one row of weight 0. */
static plx_rows weightless(copy *self, const plx_rows *rows) {
    static const float nothing = 0;
    size_t row = plx_row_at(rows, 0);
    plx_rows one = *rows;
    one.count = 1, one.first = one.beyond = 0, one.order = NULL, one.weights = &nothing;
    if (one.floats) one.floats += row * one.input_stride;
    if (one.bytes) one.bytes += row * one.input_stride;
    if (one.targets) one.targets += row * one.n_outputs;
    if (one.classes) one.classes += row;
    if (one.sparse) {
        self->sparse = *one.sparse;
        self->sparse.starts += row;
        one.sparse = &self->sparse;
    }
    return one;
}

static plx_rows share_of(copy *self, const plx_rows *rows) {
    plx_rows own = *rows;
    own.count = own.beyond = 0;
    self->has_failed |= !plx_reserve(&self->order, &self->capacity, rows->count);
    uint32_t size = (uint32_t)self->group->size;
    for (size_t i = 0; !self->has_failed && i < rows->count; i++) {
        uint32_t row = self->order[own.count] = (uint32_t)plx_row_at(rows, i);
        own.count += row / RUN % size == self->group->rank;
    }
    own.order = self->order;
    return own.count ? own : weightless(self, rows);
}

#define INNER (((copy *)backend)->inner)

static plx_status status_of(plx_backend *backend, plx_error *err) {
    return ((copy *)backend)->has_failed ? plx_fail_memory(err) : plx_backend_status(INNER, err);
}

static void hold(plx_backend *backend, const plx_rows *set) { plx_backend_hold(INNER, set); }
static void load(plx_backend *backend) { INNER->ops->load(INNER); }
static void store(plx_backend *backend) { INNER->ops->store(INNER); }

static void test(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    plx_rows own = share_of((copy *)backend, rows);
    INNER->ops->test(INNER, &own, objective);
}

static bool learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                  const plx_step *step) {
    plx_rows own = share_of((copy *)backend, rows);
    return INNER->ops->learn(INNER, &own, objective, step);
}

static bool accumulate(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    plx_rows own = share_of((copy *)backend, rows);
    return INNER->ops->accumulate(INNER, &own, objective);
}

static plx_loss_sum take_loss_sum(plx_backend *backend) {
    plx_loss_sum loss_sum = INNER->ops->take_loss_sum(INNER);
    plx_sum_doubles(&((copy *)backend)->group->sums, &loss_sum.loss, 1);
    return loss_sum;
}

static void take_gradient(plx_backend *backend, plx_params *gradient) {
    INNER->ops->take_gradient(INNER, gradient);
}

static const plx_backend_ops ops = {.destroy = destroy,
                                    .status = status_of,
                                    .hold = hold,
                                    .load = load,
                                    .store = store,
                                    .test = test,
                                    .learn = learn,
                                    .accumulate = accumulate,
                                    .take_loss_sum = take_loss_sum,
                                    .take_gradient = take_gradient};

plx_status plx_cluster_backend_create(plx_backend **out, const char *device,
                                      const plx_backend_setup *setup, const plx_cluster *cluster,
                                      plx_error *err) {
    const plx_group *group = setup->net->grid ? &setup->net->grid->copies : &cluster->all;
    plx_backend_setup shared = *setup;
    shared.peers = plx_group_sums(group);
    PLX_TRY(plx_backend_create(out, device, &shared, err));
    if (group->size == 1) return PLX_OK;
    copy *self = plx_calloc(1, sizeof *self);
    if (self)
        *self =
            (copy){{.ops = &ops, .name = (*out)->name, .pace = (*out)->pace}, *out, .group = group};
    if (!self) plx_backend_destroy(*out);
    *out = self ? &self->base : NULL;
    return self ? PLX_OK : plx_fail_memory(err);
}
