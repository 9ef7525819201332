/* What a node does with messages to its I-structures and M-structures. */
#include <inttypes.h>
#include <string.h>

#include "runtime/dataflow/machine.h"

/* A read or a take, queued at the first element that it lacks. */
typedef struct waiter {
    plx_message request;
    struct waiter *next; /* in a ring */
} waiter;

typedef struct array {
    bool is_mutable;
    size_t length, element_size, n_waiting;
    char *values, *is_full;
    waiter **last_waiters; /* for each element; its successor came first */
} array;

static const char *const verbs[] = {
    [PLX_MESSAGE_READ] = "read", [PLX_MESSAGE_WRITE] = "write", [PLX_MESSAGE_TAKE] = "take",
    [PLX_MESSAGE_PUT] = "put",   [PLX_MESSAGE_RESET] = "reset", [PLX_MESSAGE_DELETE] = "delete"};

static void enqueue(array *a, size_t index, waiter *w) {
    waiter **last = &a->last_waiters[index];
    w->next = *last ? (*last)->next : w;
    if (*last) (*last)->next = w;
    *last = w;
    a->n_waiting++;
}

static waiter *dequeue(array *a, size_t index) {
    waiter **last = &a->last_waiters[index], *first = *last ? (*last)->next : NULL;
    if (!first) return NULL;
    if (first == *last)
        *last = NULL;
    else
        (*last)->next = first->next;
    a->n_waiting--;
    return first;
}

static void free_array(array *a) {
    if (!a) return;
    for (size_t i = 0; a->n_waiting; i++)
        while (a->last_waiters[i]) free(dequeue(a, i));
    free(a->values);
    free(a->is_full);
    free(a->last_waiters);
    free(a);
}

static void reply(plx_fiber *self, const plx_message *request, const void *bytes, size_t size) {
    plx_message answer = {.kind = PLX_MESSAGE_STORE,
                          .to = request->reply.frame,
                          .first = request->reply.offset,
                          .size = size,
                          .slot = request->slot};
    plx_flow_answer(self, &answer, bytes);
}

static void allocate(plx_fiber *self, plx_node *node, const plx_message *request) {
    plx_flow_array handle = {{.node = request->to.node}};
    array *a = malloc(sizeof *a);
    if (a)
        *a = (array){.is_mutable = request->kind == PLX_MESSAGE_ALLOCATE_M,
                     .length = request->count,
                     .element_size = request->first,
                     .values = plx_calloc(request->count, request->first),
                     .is_full = plx_calloc(request->count, 1),
                     .last_waiters = plx_calloc(request->count, sizeof(waiter *))};
    if (a && a->values && a->is_full && a->last_waiters &&
        plx_registry_add(&node->arrays, a, &handle.id)) {
        reply(self, request, &handle, sizeof handle);
        return;
    }
    free_array(a);
    plx_flow_stop(self, PLX_ERR_MEMORY,
                  "out of memory for %" PRIu64 " elements of %" PRIu64 " bytes", request->count,
                  request->first);
}

/* Answers a read or a take whose elements before `from` are full, or queues it. `w` is its waiter
 * if it has one. */
static void serve(plx_fiber *self, array *a, const plx_message *request, size_t from, waiter *w) {
    const char *empty = memchr(a->is_full + from, 0, request->first + request->count - from);
    if (!empty) {
        reply(self, request, a->values + request->first * a->element_size,
              request->count * a->element_size);
        if (a->is_mutable) a->is_full[request->first] = false;
        free(w);
        return;
    }
    if (!w && (w = malloc(sizeof *w))) w->request = *request;
    if (w)
        enqueue(a, (size_t)(empty - a->is_full), w);
    else
        plx_flow_stop(self, PLX_ERR_MEMORY, "out of memory");
}

static void fill(plx_fiber *self, array *a, const plx_message *request, const void *bytes) {
    size_t first = request->first, count = request->count;
    const char *full = memchr(a->is_full + first, true, count);
    if (request->size != count * a->element_size) {
        plx_flow_stop(self, PLX_ERR_ARGUMENT, "a %s of %" PRIu64 " bytes to %zu elements of %zu",
                      verbs[request->kind], request->size, count, a->element_size);
    } else if (full) {
        plx_flow_stop(self, PLX_ERR_ARGUMENT, "a second %s to element %td, which is full",
                      verbs[request->kind], full - a->is_full);
    } else {
        if (request->size) memcpy(a->values + first * a->element_size, bytes, request->size);
        memset(a->is_full + first, true, count);
        for (size_t i = first; a->n_waiting && i < first + count; i++)
            for (waiter *w; a->is_full[i] && (w = dequeue(a, i));)
                serve(self, a, &w->request, i, w);
        plx_flow_answer_signal(self, request->slot);
    }
}

static void empty_out(plx_fiber *self, plx_node *node, array *a, const plx_message *request) {
    if (a->n_waiting) {
        plx_flow_stop(self, PLX_ERR_ARGUMENT, "a %s of an array with readers waiting (%zu)",
                      verbs[request->kind], a->n_waiting);
    } else if (request->kind == PLX_MESSAGE_RESET) {
        memset(a->is_full, false, a->length);
        plx_flow_answer_signal(self, request->slot);
    } else {
        free_array(a);
        plx_registry_remove(&node->arrays, request->to.index);
    }
}

void plx_arrays_handle(plx_fiber *self, plx_node *node, const plx_message *message,
                       const void *bytes) {
    uint32_t kind = message->kind;
    array *a = plx_registry_find(&node->arrays, message->to);
    if (kind == PLX_MESSAGE_ALLOCATE_I || kind == PLX_MESSAGE_ALLOCATE_M)
        allocate(self, node, message);
    else if (!a)
        plx_flow_stop(self, PLX_ERR_ARGUMENT, "a %s of an array that was %s", verbs[kind],
                      message->to.generation ? "deleted" : "never allocated");
    else if (kind == PLX_MESSAGE_RESET || kind == PLX_MESSAGE_DELETE)
        empty_out(self, node, a, message);
    else if (a->is_mutable != (kind == PLX_MESSAGE_TAKE || kind == PLX_MESSAGE_PUT))
        plx_flow_stop(self, PLX_ERR_ARGUMENT, "a %s does not suit an %c-structure", verbs[kind],
                      a->is_mutable ? 'M' : 'I');
    else if (message->first > a->length || message->count > a->length - message->first)
        plx_flow_stop(self, PLX_ERR_ARGUMENT,
                      "a %s of %" PRIu64 " from index %" PRIu64 " is out of range: there are %zu",
                      verbs[kind], message->count, message->first, a->length);
    else if (kind == PLX_MESSAGE_READ || kind == PLX_MESSAGE_TAKE)
        serve(self, a, message, message->first, NULL);
    else
        fill(self, a, message, bytes);
}

void plx_arrays_clear(plx_fiber *self, plx_node *node) {
    for (uint32_t i = 0; i < node->arrays.count; i++) {
        array *a = node->arrays.entries[i].object;
        if (!a) continue;
        size_t index = 0;
        while (a->n_waiting && !a->last_waiters[index]) index++;
        if (a->n_waiting)
            plx_flow_stop(self, PLX_ERR_GRAPH,
                          "deadlock: a %s waits for element %zu of an array on node %td, and no "
                          "fiber is left to fill it",
                          a->is_mutable ? "take" : "read", index, node - self->flow->nodes);
        free_array(a);
        plx_registry_remove(&node->arrays, i);
    }
}
