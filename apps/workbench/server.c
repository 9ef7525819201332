#include "workbench/server.h"

#include <civetweb.h>
#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static int respond(struct mg_connection *connection, int status, const char *type, const char *text,
                   const call *with_payload) {
    size_t length = strlen(text), more = with_payload ? with_payload->payload_size + 1 : 0;
    mg_printf(connection,
              "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n"
              "Connection: close\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
              "Referrer-Policy: no-referrer\r\nContent-Security-Policy: default-src 'self'; "
              "base-uri 'none'; form-action 'self'; frame-ancestors 'none'\r\n\r\n",
              status, mg_get_response_code_text(connection, status), type, length + more);
    mg_write(connection, text, length);
    if (more) mg_write(connection, "\n", 1);
    if (more > 1) mg_write(connection, with_payload->payload, more - 1);
    return status;
}

static int reject(struct mg_connection *connection, int status, const char *reason) {
    return respond(connection, status, "text/plain; charset=utf-8", reason, NULL);
}

/* Any port, since a tunnel may change it. Another site's name cannot be made to pass. */
static bool is_local(const char *host) {
    size_t length = host ? strcspn(host, ":") : 0;
    if (length != 9 || (strncmp(host, "127.0.0.1", 9) != 0 && strncmp(host, "localhost", 9) != 0))
        return false;
    return !host[9] || !host[10 + strspn(host + 10, "0123456789")];
}

/* It takes as long wherever the first difference is. */
static bool has_token(const server *web, const char *header) {
    unsigned difference = 0;
    if (!header || strncmp(header, "Bearer ", 7) != 0 || strlen(header + 7) != strlen(web->token))
        return false;
    for (size_t i = 0; web->token[i]; i++) difference |= (unsigned)(header[7 + i] ^ web->token[i]);
    return !difference;
}

static int serve_file(struct mg_connection *connection, const char *route) {
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"},
                                           {".csv", "text/csv; charset=utf-8"}};
    if (strcmp(route, "/") == 0) route = "/index.html";
    for (const page_file *file = page_files; file->route; file++)
        for (size_t i = 0; !strcmp(file->route, route) && i < sizeof types / sizeof *types; i++)
            if (strcmp(strrchr(route, '.'), types[i][0]) == 0)
                return respond(connection, 200, types[i][1], file->text, NULL);
    return reject(connection, 404, "there is no such page");
}

static char *read_body(struct mg_connection *connection, size_t size) {
    char *body = malloc(size + 1);
    for (size_t done = 0; body && done < size;) {
        int got = mg_read(connection, body + done, size - done);
        if (got <= 0) return free(body), NULL;
        done += (size_t)got;
    }
    return body;
}

/* The body is a JSON object on one line. For an upload, the file follows. */
static int pass_on(const server *web, struct mg_connection *connection, const char *body,
                   size_t size) {
    const char *end = memchr(body, '\n', size);
    size_t length = end ? (size_t)(end - body) : size;
    if (length > (size_t)MAX_CALL_MB << 20)
        return reject(connection, 413, "the call is larger than 32 MB");
    call c = {.request = json_loadb(body, length, 0, NULL),
              .reply = json_object(),
              .upload = body + length + (end != NULL),
              .upload_size = size - length - (end != NULL)};
    char *text = NULL;
    int status;
    if (!text_in(c.request, "op"))
        status = reject(connection, 400, "a call is a JSON object with an \"op\"");
    else if (!mailbox_send(web->box, &c))
        status = reject(connection, 503, "the workbench is closing");
    else if (c.err.status != PLX_OK)
        status = reject(connection, 422, c.err.message);
    else if (!(text = json_dumps(c.reply, JSON_COMPACT)))
        status = reject(connection, 500, "out of memory");
    else
        status = respond(connection, 200, "application/octet-stream", text, &c);
    free(text);
    free(c.payload);
    json_decref(c.request);
    json_decref(c.reply);
    return status;
}

static int handle(struct mg_connection *connection) {
    const struct mg_request_info *request = mg_get_request_info(connection);
    const server *web = request->user_data;
    const char *host = mg_get_header(connection, "Host"),
               *origin = mg_get_header(connection, "Origin"),
               *route = request->local_uri ? request->local_uri : "";
    if (!is_local(host)) return reject(connection, 403, "the host must be 127.0.0.1 or localhost");
    if (origin && (strncmp(origin, "http://", 7) != 0 || strcmp(origin + 7, host) != 0))
        return reject(connection, 403, "the request comes from another origin");
    bool is_call = strcmp(route, "/call") == 0;
    if (strcmp(request->request_method, is_call ? "POST" : "GET") != 0)
        return reject(connection, 405, "this route does not take that method");
    if (!is_call) return serve_file(connection, route);
    if (!has_token(web, mg_get_header(connection, "Authorization")))
        return reject(connection, 401,
                      "the token is missing or wrong; open the whole address that plexa "
                      "workbench printed");
    if (request->content_length < 0) return reject(connection, 411, "a call needs a length");
    if (request->content_length > (long long)MAX_UPLOADED_MB << 20)
        return reject(connection, 413,
                      "the file is larger than 256 MB; name it on the command line instead");
    char *body = read_body(connection, (size_t)request->content_length);
    int status = body ? pass_on(web, connection, body, (size_t)request->content_length)
                      : reject(connection, 400, "the request broke off");
    free(body);
    return status;
}

plx_status server_start(server *web, mailbox *box, unsigned port, plx_error *err) {
    unsigned char secret[TOKEN_BYTES];
    char address[32];
    *web = (server){.box = box};
    if (getentropy(secret, sizeof secret) != 0)
        return refuse(err, "cannot draw a token: %s", strerror(errno));
    for (size_t i = 0; i < sizeof secret; i++) snprintf(web->token + 2 * i, 3, "%02x", secret[i]);
    snprintf(address, sizeof address, "127.0.0.1:%u", port);
    /* A browser opens spare connections, and each holds a thread while it is silent. */
    const char *options[] = {"listening_ports",    address, "num_threads", "16", "tcp_nodelay", "1",
                             "request_timeout_ms", "10000", NULL};
    struct mg_callbacks callbacks = {.begin_request = handle};
    struct mg_server_port bound;
    mg_init_library(0);
    web->context = mg_start(&callbacks, web, options);
    if (!web->context || mg_get_server_ports(web->context, 1, &bound) != 1)
        return refuse(err, "cannot listen on %s; try another --port", address);
    web->port = (unsigned)bound.port;
    return PLX_OK;
}

static void *stop(void *context) {
    server *web = context;
    mg_stop(web->context);
    web->has_stopped = true;
    return NULL;
}

/* CivetWeb's listener sleeps for two seconds at a time, unless a connection wakes it. */
static void knock(unsigned port) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int door = socket(AF_INET, SOCK_STREAM, 0);
    if (door < 0) return;
    (void)connect(door, (struct sockaddr *)&address, sizeof address);
    close(door);
}

void server_stop(server *web) {
    pthread_t stopper;
    if (web->context && pthread_create(&stopper, NULL, stop, web) == 0) {
        while (usleep(10000), !web->has_stopped) knock(web->port);
        pthread_join(stopper, NULL);
    } else if (web->context) {
        stop(web);
    }
    if (web->box) mg_exit_library();
}
