/* A simulation steps a net of any wiring, after the Rochester model, and holds its units' state.
 * In an update each link's function turns its source's output into a signal, each site joins its
 * weighted signals, and the unit's activation turns its sites, direct links and input into a
 * potential, from which its output follows. One thread may use a simulation at a time.
 *
 * The CPU shares synchronous steps among its threads, and runs the other orders on one; a GPU
 * refuses those. Devices differ in rounding, which a chaotic net magnifies. Softmax and TACOMA
 * units, and those with a callback, run on the calling thread, so a GPU's state then travels at
 * each step. Any edit, even of a weight, makes the next step compile the net again. */
#ifndef PLEXA_SIMULATION_H
#define PLEXA_SIMULATION_H

#include "plexa/net.h"

typedef struct plx_simulation plx_simulation;

typedef struct plx_simulation_options {
    size_t struct_size;
    const char *device; /* from PLX_DEVICES; the default, "auto", is the cpu */
    int64_t threads;    /* the default is the calling thread alone */
    plx_listener listener;
} plx_simulation_options;

/* It owns the net if the call succeeds. NULL gives an empty one. */
PLX_API plx_status plx_simulation_create(plx_simulation **out, plx_net *net,
                                         const plx_simulation_options *options, plx_error *err);
PLX_API void plx_simulation_destroy(plx_simulation *sim);
/* The net may be edited or trained between steps; the units that remain keep their state. */
PLX_API plx_net *plx_simulation_net(plx_simulation *sim);

/* A .plx file with the net and the whole state, but for the callbacks' code. Any model loads. */
PLX_API plx_status plx_simulation_save(plx_simulation *sim, const char *path, plx_error *err);
PLX_API plx_status plx_simulation_load(plx_simulation **out, const char *path,
                                       const plx_simulation_options *options, plx_error *err);

/* Moves to other options, and keeps the state. A failure changes nothing. */
PLX_API plx_status plx_simulation_set_options(plx_simulation *sim,
                                              const plx_simulation_options *options,
                                              plx_error *err);
/* What does the work, such as "cpu (avx2)" or "reference". */
PLX_API const char *plx_simulation_device(const plx_simulation *sim);

typedef enum plx_step_order {
    PLX_SYNCHRONOUS = 0,  /* all units read the last step's outputs */
    PLX_ASYNCHRONOUS = 1, /* each unit once, in a new random order, its output seen at once */
    PLX_FAIR = 2          /* the same for a random share of them */
} plx_step_order;

typedef struct plx_schedule {
    size_t struct_size;
    plx_step_order order;
    double share;   /* the chance that a unit updates in a fair step; the default is 0.5 */
    uint32_t limit; /* each unit updates at least once in this many fair steps; the default is 10 */
    uint64_t seed;
} plx_schedule;

PLX_API plx_status plx_simulation_set_schedule(plx_simulation *sim, const plx_schedule *schedule,
                                               plx_error *err);
PLX_API const plx_schedule *plx_simulation_get_schedule(const plx_simulation *sim);

PLX_API plx_status plx_simulation_step(plx_simulation *sim, uint64_t count, plx_error *err);
/* The steps made so far. Random orders follow from this and the seed. */
PLX_API uint64_t plx_simulation_time(const plx_simulation *sim);
/* Back to time 0, the initial potentials, state 0 and empty delays. Inputs, clamped units and the
 * user's data stay. */
PLX_API plx_status plx_simulation_reset(plx_simulation *sim, plx_error *err);

typedef enum plx_quantity {
    PLX_UNIT_POTENTIAL = 0, /* writing it sets the output too */
    PLX_UNIT_OUTPUT = 1,    /* writing it is a momentary input, which lasts until the next update */
    PLX_UNIT_INPUT = 2,   /* sustained: it is added to each sum, and is an input unit's potential */
    PLX_UNIT_STATE = 3,   /* a whole number for callbacks, which may have a name */
    PLX_UNIT_CLAMPED = 4, /* if not 0, updates leave the unit alone */
    PLX_UNIT_DATA = 5,
    PLX_SITE_DATA = 6,
    PLX_LINK_DATA = 7
} plx_quantity;

/* For `count` units, or sites or links, whose numbers or handles rise from `first`. */
PLX_API plx_status plx_simulation_read(plx_simulation *sim, plx_quantity quantity, uint64_t first,
                                       size_t count, float *values, plx_error *err);
PLX_API plx_status plx_simulation_write(plx_simulation *sim, plx_quantity quantity, uint64_t first,
                                        size_t count, const float *values, plx_error *err);

/* Finds units, by rising number; the list lasts until the next such call. A selection is made of
 * `all`, numbers, `3..7`, the names of units, sets and states, `name[2]`, `name[2..4]` and
 * `name[row][column]`, with `!` for not, `&` for and, and a comma for or, which binds weakest. A
 * set or a state takes a visit to all units, and a row and column one to those of that name; the
 * others take the same time in a net of any size. */
PLX_API plx_status plx_simulation_select(plx_simulation *sim, const char *selection,
                                         const plx_unit **units, size_t *count, plx_error *err);
/* Makes or replaces one of up to 32 sets. */
PLX_API plx_status plx_simulation_name_set(plx_simulation *sim, const char *name,
                                           const char *selection, plx_error *err);
/* States 0 to 255 may have names. */
PLX_API plx_status plx_simulation_name_state(plx_simulation *sim, uint32_t state, const char *name,
                                             plx_error *err);
/* NULL where there is none. Sets are numbered from 0. */
PLX_API const char *plx_simulation_name_of_set(const plx_simulation *sim, size_t set);
PLX_API const char *plx_simulation_name_of_state(const plx_simulation *sim, uint32_t state);

/* What callbacks are given. They may change the fields from `data` on. They run on the thread that
 * steps, whatever the device, and must not call the simulation or edit its net. */
typedef struct plx_unit_call {
    plx_unit unit;
    uint64_t time;
    float sum, bias; /* the sum has the sites, the direct links and the input */
    const float *sites;
    size_t n_sites;
    float data, potential, output, state;
} plx_unit_call;

typedef struct plx_site_call {
    plx_unit unit;
    plx_site site;
    const float *signals, *weights;
    size_t n_links;
    float data, value;
} plx_site_call;

typedef struct plx_link_call {
    plx_link link;
    plx_unit source, target;
    float target_output;
    float data, weight, signal; /* the signal arrives as the source's output */
} plx_link_call;

/* Give one of the three functions. */
typedef struct plx_callback {
    size_t struct_size;
    const char *name;
    void (*unit)(void *context, plx_unit_call *call);
    void (*site)(void *context, plx_site_call *call);
    void (*link)(void *context, plx_link_call *call);
    void *context;
} plx_callback;

/* A file holds the names alone, so after a load, steps fail until the callbacks are defined again.
 */
PLX_API plx_status plx_simulation_define(plx_simulation *sim, const plx_callback *callback,
                                         plx_error *err);

typedef enum plx_record { PLX_ON_UNIT = 0, PLX_ON_SITE = 1, PLX_ON_LINK = 2 } plx_record;

/* Gives a unit, site or link a callback in place of its own function; a link also takes the names
 * in PLX_LINK_FUNCTIONS. NULL takes it away. */
PLX_API plx_status plx_simulation_attach(plx_simulation *sim, plx_record record, uint64_t which,
                                         const char *function, plx_error *err);
/* Its name, or NULL. */
PLX_API const char *plx_simulation_attached(plx_simulation *sim, plx_record record, uint64_t which);

#endif
