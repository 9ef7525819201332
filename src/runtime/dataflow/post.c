/* Delivering messages. No thread holds two locks: answers wait in its own mail meanwhile. */
#include <string.h>

#include "runtime/dataflow/machine.h"

static void append(plx_fiber *self, plx_mail *mail, const plx_message *message, const void *bytes) {
    if (!plx_reserve(&mail->bytes, &mail->capacity, mail->size + plx_mailed_size(message))) {
        plx_flow_stop(self, PLX_ERR_MEMORY, "out of memory");
        return;
    }
    memcpy(mail->bytes + mail->size, message, sizeof *message);
    if (bytes) memcpy(mail->bytes + mail->size + sizeof *message, bytes, message->size);
    mail->size += plx_mailed_size(message);
}

void plx_flow_answer(plx_fiber *self, const plx_message *message, const void *bytes) {
    append(self, &self->outgoing, message, bytes);
}

void plx_flow_answer_signal(plx_fiber *self, plx_flow_slot slot) {
    if (slot.frame.generation)
        plx_flow_answer(
            self, &(plx_message){.kind = PLX_MESSAGE_SIGNAL, .to = slot.frame, .slot = slot}, NULL);
}

static void deliver(plx_fiber *self, const plx_message *message, const void *bytes) {
    plx_flow *flow = self->flow;
    if (message->to.node >= flow->n_nodes)
        plx_flow_stop(self, PLX_ERR_ARGUMENT, "there is no node %u; the machine has %zu",
                      message->to.node, flow->n_nodes);
    if (atomic_load_explicit(&flow->failed, memory_order_relaxed)) return;
    size_t rank = flow->cluster ? message->to.node % flow->cluster->all.size : 0;
    bool is_remote = flow->cluster && rank != flow->cluster->all.rank;
    plx_node *node = &flow->nodes[is_remote ? rank : message->to.node];
    plx_node_lock(node);
    if (is_remote)
        append(self, &flow->outboxes[rank], message, bytes);
    else
        (message->kind <= PLX_MESSAGE_ADD ? plx_frames_handle : plx_arrays_handle)(self, node,
                                                                                   message, bytes);
    pthread_mutex_unlock(&node->lock);
}

void plx_flow_post(plx_fiber *self, const plx_message *message, const void *bytes) {
    deliver(self, message, bytes);
    while (self->outgoing.size) {
        plx_mail mail = self->outgoing;
        self->outgoing = self->in_hand, self->outgoing.size = 0, self->in_hand = mail;
        for (size_t at = 0; at < mail.size; at += plx_mailed_size(message)) {
            message = (const plx_message *)(void *)(mail.bytes + at);
            deliver(self, message, message + 1);
        }
    }
}
