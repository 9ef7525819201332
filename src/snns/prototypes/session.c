/* The table of SNNS's functions for prototype models, and what all calls share. */
#include "snns/prototypes/session.h"

#include <math.h>
#include <string.h>

#include "core/options.h"
#include "runtime/float_mode.h"

enum { INITIALISE, LEARN, UPDATE };
enum { LAYERS = 1, PROTOTYPES = 2 | LAYERS, PATTERNS = 4, TARGETS = 8 | PATTERNS };

typedef struct function {
    int job;
    const char *name;
    plx_snns_function *run;
    int needs;
    const char *new_units; /* their activation */
} function;

static const function functions[] = {
    {INITIALISE, "Kohonen_Const", plx_snns_kohonen_const, .needs = PROTOTYPES},
    {INITIALISE, "Kohonen_Weights_v3.2", plx_snns_kohonen_weights, .needs = PROTOTYPES},
    {INITIALISE, "Kohonen_Rand_Pat", plx_snns_kohonen_patterns, .needs = PROTOTYPES | PATTERNS},
    {INITIALISE, "CPN_Weights_v3.2", plx_snns_cpn_cube, .needs = PROTOTYPES},
    {INITIALISE, "CPN_Weights_v3.3", plx_snns_cpn_sphere, .needs = PROTOTYPES},
    {INITIALISE, "CPN_Rand_Pat", plx_snns_cpn_patterns, .needs = PROTOTYPES | PATTERNS},
    {INITIALISE, "RBF_Weights", plx_snns_rbf_weights, .needs = PROTOTYPES | TARGETS},
    {INITIALISE, "RBF_Weights_Redo", plx_snns_rbf_redo, .needs = PROTOTYPES | TARGETS},
    {INITIALISE, "RBF_Weights_Kohonen", plx_snns_rbf_kohonen, .needs = PROTOTYPES | PATTERNS},
    {INITIALISE, "ART1_Weights", plx_snns_art1_weights, .needs = 0},
    {INITIALISE, "ARTMAP_Weights", plx_snns_artmap_weights, .needs = 0},
    {INITIALISE, "ART2_Weights", plx_snns_art2_weights, .needs = 0},
    {LEARN, "Kohonen", plx_snns_kohonen, .needs = PROTOTYPES | PATTERNS},
    {LEARN, "Counterpropagation", plx_snns_cpn, .needs = PROTOTYPES | TARGETS},
    {LEARN, "RadialBasisLearning", plx_snns_rbf, .needs = PROTOTYPES | TARGETS},
    {LEARN, "RBF-DDA", plx_snns_dda, LAYERS | TARGETS, "rbf-gaussian"},
    {LEARN, "Dynamic_LVQ", plx_snns_dlvq, LAYERS | TARGETS, "sum"},
    {LEARN, "ART1", plx_snns_art1, .needs = PATTERNS},
    {LEARN, "ARTMAP", plx_snns_artmap, .needs = PATTERNS},
    {LEARN, "ART2", plx_snns_art2, .needs = PATTERNS},
    {UPDATE, "Kohonen_Order", plx_snns_kohonen_order, .needs = PROTOTYPES | PATTERNS},
    {UPDATE, "CounterPropagation", plx_snns_cpn_order, .needs = PROTOTYPES | PATTERNS},
    {UPDATE, "Dynamic_LVQ", plx_snns_dlvq_order, .needs = PROTOTYPES | PATTERNS},
    {UPDATE, "ART1_Stable", plx_snns_art1, .needs = PATTERNS},
    {UPDATE, "ARTMAP_Stable", plx_snns_artmap, .needs = PATTERNS},
    {UPDATE, "ART2_Stable", plx_snns_art2, .needs = PATTERNS},
};

static const function *find(plx_prototypes_job job, const char *name) {
    for (const function *f = functions; name && f < functions + PLX_COUNT_OF(functions); f++)
        if (f->job == (int)job && strcmp(f->name, name) == 0) return f;
    return NULL;
}

bool plx_prototypes_has(plx_prototypes_job job, const char *name) { return find(job, name); }

plx_status plx_prototypes_create(plx_prototypes **out, plx_net *net,
                                 const plx_prototypes_options *given, plx_error *err) {
    plx_prototypes_options options;
    plx_pool *pool;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    PLX_TRY(plx_pool_create(&pool, options.threads ? options.threads : 1, err));
    if (!(*out = plx_calloc(1, sizeof **out))) {
        plx_pool_destroy(pool);
        return plx_fail_memory(err);
    }
    (*out)->net = net, (*out)->pool = pool;
    return PLX_OK;
}

void plx_prototypes_destroy(plx_prototypes *self) {
    if (!self) return;
    plx_pool_destroy(self->pool);
    plx_contest_free(&self->contest);
    plx_artmap_free(&self->artmap);
    plx_art2_free(&self->art2);
    plx_floats_free(&self->activations);
    plx_floats_free(&self->outputs);
    plx_floats_free(&self->descent);
    plx_floats_free(&self->changes);
    free(self);
}

void plx_prototypes_answer(const plx_prototypes *self, size_t pattern, const float *outputs) {
    for (size_t u = 0, at = pattern * self->net->n_outputs; u < self->net->n_units; u++)
        if (plx_is_output(&self->net->units[u])) self->call.outputs[at++] = outputs[u];
}

static plx_status check_call(plx_prototypes *self, const function *f, plx_error *err) {
    const plx_prototypes_call *call = &self->call;
    if (f->needs & PATTERNS && !(call->count && call->inputs))
        return plx_fail(err, PLX_ERR_DATA, "%s needs patterns", f->name);
    if ((f->needs & TARGETS) == TARGETS && !(call->targets && self->net->n_outputs))
        return plx_fail(err, PLX_ERR_DATA, "%s needs output units, and patterns with targets",
                        f->name);
    if ((call->n_parameters && !call->parameters) ||
        (f->job == UPDATE && self->net->n_outputs && !call->outputs))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the call lacks its parameters or its outputs");
    for (size_t i = 0; call->order && i < call->count; i++)
        if (call->order[i] >= call->count)
            return plx_fail(err, PLX_ERR_ARGUMENT, "the order has the pattern %u, of only %zu",
                            call->order[i], call->count);
    for (size_t i = 0; i < PLX_SNNS_PARAMETERS; i++)
        if (!isfinite(self->p[i] = i < call->n_parameters ? (float)call->parameters[i] : 0))
            return plx_fail(err, PLX_ERR_ARGUMENT, "parameter %zu of %s is not finite", i + 1,
                            f->name);
    return PLX_OK;
}

static plx_status run(plx_prototypes *self, const function *f, plx_error *err) {
    plx_net *net = self->net;
    self->activations.count = 0;
    if (!plx_floats_resize(&self->activations, net->n_units) ||
        !plx_floats_resize(&self->outputs, net->n_units))
        return plx_fail_memory(err);
    if (f->needs & LAYERS) PLX_TRY(plx_contest_read(&self->contest, net, f->name, err));
    if ((f->needs & PROTOTYPES) == PROTOTYPES && !self->contest.layers.book.count)
        return plx_fail(err, PLX_ERR_GRAPH, "%s needs hidden units", f->name);
    self->contest.score = PLX_PRODUCT, self->error = 0, self->is_fresh = self->learning != f->name;
    PLX_TRY(f->run(self, err));
    if (self->call.error) *self->call.error = self->error;
    if (f->job == UPDATE && self->call.activations)
        memcpy(self->call.activations, self->activations.at, net->n_units * sizeof(float));
    if (f->job == UPDATE) return PLX_OK;
    self->learning = f->job == LEARN ? f->name : NULL;
    return f->needs & LAYERS ? plx_layers_write(&self->contest.layers, net, f->new_units, err)
                             : PLX_OK;
}

plx_status plx_prototypes_run(plx_prototypes *self, const plx_prototypes_call *given,
                              plx_error *err) {
    const plx_prototypes_call *call = &self->call;
    PLX_TRY(plx_options_read(&self->call, given, err));
    const function *f = find(call->job, call->function);
    if (!f)
        return plx_fail(err, PLX_ERR_ARGUMENT, "there is no function \"%.80s\" for this job",
                        call->function ? call->function : "");
    PLX_TRY(check_call(self, f, err));
    plx_patterns set = {.rows = {.count = call->count,
                                 .n_inputs = self->net->n_inputs,
                                 .n_outputs = call->targets ? self->net->n_outputs : 0,
                                 .floats = call->inputs,
                                 .input_stride = self->net->n_inputs,
                                 .targets = call->targets}};
    self->samples = plx_samples_of(&set);
    self->samples.order = f->job == LEARN ? call->order : NULL;
    plx_float_mode callers = plx_flush_denormals();
    plx_status status = run(self, f, err);
    plx_float_mode_set(callers);
    self->samples.set = NULL;
    return status;
}
