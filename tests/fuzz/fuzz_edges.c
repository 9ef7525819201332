#include <stdlib.h>

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    plx_edges *edges;
    plx_net *net;
    if (plx_edges_open(&edges, fuzz_file(bytes, size), NULL, NULL) != PLX_OK) return 0;
    plx_unit_spec fresh = {.struct_size = sizeof fresh};
    if (plx_net_create(&net, NULL) != PLX_OK ||
        plx_net_wire_edges(net, edges, false, &fresh, NULL) != PLX_OK ||
        plx_net_link_count(net) != edges->n_edges)
        abort();
    plx_net_destroy(net);
    plx_edges_destroy(edges);
    return 0;
}
