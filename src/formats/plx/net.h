/* A net in a .plx file. Removed units, sites and single links are left out; a bundle keeps the
 * places of its removed units, so that it is summed in the same order after loading. */
#ifndef PLX_FORMATS_PLX_NET_H
#define PLX_FORMATS_PLX_NET_H

#include "formats/plx/container.h"
#include "graph/net.h"

/* The columns of the tensor "units". */
typedef struct plx_stored_unit {
    int32_t role, frozen, activation, output, group, x, y, z;
} plx_stored_unit;

/* The bits of a "flags" tensor. */
enum { PLX_STORED_FROZEN = 1, PLX_STORED_ABSENT = 2 };

/* A net that is being written. */
typedef struct plx_net_image {
    const plx_net *net;
    json_t *description;
    int32_t *activations, *outputs; /* by plx_function: its place in the description's list */
    uint32_t *sites;                /* by plx_site: its number in the file */
    size_t n_singles;
    bool has_sites, has_frozen, has_windows; /* among the single links */
    plx_arena arena;
} plx_net_image;

/* Release the image whatever the result. */
plx_status plx_net_image_make(plx_net_image *image, const plx_net *net, plx_error *err);
void plx_net_image_free(plx_net_image *image);

/* The structure and the weights. */
void plx_write_net(plx_tensor_writer *writer, const plx_net_image *image);
plx_status plx_read_net(plx_net **out, plx_container *file, json_t *description);

/* A number for each weight and bias, as the tensors NAME.biases, NAME.links and NAME.bundleN. A set
 * that is written may date from before the net grew. */
void plx_write_params(plx_tensor_writer *writer, const plx_net_image *image, const char *name,
                      const plx_params *params);
plx_status plx_read_params(plx_container *file, const plx_net *net, const char *name,
                           plx_params *params);

static inline bool plx_bundle_has(const plx_bundle *bundle, size_t source, size_t target) {
    return bundle->sources[source] != PLX_NO_UNIT && bundle->targets[target] != PLX_NO_UNIT &&
           !plx_mask_has(bundle->absent, plx_panel_index(bundle->n_sources, source, target));
}

#endif
