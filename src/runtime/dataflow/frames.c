/* What a node does with messages to its frames and slots. */
#include <inttypes.h>
#include <string.h>

#include "runtime/dataflow/machine.h"

void plx_node_make_ready(plx_fiber *self, plx_node *node, plx_scan_frame *frame, uint32_t fiber) {
    if (node->next && 2 * node->next >= node->end) {
        node->end -= node->next;
        memmove(node->ready, node->ready + node->next, node->end * sizeof *node->ready);
        node->next = 0;
    }
    if (!plx_reserve(&node->ready, &node->capacity, node->end + 1)) {
        plx_flow_stop(self, PLX_ERR_MEMORY, "out of memory");
        return;
    }
    node->ready[node->end++] = (plx_ready_fiber){frame, fiber};
    frame->n_ready++;
    atomic_fetch_add(&self->flow->unfinished, 1);
    if (!node->is_running) atomic_store_explicit(&node->wants_worker, true, memory_order_relaxed);
}

static void invoke(plx_fiber *self, plx_node *node, const plx_message *message, const void *bytes) {
    if (message->first >= PLX_MAX_FLOW_FUNCTIONS || !self->flow->functions[message->first].fibers) {
        plx_flow_stop(self, PLX_ERR_ARGUMENT, "function %" PRIu64 " is not defined",
                      message->first);
        return;
    }
    const plx_flow_function *function = &self->flow->functions[message->first];
    if (message->size > function->frame_size) {
        plx_flow_stop(self, PLX_ERR_ARGUMENT,
                      "%" PRIu64 " bytes of arguments do not fit the frame of %.80s, of %zu",
                      message->size, function->name, function->frame_size);
        return;
    }
    size_t room = plx_round_up(function->frame_size, alignof(plx_slot_state));
    plx_scan_frame *frame =
        calloc(1, sizeof *frame + room + function->n_slots * sizeof *frame->slots);
    if (!frame || !plx_registry_add(&node->frames, frame, &frame->id)) {
        free(frame);
        plx_flow_stop(self, PLX_ERR_MEMORY, "out of memory");
        return;
    }
    frame->function = function, frame->id.node = message->to.node;
    frame->slots = (plx_slot_state *)(void *)(frame->bytes + room);
    if (message->size) memcpy(frame->bytes, bytes, message->size);
    plx_node_make_ready(self, node, frame, 0);
}

static void signal_slot(plx_fiber *self, plx_node *node, plx_flow_slot handle) {
    plx_scan_frame *frame = plx_registry_find(&node->frames, handle.frame);
    if (!frame) {
        plx_flow_stop(self, PLX_ERR_ARGUMENT, "a signal for a frame that has ended");
    } else if (handle.number >= frame->function->n_slots || !frame->slots[handle.number].count) {
        plx_flow_stop(self, PLX_ERR_ARGUMENT, "a signal for slot %u of %.80s, which expects none",
                      handle.number, frame->function->name);
    } else if (!--frame->slots[handle.number].count) {
        plx_slot_state *slot = &frame->slots[handle.number];
        slot->count = slot->reset;
        plx_node_make_ready(self, node, frame, slot->fiber);
    }
}

static bool store(plx_fiber *self, plx_node *node, const plx_message *message, const void *bytes) {
    plx_scan_frame *frame = plx_registry_find(&node->frames, message->to);
    if (!frame) {
        plx_flow_stop(self, PLX_ERR_ARGUMENT, "data for a frame that has ended");
        return false;
    }
    size_t room = frame->function->frame_size;
    if (message->first > room || message->size > room - message->first) {
        plx_flow_stop(self, PLX_ERR_ARGUMENT,
                      "%" PRIu64 " bytes at offset %" PRIu64 " run past the frame of %.80s, of %zu",
                      message->size, message->first, frame->function->name, room);
        return false;
    }
    char *place = frame->bytes + message->first;
    if (message->kind == PLX_MESSAGE_ADD) {
        uint64_t sum, amount;
        memcpy(&sum, place, sizeof sum), memcpy(&amount, bytes, sizeof amount);
        sum += amount;
        memcpy(place, &sum, sizeof sum);
    } else if (message->size) {
        memmove(place, bytes, message->size);
    }
    return true;
}

void plx_frames_handle(plx_fiber *self, plx_node *node, const plx_message *message,
                       const void *bytes) {
    if (message->kind == PLX_MESSAGE_INVOKE) {
        invoke(self, node, message, bytes);
    } else if (message->kind == PLX_MESSAGE_SIGNAL || store(self, node, message, bytes)) {
        if (message->slot.frame.generation && message->slot.frame.node == message->to.node)
            signal_slot(self, node, message->slot);
        else
            plx_flow_answer_signal(self, message->slot);
    }
}

static void report_waiting(plx_fiber *self, const plx_scan_frame *frame) {
    const plx_flow_function *function = frame->function;
    for (size_t i = 0; i < function->n_slots; i++)
        if (frame->slots[i].count)
            plx_flow_stop(self, PLX_ERR_GRAPH,
                          "deadlock: %.80s on node %u has not ended, and its slot %zu awaits %u "
                          "more signals",
                          function->name, frame->id.node, i, frame->slots[i].count);
    plx_flow_stop(self, PLX_ERR_GRAPH,
                  "deadlock: %.80s on node %u has nothing left to run, but never called "
                  "plx_flow_end",
                  function->name, frame->id.node);
}

void plx_frames_clear(plx_fiber *self, plx_node *node) {
    for (uint32_t i = 0; i < node->frames.count; i++) {
        plx_scan_frame *frame = node->frames.entries[i].object;
        if (!frame) continue;
        report_waiting(self, frame);
        free(frame);
        plx_registry_remove(&node->frames, i);
    }
    node->next = node->end = 0;
    atomic_store(&node->wants_worker, false);
}
