/* What a fiber may call. All that reaches beyond its own frame becomes a message. */
#include "runtime/dataflow/machine.h"

uint32_t plx_flow_node(const plx_fiber *self) { return self->frame->id.node; }
uint32_t plx_flow_node_count(const plx_fiber *self) { return (uint32_t)self->flow->n_nodes; }
void *plx_flow_context(const plx_fiber *self) { return self->flow->context; }
void plx_flow_end(plx_fiber *self) { self->ends = true; }

void plx_flow_fail(plx_fiber *self, const char *message) {
    plx_flow_stop(self, PLX_ERR_DATA, "%s", message);
}

static bool has_fiber(plx_fiber *self, uint32_t fiber) {
    if (fiber < self->frame->function->n_fibers) return true;
    plx_flow_stop(self, PLX_ERR_ARGUMENT, "there is no fiber %u", fiber);
    return false;
}

void plx_flow_spawn(plx_fiber *self, uint32_t fiber) {
    if (!has_fiber(self, fiber)) return;
    plx_node *node = &self->flow->nodes[plx_flow_node(self)];
    plx_node_lock(node);
    plx_node_make_ready(self, node, self->frame, fiber);
    pthread_mutex_unlock(&node->lock);
}

plx_flow_slot plx_flow_arm(plx_fiber *self, uint32_t number, uint32_t count, uint32_t reset,
                           uint32_t fiber) {
    plx_scan_frame *frame = self->frame;
    if (number >= frame->function->n_slots) {
        plx_flow_stop(self, PLX_ERR_ARGUMENT, "there is no slot %u", number);
    } else if (has_fiber(self, fiber)) {
        plx_node *node = &self->flow->nodes[frame->id.node];
        plx_node_lock(node);
        frame->slots[number] = (plx_slot_state){count ? count : reset, reset, fiber};
        if (!count) plx_node_make_ready(self, node, frame, fiber);
        pthread_mutex_unlock(&node->lock);
    }
    return (plx_flow_slot){frame->id, number};
}

plx_flow_place plx_flow_locate(plx_fiber *self, const void *address) {
    uintptr_t offset = (uintptr_t)address - (uintptr_t)self->frame->bytes;
    if (offset > self->frame->function->frame_size)
        plx_flow_stop(self, PLX_ERR_ARGUMENT, "a destination lies outside the frame");
    return (plx_flow_place){self->frame->id, (uint32_t)offset};
}

void plx_flow_invoke(plx_fiber *self, uint32_t node, uint32_t function, const void *arguments,
                     size_t size) {
    plx_message message = {
        .kind = PLX_MESSAGE_INVOKE, .to = {.node = node}, .first = function, .size = size};
    plx_flow_post(self, &message, arguments);
}

void plx_flow_signal(plx_fiber *self, plx_flow_slot slot) {
    plx_flow_post(self, &(plx_message){.kind = PLX_MESSAGE_SIGNAL, .to = slot.frame, .slot = slot},
                  NULL);
}

static void give(plx_fiber *self, plx_message_kind kind, plx_flow_id to, size_t first, size_t count,
                 const void *bytes, size_t size, plx_flow_slot slot) {
    plx_message message = {
        .kind = kind, .to = to, .first = first, .count = count, .size = size, .slot = slot};
    plx_flow_post(self, &message, bytes);
}

static void ask(plx_fiber *self, plx_message_kind kind, plx_flow_id to, size_t first, size_t count,
                void *destination, plx_flow_slot slot) {
    plx_message message = {.kind = kind,
                           .to = to,
                           .first = first,
                           .count = count,
                           .reply = plx_flow_locate(self, destination),
                           .slot = slot};
    plx_flow_post(self, &message, NULL);
}

void plx_flow_send(plx_fiber *self, plx_flow_place place, const void *bytes, size_t size,
                   plx_flow_slot slot) {
    give(self, PLX_MESSAGE_STORE, place.frame, place.offset, 0, bytes, size, slot);
}

void plx_flow_add(plx_fiber *self, plx_flow_place place, int64_t amount, plx_flow_slot slot) {
    give(self, PLX_MESSAGE_ADD, place.frame, place.offset, 0, &amount, sizeof amount, slot);
}

void plx_flow_allocate(plx_fiber *self, uint32_t node, plx_structure kind, size_t length,
                       size_t element_size, plx_flow_array *to, plx_flow_slot slot) {
    ask(self, kind == PLX_M_STRUCTURE ? PLX_MESSAGE_ALLOCATE_M : PLX_MESSAGE_ALLOCATE_I,
        (plx_flow_id){.node = node}, element_size, length, to, slot);
}

void plx_flow_read(plx_fiber *self, plx_flow_array array, size_t first, size_t count, void *to,
                   plx_flow_slot slot) {
    ask(self, PLX_MESSAGE_READ, array.id, first, count, to, slot);
}

void plx_flow_write(plx_fiber *self, plx_flow_array array, size_t first, size_t count,
                    const void *from, size_t size, plx_flow_slot slot) {
    give(self, PLX_MESSAGE_WRITE, array.id, first, count, from, size, slot);
}

void plx_flow_take(plx_fiber *self, plx_flow_array array, size_t index, void *to,
                   plx_flow_slot slot) {
    ask(self, PLX_MESSAGE_TAKE, array.id, index, 1, to, slot);
}

void plx_flow_put(plx_fiber *self, plx_flow_array array, size_t index, const void *from,
                  size_t size, plx_flow_slot slot) {
    give(self, PLX_MESSAGE_PUT, array.id, index, 1, from, size, slot);
}

void plx_flow_reset(plx_fiber *self, plx_flow_array array, plx_flow_slot slot) {
    give(self, PLX_MESSAGE_RESET, array.id, 0, 0, NULL, 0, slot);
}

void plx_flow_delete(plx_fiber *self, plx_flow_array array) {
    give(self, PLX_MESSAGE_DELETE, array.id, 0, 0, NULL, 0, (plx_flow_slot){0});
}
