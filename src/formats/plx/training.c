#include "formats/plx/training.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "models/recipe.h"
#include "train/losses.h"
#include "train/rule.h"

typedef enum member_type { COUNT, BITS, REAL } member_type;

/* A uint64_t or a double of a struct, under its key in the file. */
typedef struct member {
    const char *key;
    member_type type;
    size_t offset;
} member;

static const member recipe_members[] = {
    {"validation_share", REAL, offsetof(plx_recipe, validation_share)},
    {"last_epoch", COUNT, offsetof(plx_recipe, last_epoch)},
    {"patience", BITS, offsetof(plx_recipe, patience)},
    {"improvement", REAL, offsetof(plx_recipe, improvement)},
    {0}};

static const member checkpoint_members[] = {
    {"epoch", COUNT, offsetof(plx_checkpoint, epoch)},
    {"steps", COUNT, offsetof(plx_checkpoint, steps)},
    {"position", COUNT, offsetof(plx_checkpoint, position)},
    {"count", COUNT, offsetof(plx_checkpoint, count)},
    {"loss_sum", REAL, offsetof(plx_checkpoint, loss_sum)},
    {"weight_sum", REAL, offsetof(plx_checkpoint, weight_sum)},
    {"untrained_loss", REAL, offsetof(plx_checkpoint, untrained_loss)},
    {"best_loss", REAL, offsetof(plx_checkpoint, best_loss)},
    {"best_epoch", COUNT, offsetof(plx_checkpoint, best_epoch)},
    {"mark", REAL, offsetof(plx_checkpoint, mark)},
    {"mark_epoch", COUNT, offsetof(plx_checkpoint, mark_epoch)},
    {"judge", BITS, offsetof(plx_checkpoint, loss_fingerprint)},
    {0}};

static const member growth_members[] = {
    {"best_loss", REAL, offsetof(plx_growth, best_loss)},
    {"best_epoch", COUNT, offsetof(plx_growth, best_epoch)},
    {"patience_baseline", COUNT, offsetof(plx_growth, patience_baseline)},
    {0}};

/* By plx_outcome and plx_saved_weights. */
static const char *const outcomes[] = {"running",     "finished", "stopped-early",
                                       "interrupted", "diverged", NULL};
static const char *const saved_names[] = {"none", "best", "latest", NULL};

typedef struct set_name {
    char text[32];
} set_name;

static set_name state_name(size_t index) {
    set_name name;
    snprintf(name.text, sizeof name.text, "state%zu", index);
    return name;
}

json_t *plx_bits_to_json(uint64_t bits) { return json_sprintf("%" PRIu64, bits); }

bool plx_bits_from_json(const json_t *json, uint64_t *bits) {
    const char *text = json_string_value(json);
    if (!text || *text < '0' || *text > '9') return false;
    char *end;
    errno = 0;
    *bits = strtoull(text, &end, 10);
    return !*end && !errno;
}

static json_t *real_to_json(double value) {
    if (isfinite(value)) return json_real(value);
    return json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

static int place_of(const char *const *words, const char *word) {
    for (int i = 0; word && words[i]; i++)
        if (strcmp(words[i], word) == 0) return i;
    return -1;
}

/* Gives a plx_loss. */
static bool find_loss(const char *name, size_t *loss) {
    *loss = 0;
    return !strcmp(name, "default") ||
           (plx_entry_find(plx_loss_entry, "", name, loss, NULL) == PLX_OK && ++*loss);
}

static bool real_from_json(const json_t *json, double *value) {
    int place =
        place_of((const char *const[]){"nan", "inf", "-inf", NULL}, json_string_value(json));
    *value = place < 0 ? json_number_value(json) : (double[]){NAN, INFINITY, -INFINITY}[place];
    return place >= 0 || json_is_number(json);
}

static bool add_members(json_t *object, const member *members, const void *base) {
    for (const member *m = members; m->key; m++) {
        const void *at = (const char *)base + m->offset;
        json_t *value = m->type == REAL   ? real_to_json(*(const double *)at)
                        : m->type == BITS ? plx_bits_to_json(*(const uint64_t *)at)
                                          : json_integer((json_int_t) * (const uint64_t *)at);
        if (json_object_set_new(object, m->key, value) != 0) return false;
    }
    return true;
}

static plx_status read_members(const plx_container *file, const json_t *object,
                               const member *members, void *base) {
    for (const member *m = members; m->key; m++) {
        const json_t *value = json_object_get(object, m->key);
        void *at = (char *)base + m->offset;
        if (m->type == COUNT) *(uint64_t *)at = (uint64_t)json_integer_value(value);
        bool good = m->type == REAL   ? real_from_json(value, at)
                    : m->type == BITS ? plx_bits_from_json(value, at)
                                      : json_is_integer(value) && json_integer_value(value) >= 0;
        if (!good) return plx_damaged(file, "its training has no proper %s", m->key);
    }
    return PLX_OK;
}

json_t *plx_training_to_json(const plx_recipe *recipe, const plx_checkpoint *checkpoint) {
    json_int_t batch = recipe->batch > INT64_MAX ? 0 : (json_int_t)recipe->batch;
    json_t *json = json_pack(
        "{ss? s{} sI ss sb ss si ss s[]}", "rule", recipe->rule, "settings", "batch", batch, "loss",
        recipe->loss ? plx_loss_row_of(recipe->loss)->entry.name : "default", "balanced",
        recipe->balanced, "outcome", outcomes[recipe->outcome], "states", (int)checkpoint->n_states,
        "spare", saved_names[checkpoint->saved_kind], "scalars");
    bool whole = add_members(json, recipe_members, recipe) &&
                 add_members(json, checkpoint_members, checkpoint);
    for (size_t i = 0; whole && i < recipe->n_settings; i++)
        whole = !json_object_set_new(json_object_get(json, "settings"), recipe->settings[i].name,
                                     real_to_json(recipe->settings[i].value));
    if (whole && recipe->shrinkage != 0)
        whole = !json_object_set_new(json, "shrinkage", real_to_json(recipe->shrinkage));
    size_t n_scalars = PLX_MAX_SCALARS;
    while (n_scalars && checkpoint->scalars[n_scalars - 1] == 0) n_scalars--;
    for (size_t i = 0; whole && i < n_scalars; i++)
        whole = !json_array_append_new(json_object_get(json, "scalars"),
                                       real_to_json(checkpoint->scalars[i]));
    if (!whole) json_decref(json);
    return whole ? json : NULL;
}

void plx_write_training(plx_tensor_writer *writer, const plx_net_image *image,
                        const plx_model *model, const plx_checkpoint *checkpoint) {
    for (size_t i = 0; i < checkpoint->n_states; i++)
        plx_write_params(writer, image, state_name(i).text, &checkpoint->states[i]);
    if (checkpoint->saved_kind) plx_write_params(writer, image, "spare", &checkpoint->saved);
    if (plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_F32, checkpoint->epoch, 2}, "curve"))
        plx_tensor_put(writer, checkpoint->curve, checkpoint->epoch * sizeof *checkpoint->curve);
    size_t n_labels = model->pipeline->n_outputs;
    if (model->class_weights &&
        plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_F32, n_labels, 0}, "class_weights"))
        plx_tensor_put(writer, model->class_weights, n_labels * sizeof(float));
}

static plx_status read_recipe(plx_recipe *recipe, bool needs_rule, const plx_container *file,
                              json_t *json) {
    const char *rule, *loss, *outcome, *name;
    json_t *named, *settings, *value;
    json_int_t batch;
    int balanced;
    size_t row;
    if (json_unpack(json, "{so so sI ss sb ss}", "rule", &named, "settings", &settings, "batch",
                    &batch, "loss", &loss, "balanced", &balanced, "outcome", &outcome) != 0 ||
        !json_is_object(settings) || batch < 0 || !find_loss(loss, &row) ||
        place_of(outcomes, outcome) < 0)
        return plx_damaged(file, "its training is not properly described");
    plx_loss chosen = (plx_loss)row;
    rule = json_string_value(named);
    if (!rule && (needs_rule || json_object_size(settings)))
        return plx_damaged(file, "its training has no optimizer");
    if (rule && plx_entry_find(plx_rule_entry, "optimizer", rule, &row, NULL) != PLX_OK)
        return plx_fail(file->err, PLX_ERR_UNSUPPORTED,
                        "%s was trained by the optimizer \"%.80s\", which Plexa " PLX_VERSION
                        " lacks",
                        file->path, rule);
    *recipe = (plx_recipe){.rule = rule ? plx_rule_entry(row)->name : NULL,
                           .batch = batch ? (size_t)batch : PLX_FULL_BATCH,
                           .loss = chosen,
                           .balanced = balanced,
                           .outcome = (plx_outcome)place_of(outcomes, outcome)};
    json_object_foreach(settings, name, value) {
        plx_setting setting = {.name = name};
        if (!real_from_json(value, &setting.value))
            return plx_damaged(file, "a parameter of its optimizer is not a number");
        PLX_TRY(plx_container_blame_file(file, plx_recipe_set(recipe, setting, 0, file->err)));
    }
    PLX_TRY(read_members(file, json, recipe_members, recipe));
    json_t *shrinkage = json_object_get(json, "shrinkage");
    if (shrinkage && (!real_from_json(shrinkage, &recipe->shrinkage) || recipe->shrinkage < 0 ||
                      recipe->shrinkage > 1))
        return plx_damaged(file, "its shrinkage is out of range");
    if (!(recipe->validation_share >= 0 && recipe->validation_share < 1))
        return plx_damaged(file, "its validation share is out of range");
    return PLX_OK;
}

static plx_status read_checkpoint(plx_checkpoint *state, const plx_net *net, plx_container *file,
                                  json_t *json) {
    const char *saved;
    json_t *scalars;
    json_int_t n_states;
    PLX_TRY(read_members(file, json, checkpoint_members, state));
    if (json_unpack(json, "{sI ss so}", "states", &n_states, "spare", &saved, "scalars",
                    &scalars) != 0 ||
        (uint64_t)n_states > PLX_MAX_SAVED_STATES || place_of(saved_names, saved) < 0 ||
        !json_is_array(scalars) || json_array_size(scalars) > PLX_MAX_SCALARS ||
        (state->position && state->position >= state->count) || state->best_epoch > state->epoch ||
        state->mark_epoch > state->epoch)
        return plx_damaged(file, "its trainer's state is not properly described");
    for (size_t i = 0; i < json_array_size(scalars); i++)
        if (!real_from_json(json_array_get(scalars, i), &state->scalars[i]))
            return plx_damaged(file, "a part of its optimizer's state is not a number");
    state->n_states = (size_t)n_states;
    state->saved_kind = (plx_saved_weights)place_of(saved_names, saved);
    for (size_t i = 0; i < state->n_states; i++)
        PLX_TRY(plx_read_params(file, net, state_name(i).text, &state->states[i]));
    if (state->saved_kind) PLX_TRY(plx_read_params(file, net, "spare", &state->saved));

    plx_tensor curve;
    PLX_TRY(
        plx_tensor_find(file, &curve, (plx_shape){PLX_DTYPE_F32, state->epoch, 2}, true, "curve"));
    if (!plx_reserve(&state->curve, &state->curve_capacity, curve.rows))
        return plx_fail_memory(file->err);
    if (curve.rows) memcpy(state->curve, curve.bytes, curve.rows * sizeof *state->curve);
    return PLX_OK;
}

static plx_status read_class_weights(plx_model *model, plx_container *file) {
    plx_tensor weights;
    PLX_TRY(plx_tensor_find(file, &weights,
                            (plx_shape){PLX_DTYPE_F32, model->pipeline->n_outputs, 0}, false,
                            "class_weights"));
    if (!weights.rows) return PLX_OK;
    if (!(model->class_weights = plx_calloc(weights.rows, sizeof(float))))
        return plx_fail_memory(file->err);
    memcpy(model->class_weights, weights.bytes, weights.rows * sizeof(float));
    for (size_t c = 0; c < weights.rows; c++)
        if (!(model->class_weights[c] >= 0 && isfinite(model->class_weights[c])))
            return plx_damaged(file, "the weight of class %zu is out of range", c);
    return PLX_OK;
}

bool plx_describe_growth(json_t *description, const plx_growth *growth,
                         const plx_net_image *image) {
    json_t *json =
        json_pack("{ss sO}", "holds", saved_names[growth->holds], "net", image->description);
    return !json_object_set_new(json_object_get(description, "training"), "growth", json) &&
           add_members(json, growth_members, growth);
}

void plx_write_growth(plx_tensor_writer *writer, const plx_net_image *image) {
    plx_tensor_prefix(writer, "growth.");
    plx_write_net(writer, image);
    plx_tensor_prefix(writer, NULL);
}

static plx_status read_growth(plx_model *model, plx_container *file, json_t *json) {
    plx_growth *growth = &model->growth;
    const char *holds;
    json_t *net;
    PLX_TRY(read_members(file, json, growth_members, growth));
    if (json_unpack(json, "{ss so}", "holds", &holds, "net", &net) != 0 ||
        place_of(saved_names, holds) <= PLX_SAVED_NONE ||
        growth->best_epoch > model->checkpoint.epoch ||
        growth->patience_baseline > model->checkpoint.epoch || file->cluster)
        return plx_damaged(file, "its growth is not properly described");
    growth->holds = (plx_saved_weights)place_of(saved_names, holds);
    file->prefix = "growth.";
    plx_status status = plx_read_net(&growth->net, file, net);
    file->prefix = NULL;
    PLX_TRY(status);
    if (growth->net->n_inputs != model->net->n_inputs ||
        growth->net->n_outputs != model->net->n_outputs)
        return plx_damaged(file, "its two nets differ in their inputs or outputs");
    return PLX_OK;
}

plx_status plx_read_training(plx_model *model, plx_container *file, json_t *description) {
    PLX_TRY(read_recipe(&model->recipe, !model->kind->fit, file, description));
    PLX_TRY(read_checkpoint(&model->checkpoint, model->net, file, description));
    json_t *growth = json_object_get(description, "growth");
    if (growth) PLX_TRY(read_growth(model, file, growth));
    return read_class_weights(model, file);
}
