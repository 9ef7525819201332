/* What the parts of the .net reader share. */
#ifndef PLX_SNNS_FILES_NET_READER_H
#define PLX_SNNS_FILES_NET_READER_H

#include "snns/files/extras.h"

enum { PLX_SNNS_MOST_CELLS = 10, PLX_SNNS_LONGEST_NAME = 1000 };

/* A row of links in the file's order, and the like rows before it that may become one bundle. */
typedef struct plx_link_rows {
    struct plx_csr_link {
        plx_unit source;
        float weight;
        plx_window window;
    } * row;
    size_t length;
    plx_unit *sources, *targets; /* of the waiting rows */
    float *weights;              /* [target][source] */
    size_t n_sources, n_targets;
    struct {
        size_t row, sources, targets, weights;
    } capacity;
    size_t padding;   /* that bundles have beyond their links */
    bool has_repeats; /* a target had several rows */
    plx_unit target;  /* of the last row, plus 1 */
} plx_link_rows;

typedef struct plx_unit_draft {
    plx_snns_note note;
    size_t last_listed; /* the line of the last row that had it as a source */
    bool has_row;
} plx_unit_draft;

typedef struct plx_net_reader {
    plx_scanner in;
    plx_span cells[PLX_SNNS_MOST_CELLS]; /* of the current row, trimmed */
    size_t n_cells;
    plx_net *net;
    json_t *tables;
    plx_snns_defaults defaults;
    plx_unit_draft *drafts; /* one for each unit */
    size_t drafts_capacity;
    plx_link_rows links;
} plx_net_reader;

typedef struct plx_snns_name {
    char text[PLX_SNNS_LONGEST_NAME + 1];
} plx_snns_name;

plx_status plx_read_name(plx_net_reader *reader, plx_span span, const char *what,
                         plx_snns_name *name);
/* Takes the number of a unit that is defined off the front. */
plx_status plx_read_unit_number(plx_net_reader *reader, plx_span *span, plx_unit *unit);
/* After an item: takes the comma, and with it the next line if this one is used up. */
plx_status plx_read_comma(plx_net_reader *reader, plx_span *list, bool *more);

/* Each reads the current row of a section. */
typedef plx_status plx_row_reader(plx_net_reader *reader);
plx_row_reader plx_read_site_row, plx_read_type_row, plx_read_default_row, plx_read_unit_row,
    plx_read_link_row, plx_read_subnet_row, plx_read_layer_row, plx_read_delay_row,
    plx_read_translation_row;

/* Adds the links that still wait. */
plx_status plx_finish_links(plx_net_reader *reader);
void plx_link_rows_free(plx_link_rows *links);

#endif
