/* Inside a simulation. */
#ifndef PLX_DYNAMICS_SIMULATION_H
#define PLX_DYNAMICS_SIMULATION_H

#include "backend/gpu/device.h"
#include "dynamics/runs.h"
#include "graph/fan_in.h"
#include "graph/head.h"
#include "kernels/cpu/net.h"
#include "kernels/gpu/stepping.h"
#include "plexa/model.h"
#include "plexa/simulation.h"
#include "runtime/pool.h"

/* The arrays by unit: first the public quantities, as floats, and then these, as uint32_t. */
enum {
    PLX_UNIT_FUNCTION = PLX_UNIT_DATA + 1,
    PLX_UNIT_SETS,
    PLX_UNIT_WAITED,   /* fair steps since its last update */
    PLX_UNIT_IDENTITY, /* its bias's address, which no edit changes */
    PLX_N_UNIT_ARRAYS
};

/* An attached function is 0 for none, a plx_link_function, or PLX_FIRST_CALLBACK plus an index. */
enum {
    PLX_FIRST_CALLBACK = 256,
    PLX_MAX_CALLBACKS = 1000,
    PLX_MAX_SETS = 32,
    PLX_NAMED_STATES = 256
};

typedef struct plx_named_callback {
    char *name;
    plx_callback code; /* zeroed until it is defined */
} plx_named_callback;

/* Units as flat lists. Each list has one more element, which ends the last. */
typedef struct plx_listing {
    size_t n_units, n_ports, n_links;
    plx_csr_unit *units;
    plx_csr_port *ports;
    plx_csr_link *links;
    /* For each link, if any has a function. The data is a copy that lasts for a run of steps. */
    float *data;
    plx_address *addresses;
} plx_listing;

/* What a unit's update comes to. */
typedef struct plx_renewal {
    float potential, output;
} plx_renewal;

/* All that follows from the net, the device and the order. */
typedef struct plx_compiled {
    bool is_ready;
    uint64_t version;
    plx_fan_in fan_in;
    plx_head head;
    float *signals, *weights, *site_values; /* scratch for one unit */
    float *softmax_sums;
    /* The interpreter updates these units, on the calling thread. The device has the others. */
    plx_unit *hosted;
    size_t n_hosted;
    plx_renewal *renewals;
    uint32_t *order, *places; /* for asynchronous steps; a place is in the listing */
    plx_listing listing;
    struct plx_step_plan *plan;
    plx_stepping_job on_gpu;
    plx_arena arena;
} plx_compiled;

struct plx_simulation {
    plx_net *net;
    plx_model *model; /* NULL, or what was loaded; it then owns the net */
    plx_schedule schedule;
    uint64_t time;

    size_t n_units;
    uint64_t structure_version;
    plx_floats by_unit[PLX_N_UNIT_ARRAYS];
    plx_floats site_data, site_functions; /* by handle */
    plx_params link_data, link_functions; /* empty until a link has either */
    bool links_have_extras;
    plx_named_callback *callbacks;
    size_t n_callbacks, callback_capacity;
    char *set_names[PLX_MAX_SETS], *state_names[PLX_NAMED_STATES];
    plx_name_index unit_names;
    plx_unit *selected;
    size_t selected_capacity;

    plx_listener listener;
    bool has_told_of_callbacks, is_stepping;
    const plx_kernels *kernels; /* NULL on the reference device */
    plx_gpu *gpu;
    plx_pool *pool;
    plx_compiled compiled;
};

static inline float *plx_unit_values(const plx_simulation *sim, int array) {
    return sim->by_unit[array].at;
}

static inline uint32_t *plx_unit_wholes(const plx_simulation *sim, int array) {
    return (uint32_t *)(void *)sim->by_unit[array].at;
}

static inline uint32_t plx_link_function_at(const plx_simulation *sim, plx_address address) {
    return sim->links_have_extras ? (uint32_t)*plx_param(&sim->link_functions, address) : 0;
}

/* Gives the arrays the shape of the net as it is now. Every public call starts with it. */
plx_status plx_simulation_follow(plx_simulation *sim, plx_error *err);
plx_status plx_simulation_need_link_extras(plx_simulation *sim, plx_error *err);
plx_status plx_simulation_check_record(const plx_simulation *sim, plx_record record, uint64_t which,
                                       plx_error *err);

/* functions.c */
const plx_entry *plx_link_function_entry(size_t index);
/* Finds a callback's place by name, or adds it undefined. */
plx_status plx_simulation_callback(plx_simulation *sim, const char *name, size_t *index,
                                   plx_error *err);
plx_status plx_simulation_check_function(const plx_simulation *sim, plx_record record,
                                         uint32_t function, plx_error *err);

/* compile.c */
plx_status plx_simulation_compile(plx_simulation *sim, plx_error *err);
void plx_simulation_drop_compiled(plx_simulation *sim);

/* reference.c: the definition. A unit's next potential and output, from the present outputs. */
plx_renewal plx_interpret_unit(plx_simulation *sim, plx_unit unit);
void plx_normalise_softmax(plx_simulation *sim);

/* listing.c */
plx_csr_unit plx_describe_unit(const plx_net *net, plx_unit unit);
bool plx_site_is_ignored(const plx_net *net, plx_site site);
plx_status plx_listing_build(plx_simulation *sim, const plx_unit *units, size_t count,
                             plx_error *err);
void plx_listing_exchange_data(plx_simulation *sim, bool back);

/* plan.c and plan_step.c: synchronous steps on the CPU, for units that are grouped by function. */
plx_status plx_step_plan_build(plx_simulation *sim, const plx_unit *units, size_t count,
                               plx_error *err);
void plx_step_plan_run(plx_simulation *sim);

/* gpu.c */
plx_status plx_gpu_steps_build(plx_simulation *sim, plx_error *err);
plx_status plx_gpu_steps_run(plx_simulation *sim, uint64_t count, plx_error *err);
void plx_gpu_steps_free(plx_simulation *sim);

#endif
