/* L-BFGS (Liu and Nocedal, 1989), one iteration an epoch, with the weak Wolfe line search of Lewis
 * and Overton (2013), which also suits the kinks of relu. It minimises the mean loss, or half of a
 * squared one, plus l2 / 2 times the squares of the weights that learn.
 *
 * Its sets of state are the steepest descent, then a ring of steps s and gradient changes y. */
#include "core/error.h"
#include "train/trainer.h"

enum { HISTORY = (PLX_MAX_SAVED_STATES - 1) / 2, MAX_TRIALS = 25 };
enum { GRADIENT_TOLERANCE };

static const plx_parameter parameters[] = {
    {"gradient-tolerance", 1e-7, 0, PLX_HUGE, "stop once the gradient's norm is below this"}};

/* The rule's scalars. All are 0 after a reset. */
typedef struct memory {
    double has_started, n_pairs, newest;
    double objective, loss, weight_sum; /* at the current weights */
} memory;

typedef struct search {
    plx_trainer *trainer;
    const plx_patterns *patterns;
    memory at;
    plx_params *descent, *origin, *next_descent;
    plx_params direction;
} search;

static plx_params *pair_of(const search *self, size_t age) {
    return &self->trainer->at.states[1 + 2 * (((size_t)self->at.newest + HISTORY - age) % HISTORY)];
}

static double add_penalty(const search *self) {
    const plx_net *net = self->trainer->net;
    double l2 = self->trainer->method.l2, squares = 0;
    plx_link_info info = {.struct_size = sizeof info};
    for (plx_link link = 0; l2 && (link = plx_net_next_link(net, link));) {
        plx_net_get_link(net, link, &info, NULL);
        if (info.frozen || net->units[info.target].frozen) continue;
        *plx_param(self->next_descent, (plx_address)(link - 1)) -= (float)(l2 * info.weight);
        squares += info.weight * info.weight;
    }
    return l2 / 2 * squares;
}

/* Moves to a distance along the direction, and puts the steepest descent in next_descent. */
static plx_status probe(search *self, double distance, memory *found, plx_error *err) {
    plx_trainer *trainer = self->trainer;
    plx_params_combine(&trainer->net->weights, self->origin, distance, &self->direction);
    plx_trainer_load(trainer);
    PLX_TRY(plx_trainer_sweep(trainer, self->patterns, &found->loss, err));
    trainer->backend->ops->take_gradient(trainer->backend, self->next_descent);
    found->weight_sum = trainer->at.weight_sum;
    double share = found->weight_sum > 0 ? 1 / found->weight_sum : 0;
    plx_params_scale(self->next_descent, share);
    if (trainer->method.objective.measure == PLX_SQUARED) share /= 2;
    found->objective = share * found->loss + add_penalty(self);
    return PLX_OK;
}

/* The two-loop recursion. */
static void find_direction(search *self) {
    double alphas[HISTORY], curvatures[HISTORY];
    size_t count = (size_t)self->at.n_pairs;
    plx_params *d = &self->direction;
    plx_params_copy(d, self->descent);
    for (size_t age = 0; age < count; age++) {
        const plx_params *s = pair_of(self, age), *y = s + 1;
        curvatures[age] = plx_params_dot(s, y);
        alphas[age] = plx_params_dot(s, d) / curvatures[age];
        plx_params_combine(d, d, -alphas[age], y);
    }
    const plx_params *last = count ? pair_of(self, 0) + 1 : d;
    double squares = plx_params_dot(last, last);
    plx_params_scale(d, count ? curvatures[0] / squares : fmin(1, 1 / sqrt(squares)));
    for (size_t age = count; age--;) {
        const plx_params *s = pair_of(self, age), *y = s + 1;
        plx_params_combine(d, d, alphas[age] - plx_params_dot(y, d) / curvatures[age], s);
    }
}

static void accept(search *self, const memory *found, double distance, bool curves) {
    memory *at = &self->at;
    at->objective = found->objective;
    at->loss = found->loss;
    at->weight_sum = found->weight_sum;
    if (curves) {
        at->newest = fmod(at->newest + 1, HISTORY);
        at->n_pairs = fmin(at->n_pairs + 1, HISTORY);
        plx_params *s = pair_of(self, 0);
        plx_params_copy(s, &self->direction);
        plx_params_scale(s, distance);
        plx_params_combine(s + 1, self->descent, -1, self->next_descent);
    }
    plx_params_copy(self->descent, self->next_descent);
}

/* Doubles or bisects the distance until the objective has fallen enough, and its slope flattened.
 */
static plx_status search_line(search *self, bool *has_moved, plx_error *err) {
    double fall = plx_params_dot(self->descent, &self->direction);
    double low = 0, high = INFINITY, distance = 1;
    memory found;
    for (int trial = 0; fall > 0 && trial < MAX_TRIALS; trial++) {
        PLX_TRY(probe(self, distance, &found, err));
        if (!(found.objective < self->at.objective - 1e-4 * distance * fall)) {
            high = distance;
        } else if (plx_params_dot(self->next_descent, &self->direction) > 0.9 * fall) {
            low = distance;
        } else {
            accept(self, &found, distance, true);
            *has_moved = true;
            return PLX_OK;
        }
        distance = isinf(high) ? 2 * low : (low + high) / 2;
    }
    PLX_TRY(probe(self, low, &found, err));
    accept(self, &found, low, false);
    *has_moved = low > 0;
    return PLX_OK;
}

static plx_status iterate(search *self, plx_error *err) {
    memory *at = &self->at;
    bool has_moved = false;
    if (!at->has_started ||
        !(at->n_pairs >= 0 && at->n_pairs <= HISTORY && at->newest >= 0 && at->newest < HISTORY)) {
        *at = (memory){.has_started = true};
        PLX_TRY(probe(self, 0, at, err));
        plx_params_copy(self->descent, self->next_descent);
    }
    if (sqrt(plx_params_dot(self->descent, self->descent)) >
        self->trainer->method.parameters[GRADIENT_TOLERANCE]) {
        find_direction(self);
        PLX_TRY(search_line(self, &has_moved, err));
    }
    /* A direction from stale pairs may fail where the steepest descent does not. */
    if (!has_moved) at->n_pairs = 0;
    return PLX_OK;
}

static plx_status run_epoch(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                            plx_error *err) {
    plx_params *weights = &trainer->net->weights;
    search self = {.trainer = trainer,
                   .patterns = patterns,
                   .descent = &trainer->at.states[0],
                   .origin = &trainer->scratch[0],
                   .next_descent = &trainer->scratch[1]};
    bool has_room = plx_params_fit(self.origin, weights) &&
                    plx_params_fit(self.next_descent, weights) &&
                    plx_params_fit(&self.direction, weights);
    memcpy(&self.at, trainer->at.scalars, sizeof self.at);
    if (has_room) plx_params_copy(self.origin, weights);
    plx_status status = has_room ? iterate(&self, err) : plx_fail_memory(err);
    plx_params_free(&self.direction);
    if (status != PLX_OK) {
        if (has_room) plx_params_copy(weights, self.origin);
        plx_trainer_load(trainer);
        return status;
    }
    memcpy(trainer->at.scalars, &self.at, sizeof self.at);
    trainer->at.weight_sum = self.at.weight_sum;
    *loss = self.at.loss;
    return PLX_OK;
}

const plx_rule plx_rule_lbfgs = {
    PLX_RULE_ENTRY("lbfgs", NULL, "limited-memory BFGS on the whole set, one iteration an epoch",
                   parameters),
    .batch = PLX_FULL_BATCH,
    .has_fixed_batch = true,
    .takes_l2 = true,
    .run_epoch = run_epoch,
    .own_states = PLX_MAX_SAVED_STATES,
    .after_setting = plx_trainer_reset,
    .is_fragile = true};
