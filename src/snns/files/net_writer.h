/* What the parts of the .net writer share. */
#ifndef PLX_SNNS_FILES_NET_WRITER_H
#define PLX_SNNS_FILES_NET_WRITER_H

#include <stdio.h>

#include "snns/files/extras.h"
#include "snns/files/net_file.h"

typedef struct plx_net_writer {
    const plx_net *net;
    const plx_snns_save_options *options;
    const plx_snns_overrides *overrides;
    plx_fan_in index;
    json_t *tables;          /* the net's own, or NULL */
    json_t *sites, *types;   /* the tables to write, laid out as those */
    const char **site_names; /* by handle; they are keys of `sites` */
    plx_snns_defaults defaults;
    FILE *stream;
} plx_net_writer;

/* Refuses a net that SNNS could not compute, warns of what is lost, and makes the tables. */
plx_status plx_net_writer_prepare(plx_net_writer *writer, plx_error *err);
void plx_net_writer_free(plx_net_writer *writer);

/* SNNS's name for a function, or NULL if it has none. */
const char *plx_snns_function_name(const plx_net *net, plx_entry_fn table, plx_function function);
/* The name of a unit's type if it still fits that; else an empty span. */
plx_span plx_snns_fitting_type(const plx_net_writer *writer, plx_unit unit);

#endif
