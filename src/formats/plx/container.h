/* The outer layer of a .plx file: the safetensors layout, a format version, a JSON description and
 * a checksum. docs/developers/model-file.md defines it. */
#ifndef PLX_FORMATS_PLX_CONTAINER_H
#define PLX_FORMATS_PLX_CONTAINER_H

#include <jansson.h>

#include "core/error.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensors are stored as they lie");

enum { PLX_FILE_VERSION = 3, PLX_MAX_HEADER = 100000000, PLX_TENSOR_NAME = 64 };

typedef enum plx_dtype { PLX_DTYPE_F32, PLX_DTYPE_I32, PLX_DTYPE_U32, PLX_DTYPE_U8 } plx_dtype;

static inline const char *plx_dtype_name(plx_dtype type) {
    return (const char *const[]){"F32", "I32", "U32", "U8"}[type];
}

static inline size_t plx_dtype_size(plx_dtype type) { return type == PLX_DTYPE_U8 ? 1 : 4; }

/* A vector has 0 columns. */
typedef struct plx_shape {
    plx_dtype type;
    size_t rows, columns;
} plx_shape;

typedef struct plx_tensor_writer plx_tensor_writer;

/* Lists the tensors. It is called several times and must list the same ones each time, which lets
 * the header come first without a copy of the weights. */
typedef void (*plx_tensors_fn)(plx_tensor_writer *writer, const void *context);

/* All ranks of a cluster list the tensors together, and rank 0 writes them. */
plx_status plx_container_write(const char *path, const plx_cluster *cluster,
                               const json_t *description, plx_tensors_fn tensors,
                               const void *context, plx_error *err);

/* Declares a tensor. If it returns true, put all of the tensor's elements, row by row. */
PLX_PRINTF(3, 4) bool plx_tensor_begin(plx_tensor_writer *, plx_shape shape, const char *name, ...);
/* The names of the tensors from here on start with `prefix`. NULL ends that. */
void plx_tensor_prefix(plx_tensor_writer *writer, const char *prefix);
void plx_tensor_put(plx_tensor_writer *writer, const void *bytes, size_t size);

/* A file whose checksum is right. What it says is still a claim. */
typedef struct plx_container {
    const char *path;
    const plx_cluster *cluster; /* over which the net may be spread; or NULL */
    json_t *header, *description;
    const char *prefix; /* of the names that are looked up; or NULL */
    const unsigned char *tensors;
    size_t size;      /* of the tensors */
    size_t unclaimed; /* bytes that no lookup has taken, so that tensors cannot share them */
    plx_error *err;
} plx_container;

/* The bytes may be unaligned, so read them with memcpy. */
typedef struct plx_tensor {
    const unsigned char *bytes;
    size_t rows;
} plx_tensor;

#define PLX_ANY_ROWS SIZE_MAX

bool plx_container_sniff(const unsigned char *bytes, size_t size);

/* The bytes are borrowed. Close the container whatever the result. */
plx_status plx_container_open(plx_container *file, const char *path, const unsigned char *bytes,
                              size_t size, plx_error *err);
void plx_container_close(plx_container *file);

/* Finds a tensor of this shape; ask for each only once. A missing one that is not `required` gives
 * NULL and no rows. */
PLX_PRINTF(5, 6)
plx_status plx_tensor_find(plx_container *file, plx_tensor *tensor, plx_shape shape, bool required,
                           const char *name, ...);

/* Sets the message "PATH is damaged: ...". */
PLX_PRINTF(2, 3) void plx_container_blame(const plx_container *file, const char *format, ...);
#define plx_damaged(file, ...) (plx_container_blame(file, __VA_ARGS__), PLX_ERR_FORMAT)

/* Passes on the status of a call that was given the file's claims and file->err, and blames the
 * file for a wrong argument. */
plx_status plx_container_blame_file(const plx_container *file, plx_status status);

#endif
