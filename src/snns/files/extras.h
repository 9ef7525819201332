/* What a .net file says beyond the graph. It travels with the net, and so through a model file.
 *
 * The attribute "snns" is a JSON object, of which every key is optional:
 *     "sites": {NAME: FUNCTION}
 *     "types": {NAME: {"activation": FUNCTION, "output": FUNCTION, "sites": [NAME]}}
 *     "defaults": {"act", "bias", "kind", "subnet", "layer", "activation", "output"}
 *     "translation": [[X, Y, Z]]
 * A unit's note has words such as `type=gated subnet=1 layer=2 delay=2,1,0,0,1 falling`. */
#ifndef PLX_SNNS_FILES_EXTRAS_H
#define PLX_SNNS_FILES_EXTRAS_H

#include <jansson.h>

#include "graph/fan_in.h"
#include "snns/files/scanner.h"

#define PLX_SNNS_TABLES "snns"

enum { PLX_SNNS_SUBNET, PLX_SNNS_LAYER, PLX_SNNS_N_GROUPINGS };
enum { PLX_SNNS_DELAY_NUMBERS = 5, PLX_SNNS_N_KINDS = 9, PLX_SNNS_MOST_SITES = 256 };

/* "subnet" and "layer". */
extern const char *const plx_snns_groupings[PLX_SNNS_N_GROUPINGS];

typedef struct plx_snns_note {
    plx_span type; /* empty for none */
    int32_t groups[PLX_SNNS_N_GROUPINGS];
    int32_t delay[PLX_SNNS_DELAY_NUMBERS]; /* LLN, LUN, Toff, Soff, Ctype */
    bool has_group[PLX_SNNS_N_GROUPINGS], has_delay;
    bool falling; /* the file listed its bundled links by falling source */
} plx_snns_note;

/* The type points into the unit's note, and lasts until that changes. */
plx_snns_note plx_snns_get_note(const plx_unit_record *unit);
plx_status plx_snns_set_note(plx_unit_record *unit, const plx_snns_note *note, plx_error *err);

typedef struct plx_snns_kind {
    const char *letters;
    plx_role role;
    bool frozen;
} plx_snns_kind;

/* Kind n is row n - 1. */
extern const plx_snns_kind plx_snns_kinds[PLX_SNNS_N_KINDS];

typedef struct plx_snns_defaults {
    double act, bias;
    int kind, groups[PLX_SNNS_N_GROUPINGS];
    const char *activation, *output; /* they last as long as the tables' "defaults" */
} plx_snns_defaults;

/* Those in the tables, or else those that SNNS starts with. */
plx_snns_defaults plx_snns_get_defaults(json_t *tables);

/* As plx_fan_in_list, in the order of the file that was loaded, or in its reverse. */
size_t plx_snns_list_links(plx_fan_in *index, plx_unit unit, bool reversed);

/* Finds a unit with two links from one source, at one site or at none. *target is PLX_NO_UNIT if
 * there is no such unit. */
plx_status plx_snns_find_twins(const plx_net *net, plx_unit *source, plx_unit *target,
                               plx_error *err);

#endif
