/* The scaled conjugate gradient (Møller, 1993), one iteration an epoch. Its two sets of state are
 * the steepest descent r and the search direction p. */
#include "core/error.h"
#include "graph/fan_in.h"
#include "train/trainer.h"

enum { SIGMA, LAMBDA, TOLERANCE, PRECISION };

static const plx_parameter parameters[] = {
    {"sigma", 1e-4, 0, PLX_HUGE, "how far to probe for the curvature; 0 gives 1e-4"},
    {"lambda", 1e-6, 0, PLX_HUGE, "the first damping; 0 gives 1e-6"},
    PLX_TOLERANCE,
    {"precision", 1e-8, 0, PLX_HUGE, "stop at changes smaller than this; 0 gives 1e-8"}};

/* The rule's scalars. All are 0 after a reset. */
typedef struct search {
    double has_started, has_stopped;
    double iteration; /* since the last restart; 0 when one is pending */
    double has_failed, calm;
    double lambda, raised_lambda, curvature;
    double loss; /* at the current weights */
    double n_parameters, weight_sum;
} search;
_Static_assert(sizeof(search) <= PLX_DEVIATION * sizeof(double), "too many scalars");

typedef struct scg {
    plx_trainer *trainer;
    const plx_patterns *patterns;
    search at;
    plx_params *r, *p, *origin, *next_r;
    double sigma, precision;
} scg;

static void move_to(const scg *self, double distance) {
    plx_params *weights = &self->trainer->net->weights;
    if (distance == 0)
        plx_params_copy(weights, self->origin);
    else
        plx_params_combine(weights, self->origin, distance, self->p);
    plx_trainer_load(self->trainer);
}

/* The loss at a distance along p, and its steepest descent in next_r. */
static plx_status probe(scg *self, double distance, double *loss, plx_error *err) {
    plx_backend *backend = self->trainer->backend;
    move_to(self, distance);
    PLX_TRY(plx_trainer_sweep(self->trainer, self->patterns, loss, err));
    self->at.weight_sum = self->trainer->at.weight_sum;
    backend->ops->take_gradient(backend, self->next_r);
    /* The back end descends half the squared error. */
    if (self->trainer->method.objective.measure == PLX_SQUARED)
        plx_params_combine(self->next_r, self->next_r, 1, self->next_r);
    return PLX_OK;
}

static plx_status count_parameters(const plx_net *net, double *count, plx_error *err) {
    plx_fan_in links;
    PLX_TRY(plx_fan_in_build(&links, net, err));
    *count = 0;
    for (plx_unit u = 0; u < net->n_units; u++) {
        if (!plx_is_computed(&net->units[u]) || net->units[u].frozen) continue;
        ++*count;
        for (size_t i = plx_fan_in_list(&links, u); i--;) *count += !links.list[i].frozen;
    }
    plx_fan_in_free(&links);
    return PLX_OK;
}

static plx_status start(scg *self, plx_error *err) {
    PLX_TRY(count_parameters(self->trainer->net, &self->at.n_parameters, err));
    PLX_TRY(probe(self, 0, &self->at.loss, err));
    plx_params_copy(self->r, self->next_r);
    plx_params_copy(self->p, self->next_r);
    self->at.has_started = true;
    return PLX_OK;
}

static void accept(scg *self, double loss, double slope) {
    search *at = &self->at;
    bool is_calm =
        2 * fabs(at->loss - loss) <= self->precision * (fabs(at->loss) + fabs(loss) + 1e-10);
    at->calm = is_calm ? at->calm + 1 : 0;
    if (at->calm > 2 || sqrt(plx_params_dot(self->r, self->r)) <= self->precision)
        at->has_stopped = true;
    at->loss = loss, at->raised_lambda = 0, at->has_failed = false;
    bool restarts = at->iteration >= at->n_parameters;
    double kept =
        (plx_params_dot(self->next_r, self->next_r) - plx_params_dot(self->next_r, self->r)) /
        slope;
    plx_params_combine(self->p, self->next_r, restarts ? 0 : kept, self->p);
    plx_params_copy(self->r, self->next_r);
    if (restarts) at->iteration = -1;
}

static plx_status iterate(scg *self, plx_error *err) {
    search *at = &self->at;
    double length = plx_params_dot(self->p, self->p), slope = plx_params_dot(self->p, self->r),
           loss;
    if (!at->has_failed) {
        if (length <= self->precision * self->precision) {
            at->has_stopped = true;
            return PLX_OK;
        }
        double sigma = self->sigma / sqrt(length);
        PLX_TRY(probe(self, sigma, &loss, err));
        at->curvature = (slope - plx_params_dot(self->p, self->next_r)) / sigma;
    }
    at->curvature += (at->lambda - at->raised_lambda) * length;
    if (at->curvature <= 0) {
        at->raised_lambda = 2 * (at->lambda - at->curvature / length);
        at->curvature = at->lambda * length - at->curvature;
        at->lambda = at->raised_lambda;
    }
    PLX_TRY(probe(self, slope / at->curvature, &loss, err));
    /* How much of the fall that the parabola promised came true. */
    double trust = 2 * at->curvature * (at->loss - loss) / (slope * slope);
    if (!isfinite(trust)) trust = -1;
    if (trust >= 0) {
        accept(self, loss, slope);
        if (trust >= 0.75) at->lambda /= 4;
    } else {
        move_to(self, 0);
        at->raised_lambda = at->lambda, at->has_failed = true, at->calm = 0;
    }
    if (trust < 0.25) at->lambda += at->curvature * (1 - trust) / length;
    at->iteration++;
    return PLX_OK;
}

static plx_status run_epoch(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                            plx_error *err) {
    const double *p = trainer->settings.values;
    scg self = {.trainer = trainer,
                .patterns = patterns,
                .r = &trainer->at.states[0],
                .p = &trainer->at.states[1],
                .origin = &trainer->scratch[0],
                .next_r = &trainer->scratch[1],
                .sigma = p[SIGMA] ? p[SIGMA] : 1e-4,
                .precision = p[PRECISION] ? p[PRECISION] : 1e-8};
    if (!plx_params_fit(self.origin, self.r) || !plx_params_fit(self.next_r, self.r))
        return plx_fail_memory(err);
    memcpy(&self.at, trainer->at.scalars, sizeof self.at);
    plx_params_copy(self.origin, &trainer->net->weights);
    plx_status st = self.at.has_started ? PLX_OK : start(&self, err);
    if (self.at.iteration == 0) {
        self.at.lambda = p[LAMBDA] ? p[LAMBDA] : 1e-6;
        self.at.raised_lambda = self.at.has_failed = self.at.calm = 0;
        self.at.iteration = 1;
    }
    if (st == PLX_OK && !self.at.has_stopped) st = iterate(&self, err);
    if (st != PLX_OK) {
        move_to(&self, 0);
        return st;
    }
    memcpy(trainer->at.scalars, &self.at, sizeof self.at);
    trainer->at.weight_sum = self.at.weight_sum;
    *loss = self.at.loss;
    return PLX_OK;
}

const plx_rule plx_rule_scg = {
    PLX_RULE_ENTRY("scg", "SCG", "the scaled conjugate gradient, one iteration an epoch",
                   parameters),
    .entry.details = "Moller's method. An epoch's loss is that after its step.",
    .batch = PLX_FULL_BATCH,
    .has_fixed_batch = true,
    .run_epoch = run_epoch,
    .own_states = 2,
    .is_fragile = true};
