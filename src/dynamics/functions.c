/* The table of link functions, the user's callbacks, and attaching either to a record. */
#include "core/options.h"
#include "dynamics/simulation.h"

static const plx_entry link_functions[] = {
    [PLX_LINK_IDENTITY] = {.name = "identity", .help = "the source's output o"},
    [PLX_LINK_RECTIFY] = {.name = "rectify", .help = "max(o, 0)"},
    [PLX_LINK_ABOVE] = {.name = "above", .help = "1 if o is above the link's data, else 0"},
    [PLX_LINK_RECORD] = {.name = "record", .help = "o, which it keeps in the link's data"},
    [PLX_LINK_DELAY] = {.name = "delay", .help = "o as it was at the last update"},
    [PLX_LINK_CHANGE] = {.name = "change", .help = "o less what it was at the last update"},
    [PLX_LINK_TRACE] = {.name = "trace", .help = "the mean of o and the last signal"}};

const plx_entry *plx_link_function_entry(size_t index) {
    return index < PLX_COUNT_OF(link_functions) ? &link_functions[index] : NULL;
}

static size_t find_callback(const plx_simulation *sim, const char *name) {
    size_t index = 0;
    while (index < sim->n_callbacks && strcmp(sim->callbacks[index].name, name) != 0) index++;
    return index;
}

plx_status plx_simulation_callback(plx_simulation *sim, const char *name, size_t *index,
                                   plx_error *err) {
    if ((*index = find_callback(sim, name)) < sim->n_callbacks) return PLX_OK;
    if (*index == PLX_MAX_CALLBACKS)
        return plx_fail(err, PLX_ERR_LIMIT, "a simulation has at most %d callbacks",
                        PLX_MAX_CALLBACKS);
    if (!plx_reserve(&sim->callbacks, &sim->callback_capacity, *index + 1))
        return plx_fail_memory(err);
    sim->callbacks[*index] = (plx_named_callback){.name = strdup(name)};
    if (!sim->callbacks[*index].name) return plx_fail_memory(err);
    sim->n_callbacks++;
    return PLX_OK;
}

plx_status plx_simulation_define(plx_simulation *sim, const plx_callback *given, plx_error *err) {
    plx_callback code;
    size_t index;
    PLX_TRY(plx_options_read(&code, given, err));
    PLX_TRY(plx_simulation_follow(sim, err));
    if (!code.name || !*code.name || !!code.unit + !!code.site + !!code.link != 1)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "a callback has a name, and one of the three functions");
    if (plx_entry_find(plx_link_function_entry, "", code.name, &index, NULL) == PLX_OK)
        return plx_fail(err, PLX_ERR_ARGUMENT, "%s is the name of a link function", code.name);
    PLX_TRY(plx_simulation_callback(sim, code.name, &index, err));
    sim->callbacks[index].code = code;
    plx_simulation_drop_compiled(sim);
    return PLX_OK;
}

plx_status plx_simulation_check_function(const plx_simulation *sim, plx_record record,
                                         uint32_t function, plx_error *err) {
    if (function < PLX_FIRST_CALLBACK) return PLX_OK;
    const plx_named_callback *callback = &sim->callbacks[function - PLX_FIRST_CALLBACK];
    const bool has[] = {callback->code.unit, callback->code.site, callback->code.link};
    if (has[record]) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "no callback \"%.80s\" is defined for a %s; a program must do that with "
                    "plx_simulation_define",
                    callback->name, (const char *const[]){"unit", "site", "link"}[record]);
}

static plx_status find_function(const plx_simulation *sim, plx_record record, const char *name,
                                size_t *function, plx_error *err) {
    if ((*function = find_callback(sim, name)) < sim->n_callbacks)
        return plx_simulation_check_function(sim, record,
                                             (uint32_t)(*function += PLX_FIRST_CALLBACK), err);
    if (record == PLX_ON_LINK)
        return plx_entry_find(plx_link_function_entry, "link function", name, function, err);
    return plx_fail(err, PLX_ERR_ARGUMENT, "there is no callback \"%.80s\"", name);
}

plx_status plx_simulation_attach(plx_simulation *sim, plx_record record, uint64_t which,
                                 const char *name, plx_error *err) {
    size_t function = 0;
    PLX_TRY(plx_simulation_follow(sim, err));
    PLX_TRY(plx_simulation_check_record(sim, record, which, err));
    if (name) PLX_TRY(find_function(sim, record, name, &function, err));
    if (record == PLX_ON_UNIT) {
        plx_unit_wholes(sim, PLX_UNIT_FUNCTION)[which] = (uint32_t)function;
    } else if (record == PLX_ON_SITE) {
        sim->site_functions.at[which] = (float)function;
    } else if (function || sim->links_have_extras) {
        PLX_TRY(plx_simulation_need_link_extras(sim, err));
        *plx_param(&sim->link_functions, (plx_address)(which - 1)) = (float)function;
    }
    sim->compiled.is_ready = false;
    return PLX_OK;
}

const char *plx_simulation_attached(plx_simulation *sim, plx_record record, uint64_t which) {
    if (plx_simulation_follow(sim, NULL) != PLX_OK ||
        plx_simulation_check_record(sim, record, which, NULL) != PLX_OK)
        return NULL;
    uint32_t function = record == PLX_ON_UNIT ? plx_unit_wholes(sim, PLX_UNIT_FUNCTION)[which]
                        : record == PLX_ON_SITE
                            ? (uint32_t)sim->site_functions.at[which]
                            : plx_link_function_at(sim, (plx_address)(which - 1));
    if (function >= PLX_FIRST_CALLBACK) return sim->callbacks[function - PLX_FIRST_CALLBACK].name;
    return function ? link_functions[function].name : NULL;
}
