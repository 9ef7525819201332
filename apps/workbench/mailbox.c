#include "workbench/mailbox.h"

#include <time.h>

void mailbox_open(mailbox *box) {
    pthread_condattr_t attributes;
    *box = (mailbox){0};
    pthread_mutex_init(&box->lock, NULL);
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&box->changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

void mailbox_free(mailbox *box) {
    pthread_cond_destroy(&box->changed);
    pthread_mutex_destroy(&box->lock);
}

static void announce(mailbox *box, bool *flag) {
    pthread_mutex_lock(&box->lock);
    *flag = true;
    pthread_cond_broadcast(&box->changed);
    pthread_mutex_unlock(&box->lock);
}

void mailbox_close(mailbox *box) { announce(box, &box->is_closed); }
void mailbox_desert(mailbox *box) { announce(box, &box->is_deserted); }

bool mailbox_is_closed(mailbox *box) {
    pthread_mutex_lock(&box->lock);
    bool is_closed = box->is_closed;
    pthread_mutex_unlock(&box->lock);
    return is_closed;
}

bool mailbox_send(mailbox *box, call *c) {
    pthread_mutex_lock(&box->lock);
    while (box->waiting && !box->is_deserted) pthread_cond_wait(&box->changed, &box->lock);
    box->waiting = c;
    pthread_cond_broadcast(&box->changed);
    while (!c->is_answered && !box->is_deserted) pthread_cond_wait(&box->changed, &box->lock);
    if (box->waiting == c) box->waiting = NULL;
    pthread_mutex_unlock(&box->lock);
    return c->is_answered;
}

call *mailbox_peek(mailbox *box, double seconds) {
    struct timespec until = {0};
    if (seconds > 0) {
        clock_gettime(CLOCK_MONOTONIC, &until);
        long long nanoseconds = until.tv_nsec + (long long)(seconds * 1e9);
        until.tv_sec += nanoseconds / 1000000000, until.tv_nsec = nanoseconds % 1000000000;
    }
    pthread_mutex_lock(&box->lock);
    while (seconds > 0 && !box->waiting && !box->is_closed)
        if (pthread_cond_timedwait(&box->changed, &box->lock, &until) != 0) break;
    call *c = box->is_closed ? NULL : box->waiting;
    pthread_mutex_unlock(&box->lock);
    return c;
}

void mailbox_answer(mailbox *box) {
    pthread_mutex_lock(&box->lock);
    box->waiting->is_answered = true;
    box->waiting = NULL;
    pthread_cond_broadcast(&box->changed);
    pthread_mutex_unlock(&box->lock);
}
