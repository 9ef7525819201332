/* How the server's threads reach the one thread that owns the model: one call at a time. */
#ifndef WORKBENCH_MAILBOX_H
#define WORKBENCH_MAILBOX_H

#include <pthread.h>

#include "workbench/call.h"

typedef struct mailbox {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    call *waiting;
    bool is_closed, is_deserted;
} mailbox;

void mailbox_open(mailbox *box);
void mailbox_free(mailbox *box);
/* Asks the engine to leave, which it confirms with mailbox_desert. */
void mailbox_close(mailbox *box);
void mailbox_desert(mailbox *box);
bool mailbox_is_closed(mailbox *box);

/* Returns once the call has been answered, or with false if it never will be. */
bool mailbox_send(mailbox *box, call *c);
/* The waiting call, which stays until mailbox_answer. NULL after `seconds`, or when closed. */
call *mailbox_peek(mailbox *box, double seconds);
void mailbox_answer(mailbox *box);

#endif
