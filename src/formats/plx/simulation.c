/* A simulation in a model file: arrays named "simulation.*", and the net's attribute "simulation",
 * which is JSON. Sites go unit by unit, and links in the order of plx_net_next_link. */
#include "dynamics/simulation.h"

#include "core/causes.h"
#include "core/json.h"
#include "models/model.h"

static const char *const unit_arrays[] = {
    "simulation.potentials", "simulation.outputs", "simulation.inputs",
    "simulation.states",     "simulation.clamped", "simulation.data",
    "simulation.functions",  "simulation.sets",    "simulation.waited"};
static const char *const orders[] = {"synchronous", "asynchronous", "fair"};

/* Copies between the simulation and the model's arrays, either way. */
typedef struct exchange {
    plx_simulation *sim;
    plx_model *model;
    bool saves;
    plx_error *err;
} exchange;

static plx_status find_array(const exchange *x, const char *name, bool is_whole, size_t count,
                             float **values) {
    plx_model_array *array = plx_model_find_array(x->model, name);
    if (x->saves)
        PLX_TRY(plx_model_size_array(x->model, name, is_whole, count, &array, x->err));
    else if (!array || array->values.count != count)
        return plx_fail(x->err, PLX_ERR_FORMAT, "the array %s does not suit the net", name);
    *values = array->values.at;
    return PLX_OK;
}

static void copy(const exchange *x, float *stored, float *own, size_t count) {
    if (count) memcpy(x->saves ? stored : own, x->saves ? own : stored, count * sizeof(float));
}

static plx_status check_function(const exchange *x, double function, bool is_link) {
    double callback = function - PLX_FIRST_CALLBACK;
    if (function == 0 || (is_link && function > 0 && function < PLX_N_LINK_FUNCTIONS) ||
        (callback >= 0 && callback < (double)x->sim->n_callbacks))
        return PLX_OK;
    return plx_fail(x->err, PLX_ERR_FORMAT, "a record has the unknown function %g", function);
}

static plx_status exchange_units(const exchange *x) {
    plx_simulation *sim = x->sim;
    float *stored;
    for (int a = 0; a < (int)PLX_COUNT_OF(unit_arrays); a++) {
        PLX_TRY(find_array(x, unit_arrays[a], a > PLX_UNIT_DATA, sim->n_units, &stored));
        copy(x, stored, plx_unit_values(sim, a), sim->n_units);
    }
    for (size_t u = 0; u < sim->n_units; u++)
        PLX_TRY(check_function(x, plx_unit_wholes(sim, PLX_UNIT_FUNCTION)[u], false));
    return PLX_OK;
}

/* A site or a link is a pair: its function and its data. */
static plx_status exchange_sites(const exchange *x) {
    const plx_net *net = x->sim->net;
    size_t count = 0;
    float *stored;
    for (size_t s = 0; s < net->n_sites; s++) count += net->sites[s].unit != PLX_NO_UNIT;
    PLX_TRY(find_array(x, "simulation.sites", false, 2 * count, &stored));
    for (size_t u = 0; u < net->n_units; u++)
        for (plx_site site = net->units[u].first_site; site;
             site = net->sites[site - 1].next, stored += 2) {
            copy(x, stored, x->sim->site_functions.at + site, 1);
            copy(x, stored + 1, x->sim->site_data.at + site, 1);
            PLX_TRY(check_function(x, *stored, false));
        }
    return PLX_OK;
}

static plx_status exchange_links(const exchange *x) {
    plx_simulation *sim = x->sim;
    float *stored;
    if (!sim->links_have_extras && !plx_model_find_array(x->model, "simulation.links"))
        return PLX_OK;
    PLX_TRY(plx_simulation_need_link_extras(sim, x->err));
    PLX_TRY(find_array(x, "simulation.links", false, 2 * sim->net->n_links, &stored));
    for (plx_link link = 0; (link = plx_net_next_link(sim->net, link)); stored += 2) {
        copy(x, stored, plx_param(&sim->link_functions, (plx_address)(link - 1)), 1);
        copy(x, stored + 1, plx_param(&sim->link_data, (plx_address)(link - 1)), 1);
        PLX_TRY(check_function(x, *stored, true));
    }
    return PLX_OK;
}

static plx_status exchange_arrays(exchange x) {
    PLX_TRY(exchange_units(&x));
    PLX_TRY(exchange_sites(&x));
    return exchange_links(&x);
}

static json_t *names_to_json(char *const *names, size_t count) {
    json_t *list = json_array();
    while (count && !names[count - 1]) count--;
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(list, names[i] ? json_string(names[i]) : json_null())) {
            json_decref(list);
            return NULL;
        }
    return list;
}

static plx_status describe(plx_simulation *sim, plx_error *err) {
    char *callbacks[PLX_MAX_CALLBACKS];
    for (size_t i = 0; i < sim->n_callbacks; i++) callbacks[i] = sim->callbacks[i].name;
    const plx_schedule *schedule = &sim->schedule;
    json_t *json = json_pack("{sI ss sf sI sI so so so}", "time", (json_int_t)sim->time, "order",
                             orders[schedule->order], "share", schedule->share, "limit",
                             (json_int_t)schedule->limit, "seed", (json_int_t)schedule->seed,
                             "sets", names_to_json(sim->set_names, PLX_MAX_SETS), "states",
                             names_to_json(sim->state_names, PLX_NAMED_STATES), "callbacks",
                             names_to_json(callbacks, sim->n_callbacks));
    char *text = plx_json_text(json);
    plx_status status =
        text ? plx_net_set_attribute(sim->net, "simulation", text, err)
             : plx_fail(err, PLX_ERR_ARGUMENT, "a name of the simulation is not UTF-8");
    free(text);
    json_decref(json);
    return status;
}

static bool names_from_json(const json_t *list, char **names, size_t most) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (i >= most || (name && !(names[i] = strdup(name)))) return false;
    }
    return true;
}

static plx_status restore(plx_simulation *sim, json_t *json, plx_error *err) {
    plx_schedule schedule = {.struct_size = sizeof schedule};
    json_int_t time, limit, seed;
    json_t *sets, *states, *callbacks;
    const char *order;
    if (json_unpack(json, "{sI ss sF sI sI so so so}", "time", &time, "order", &order, "share",
                    &schedule.share, "limit", &limit, "seed", &seed, "sets", &sets, "states",
                    &states, "callbacks", &callbacks) ||
        !names_from_json(sets, sim->set_names, PLX_MAX_SETS) ||
        !names_from_json(states, sim->state_names, PLX_NAMED_STATES))
        return plx_fail(err, PLX_ERR_FORMAT, "its description cannot be read");
    while (schedule.order <= PLX_FAIR && strcmp(order, orders[schedule.order]) != 0)
        schedule.order++;
    schedule.limit = (uint32_t)limit, schedule.seed = (uint64_t)seed, sim->time = (uint64_t)time;
    PLX_TRY(plx_simulation_set_schedule(sim, &schedule, err));
    for (size_t i = 0, index; i < json_array_size(callbacks); i++) {
        const char *name = json_string_value(json_array_get(callbacks, i));
        PLX_TRY(plx_simulation_callback(sim, name ? name : "", &index, err));
    }
    return exchange_arrays((exchange){sim, sim->model, false, err});
}

plx_status plx_simulation_save(plx_simulation *sim, const char *path, plx_error *err) {
    plx_model *model = sim->model;
    PLX_TRY(plx_simulation_follow(sim, err));
    errno = 0;
    PLX_TRY(plx_blame_memory(describe(sim, err), err));
    if (!model || plx_model_check_widths(model, NULL) != PLX_OK) {
        if (model && (model->pipeline->has_names || model->recipe.last_epoch))
            plx_tell(
                &sim->listener, PLX_WARNING,
                "the net no longer suits its model, so it is saved without columns and scaling");
        PLX_TRY(plx_model_wrap(&model, sim->net, NULL, NULL, err));
    }
    plx_status status = exchange_arrays((exchange){sim, model, true, err});
    if (status == PLX_OK) status = plx_model_save(model, path, err);
    if (model != sim->model) {
        model->net = NULL;
        plx_model_destroy(model);
    }
    return status;
}

plx_status plx_simulation_load(plx_simulation **out, const char *path,
                               const plx_simulation_options *options, plx_error *err) {
    plx_model *model;
    plx_error cause;
    *out = NULL;
    PLX_TRY(plx_model_load(&model, path, err));
    plx_status status = plx_simulation_create(out, model->net, options, err);
    if (status != PLX_OK) {
        plx_model_destroy(model);
        return status;
    }
    (*out)->model = model;
    const char *text = plx_net_attribute(model->net, "simulation");
    if (!text || !plx_model_find_array(model, unit_arrays[0])) return PLX_OK;
    json_t *json;
    status = plx_json_parse(&json, text, strlen(text), &cause);
    errno = 0;
    if (status == PLX_OK) status = plx_blame_memory(restore(*out, json, &cause), &cause);
    json_decref(json);
    if (status == PLX_OK) return PLX_OK;
    plx_simulation_destroy(*out);
    *out = NULL;
    if (status == PLX_ERR_MEMORY) return plx_fail_memory(err);
    return plx_fail(err, PLX_ERR_FORMAT, "%s: the stored simulation is damaged: %s", path,
                    cause.message);
}
