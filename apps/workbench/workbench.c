#include "workbench/workbench.h"

#include <signal.h>
#include <string.h>

#include "cli/arguments.h"
#include "workbench/server.h"
#include "workbench/session.h"

static const char *parse_port(char *text, void *to) {
    return parse_whole(text, to) || *(uint64_t *)to > UINT16_MAX ? "a port from 0 to 65535" : NULL;
}

/* As reading_of takes it. */
static json_t *describe_reading(const plx_data_options *given) {
    static const char *const headers[] = {NULL, "yes", "no"}, *const orders[] = {NULL, "dmy", "mdy",
                                                                                 "ymd"};
    const char separator[] = {given->separator, 0}, decimal[] = {given->decimal, 0};
    const char *const options[][2] = {{"labels", given->labels},
                                      {"categorical", given->categorical},
                                      {"missing", given->missing},
                                      {"encoding", given->encoding},
                                      {"subpattern", given->subpattern},
                                      {"separator", separator},
                                      {"decimal", decimal},
                                      {"header", headers[given->header]},
                                      {"date-order", orders[given->date_order]}};
    json_t *reading = json_object();
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        if (options[i][1] && *options[i][1]) put(reading, options[i][0], json_text(options[i][1]));
    return reading;
}

static plx_status open_operands(session *s, char **files, const plx_data_options *reading,
                                const char *target, plx_error *err) {
    const char *first = files[0], *second = first ? files[1] : NULL;
    if (second && (!plx_is_model_file(first) || plx_is_model_file(second)))
        return refuse(err, "of two files, the first must be a model and the second data");
    if (target && (!first || plx_is_model_file(first)))
        return refuse(err, "--target is for DATA alone; a model has its own target");
    json_t *request = json_pack("{so sb so}", "reading", describe_reading(reading), "stay",
                                second != NULL, "target", json_text(target));
    plx_status status = first ? open_file(s, first, first, request, err) : PLX_OK;
    if (status == PLX_OK && second) status = open_file(s, second, second, request, err);
    json_decref(request);
    model_changed(s);
    return status;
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
    const char *target = NULL;
    option_spec options[] = {
        HEADING("the model"),
        OPTION("target", "COLUMNS", parse_text, &target, "what to predict; or pick it on the page"),
        HEADING("the server"),
        OPTION("port", "N", parse_port, &port, "port on 127.0.0.1 (default: any free one)"),
        LETTERED('q', "quiet", NULL, parse_flag, &quiet, "print only the address"),
        DATA_OPTIONS(reading),
        {0}};
    verb_spec verb = {
        .operands = "[MODEL] [DATA]",
        .n_operands = 2,
        .summary =
            "Prints the address of a page that leads from a table to predictions, and on which\n"
            "you build, train and watch a network.",
        .example = "plexa workbench penguins.csv --target species",
        .options = options};
    int result;
    char **operands = parse_arguments(&verb, argc, argv, &result);
    if (!operands) return result;

    session s;
    plx_error err;
    plx_status status = session_open(&s, &err);
    if (status == PLX_OK) status = open_operands(&s, operands, &reading, target, &err);
    if (status == PLX_OK) status = serve(&s, (unsigned)port, &err);
    session_close(&s);
    if (status != PLX_OK) complain("%s", err.message);
    return status == PLX_OK ? EXIT_DONE : EXIT_FAILED;
}
