#include "workbench/workbench.h"

#include <signal.h>
#include <string.h>

#include "cli/arguments.h"
#include "workbench/server.h"
#include "workbench/session.h"

static const char *parse_port(char *text, void *to) {
    return parse_whole(text, to) || *(uint64_t *)to > UINT16_MAX ? "a port from 0 to 65535" : NULL;
}

static void add_flag(json_t *flags, const char *flag, const char *value) {
    if (!value || !*value) return;
    json_array_append_new(flags, json_string(flag));
    json_array_append_new(flags, json_text(value));
}

/* For the command that repeats the training. */
static json_t *flags_for(const plx_data_options *reading) {
    json_t *flags = json_array();
    add_flag(flags, "--labels", reading->labels);
    add_flag(flags, "--categorical", reading->categorical);
    add_flag(flags, "--encoding", reading->encoding);
    add_flag(flags, "--subpattern", reading->subpattern);
    add_flag(flags, "--separator", (char[]){reading->separator, 0});
    add_flag(flags, "--decimal", (char[]){reading->decimal, 0});
    if (reading->header)
        add_flag(flags, "--header", reading->header == PLX_HEADER_PRESENT ? "yes" : "no");
    return flags;
}

static plx_status open_operands(session *s, char **files, const plx_data_options *reading,
                                plx_error *err) {
    const char *first = files[0], *second = first ? files[1] : NULL;
    if (second && (!plx_is_model_file(first) || plx_is_model_file(second)))
        return refuse(err, "of two files, the first must be a model and the second data");
    if (first) TRY(open_file(s, first, first, reading, NULL, err));
    if (second) {
        json_t *request = json_pack("{sb}", "stay", true);
        plx_status status = open_file(s, second, second, reading, request, err);
        json_decref(request);
        TRY(status);
    }
    if (s->table) put(s->table->about, "flags", flags_for(reading));
    model_changed(s);
    return PLX_OK;
}

/* The threads that start from here leave these signals to this one. */
static plx_status serve(session *s, unsigned port, plx_error *err) {
    sigset_t endings;
    server web;
    pthread_t engine;
    int received;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT), sigaddset(&endings, SIGTERM), sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    signal(SIGPIPE, SIG_IGN);
    plx_status status = server_start(&web, &s->box, port, err);
    if (status == PLX_OK && pthread_create(&engine, NULL, session_run, s) != 0)
        status = refuse(err, "cannot start a thread");
    else if (status == PLX_OK) {
        note("open this address in a browser; Ctrl-C ends the workbench, so download your work "
             "first");
        printf("http://127.0.0.1:%u/#%s\n", web.port, web.token);
        fflush(stdout);
        sigwait(&endings, &received);
        mailbox_close(&s->box);
        pthread_join(engine, NULL);
    }
    mailbox_desert(&s->box);
    server_stop(&web);
    return status;
}

int workbench_main(int argc, char **argv) {
    plx_data_options reading = {.struct_size = sizeof reading};
    uint64_t port = 0;
    option_spec options[] = {
        HEADING("the server"),
        OPTION("port", "N", parse_port, &port, "on 127.0.0.1; the default is any that is free"),
        LETTERED('q', "quiet", NULL, parse_flag, &quiet, "print only the address"),
        DATA_OPTIONS(reading),
        {0}};
    verb_spec verb = {"[MODEL] [DATA]", 2,
                      "Prints the address of a page on which you build, train and watch a network.",
                      "plexa workbench penguins.csv", options};
    int result;
    char **operands = parse_arguments(&verb, argc, argv, &result);
    if (!operands) return result;

    session s;
    plx_error err;
    plx_status status = session_open(&s, &err);
    if (status == PLX_OK) status = open_operands(&s, operands, &reading, &err);
    if (status == PLX_OK) status = serve(&s, (unsigned)port, &err);
    session_close(&s);
    if (status != PLX_OK) complain("%s", err.message);
    return status == PLX_OK ? EXIT_DONE : EXIT_FAILED;
}
