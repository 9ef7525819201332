/* The HTTP server: it guards the door, serves the page, and passes calls on to the engine. */
#ifndef WORKBENCH_SERVER_H
#define WORKBENCH_SERVER_H

#include "workbench/mailbox.h"

enum { MAX_UPLOADED_MB = 256, MAX_CALL_MB = 32, TOKEN_BYTES = 16 };

/* The embedded files, then a zeroed row. */
typedef struct page_file {
    const char *route, *text;
} page_file;
extern const page_file page_files[];

typedef struct server {
    mailbox *box;
    struct mg_context *context;
    char token[2 * TOKEN_BYTES + 1];
    unsigned port;
    _Atomic bool has_stopped;
} server;

/* Listens on loopback. Port 0 takes any that is free. */
plx_status server_start(server *web, mailbox *box, unsigned port, plx_error *err);
void server_stop(server *web);

#endif
