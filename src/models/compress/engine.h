/* An int8 program on this processor's vectors. It gives the bits of runtime.h. */
#ifndef PLX_MODELS_COMPRESS_ENGINE_H
#define PLX_MODELS_COMPRESS_ENGINE_H

#include "kernels/cpu/int8.h"
#include "models/compress/program.h"

enum { PLX_ENGINE_ROWS = 48 };

/* It is read-only once it is open, and lives in the arena that it was given. */
typedef struct plx_engine {
    plx_program program;
    const plx_int8_kernels *kernels; /* NULL for runtime.h itself */
    plx_int8_product *products;
    plx_int8_columns columns; /* for a linear program; the caller sets the origins and scales */
} plx_engine;

/* One thread's room for up to PLX_ENGINE_ROWS rows. */
typedef struct plx_engine_room {
    plx_int8_rows rows;
    uint8_t *values;
    int32_t *cells; /* of one row */
} plx_engine_room;

/* A lack of memory shows in the arena. */
void plx_engine_open(plx_engine *engine, const plx_program *program,
                     const plx_int8_kernels *kernels, plx_arena *arena);
plx_engine_room plx_engine_make_room(const plx_engine *engine, plx_arena *arena);

/* Makes room->cells the row `row`. */
void plx_engine_put(const plx_engine *engine, const plx_engine_room *room, size_t row);
/* Sets the outputs of the room->rows.count rows that were put or encoded. */
void plx_engine_run(const plx_engine *engine, const plx_engine_room *room);

#endif
