/* SNNS's .net files. */
#ifndef PLX_SNNS_FILES_NET_FILE_H
#define PLX_SNNS_FILES_NET_FILE_H

#include "formats/input.h"
#include "plexa/snns.h"

bool plx_is_snns_net(const plx_input *input);
plx_status plx_read_snns_net(plx_net **out, const plx_input *input, plx_error *err);

/* What is written in place of the net's own; any field may be NULL. The arrays go by unit. */
typedef struct plx_snns_overrides {
    const char *name, *rule;
    const double *biases;
    const double *source_factors, *target_factors; /* of the weights; both or neither */
} plx_snns_overrides;

plx_status plx_write_snns_net(const plx_net *net, const char *path,
                              const plx_snns_save_options *options,
                              const plx_snns_overrides *overrides, plx_error *err);

#endif
