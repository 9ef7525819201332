#include "formats/csv_ahead.h"

#include <math.h>

/* The first rows settle most columns' sorts, and are read on one thread. */
enum { CHUNK_BYTES = 1 << 15, CHUNKS_A_WORKER = 4, FIRST_ROWS = 2 * PLX_CSV_SAMPLE };

typedef struct scanned_line {
    const char *at, *next;
    bool is_plain, has_cells;
} scanned_line;

typedef struct plx_csv_chunk {
    _Alignas(64) const char *start, *end;
    scanned_line *lines;
    double *numbers;
    plx_cell *cells; /* of the lines that have them, one after another */
    size_t count, n_cells, lines_capacity, numbers_capacity, cells_capacity;
} plx_csv_chunk;

static const char *next_line(const plx_csv *csv, const char *at) {
    const char *end = at < csv->end ? memchr(at, csv->line_end, (size_t)(csv->end - at)) : NULL;
    return end ? end + 1 : csv->end;
}

static bool make_room(plx_csv_chunk *chunk, size_t width) {
    return (chunk->count < chunk->lines_capacity &&
            chunk->n_cells + width <= chunk->cells_capacity &&
            (chunk->count + 1) * width <= chunk->numbers_capacity) ||
           (plx_reserve(&chunk->lines, &chunk->lines_capacity, chunk->count + 1) &&
            plx_reserve(&chunk->numbers, &chunk->numbers_capacity, (chunk->count + 1) * width) &&
            plx_reserve(&chunk->cells, &chunk->cells_capacity, chunk->n_cells + width));
}

/* Lines that it leaves out are the reader's. */
static void scan_chunk(void *context, size_t task, size_t worker) {
    const plx_csv_ahead *ahead = context;
    plx_csv_chunk *chunk = &ahead->chunks[task];
    plx_csv csv = *ahead->cells->csv;
    plx_csv_cells cells = *ahead->cells;
    size_t width = cells.layout->width;
    (void)worker;
    cells.csv = &csv;
    chunk->count = chunk->n_cells = 0;
    for (csv.next.at = chunk->start; csv.next.at < chunk->end && make_room(chunk, width);) {
        double *row = chunk->numbers + chunk->count * width;
        csv.cells = chunk->cells + chunk->n_cells;
        if (!plx_csv_cells_scan(&cells, row)) {
            csv.next.at = next_line(&csv, csv.next.at);
            continue;
        }
        bool has_cells = ahead->keeps_cells || !cells.is_plain || isnan(*row);
        chunk->lines[chunk->count++] =
            (scanned_line){csv.start.at, csv.next.at, cells.is_plain, has_cells};
        chunk->n_cells += has_cells ? width : 0;
    }
    chunk->n_cells = 0;
}

static void scan_chunks(plx_csv_ahead *ahead, const plx_csv_cells *cells) {
    const char *at = cells->csv->next.at;
    for (plx_csv_chunk *chunk = ahead->chunks; chunk < ahead->chunks + ahead->n_chunks; chunk++) {
        chunk->start = at;
        chunk->end = at =
            next_line(cells->csv, at + plx_min(CHUNK_BYTES, (size_t)(cells->csv->end - at)));
    }
    ahead->cells = cells;
    ahead->n_changes = cells->n_changes;
    ahead->keeps_cells = cells->n_spelled || cells->data->copies.n_columns;
    ahead->chunk = ahead->line = 0;
    plx_parallel_for_in_mode(ahead->pool, ahead->n_chunks, scan_chunk, ahead);
}

static bool open_chunks(plx_csv_ahead *ahead) {
    size_t count = CHUNKS_A_WORKER * plx_pool_workers(ahead->pool);
    if (!(ahead->chunks = aligned_alloc(_Alignof(plx_csv_chunk), count * sizeof *ahead->chunks)))
        return false;
    memset(ahead->chunks, 0, count * sizeof *ahead->chunks);
    ahead->n_chunks = count;
    return true;
}

/* Moves on to the scan of the line at `at`, and gives its chunk; or NULL if there is none. */
static plx_csv_chunk *find_line(plx_csv_ahead *ahead, const char *at, size_t width) {
    for (; ahead->chunk < ahead->n_chunks; ahead->chunk++, ahead->line = 0) {
        plx_csv_chunk *chunk = &ahead->chunks[ahead->chunk];
        for (; ahead->line < chunk->count; ahead->line++) {
            const scanned_line *line = &chunk->lines[ahead->line];
            if (line->at >= at) return line->at == at ? chunk : NULL;
            chunk->n_cells += line->has_cells ? width : 0;
        }
    }
    return NULL;
}

bool plx_csv_scan_ahead(plx_csv_ahead *ahead, plx_csv_cells *cells, double *row, bool *has_cells) {
    plx_csv *csv = cells->csv;
    size_t width = cells->layout->width;
    *has_cells = true;
    if (!ahead->pool || !cells->may_scan || cells->data->n_rows < FIRST_ROWS ||
        (!ahead->chunks && !open_chunks(ahead)))
        return plx_csv_cells_scan(cells, row);
    if (!ahead->cells || ahead->n_changes != cells->n_changes ||
        csv->next.at >= ahead->chunks[ahead->n_chunks - 1].end)
        scan_chunks(ahead, cells);
    const plx_csv_chunk *chunk = find_line(ahead, csv->next.at, width);
    if (!chunk) return plx_csv_cells_scan(cells, row);
    const scanned_line *line = &chunk->lines[ahead->line];
    memcpy(row, chunk->numbers + ahead->line * width, width * sizeof *row);
    if ((*has_cells = line->has_cells))
        memcpy(csv->cells, chunk->cells + chunk->n_cells, width * sizeof *csv->cells);
    cells->is_plain = line->is_plain;
    cells->is_scanned = true;
    csv->start = csv->next;
    csv->n_cells = width;
    csv->next = (plx_csv_mark){line->next, csv->next.line + 1};
    return true;
}

void plx_csv_ahead_free(plx_csv_ahead *ahead) {
    for (size_t i = 0; i < ahead->n_chunks; i++) {
        free(ahead->chunks[i].lines);
        free(ahead->chunks[i].numbers);
        free(ahead->chunks[i].cells);
    }
    free(ahead->chunks);
}
