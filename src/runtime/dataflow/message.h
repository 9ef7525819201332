/* All that passes between nodes. A message and the `size` bytes that go with it hold no address,
 * so a transport may carry them as they lie. */
#ifndef PLX_RUNTIME_DATAFLOW_MESSAGE_H
#define PLX_RUNTIME_DATAFLOW_MESSAGE_H

#include "plexa/dataflow.h"

typedef enum plx_message_kind {
    /* To a frame. A store or an add is followed by a signal. */
    PLX_MESSAGE_INVOKE, /* `first` is the function */
    PLX_MESSAGE_SIGNAL,
    PLX_MESSAGE_STORE, /* `first` is the offset */
    PLX_MESSAGE_ADD,
    /* To an array. */
    PLX_MESSAGE_ALLOCATE_I, /* `count` elements of `first` bytes */
    PLX_MESSAGE_ALLOCATE_M,
    PLX_MESSAGE_READ,
    PLX_MESSAGE_WRITE,
    PLX_MESSAGE_TAKE,
    PLX_MESSAGE_PUT,
    PLX_MESSAGE_RESET,
    PLX_MESSAGE_DELETE
} plx_message_kind;

typedef struct plx_message {
    uint32_t kind;
    plx_flow_id to;
    uint64_t first, count, size;
    plx_flow_place reply;
    plx_flow_slot slot;
} plx_message;

#endif
