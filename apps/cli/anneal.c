/* plexa anneal */
#include <jansson.h>
#include <stdlib.h>

#include "cli/arguments.h"
#include "cli/cells.h"

static const char *const problems[] = {"max-cut", "qubo", "ising", NULL};

static const char *parse_problem(char *text, void *to) {
    int place = place_of_word(text, problems);
    if (place < 0) return "max-cut, qubo or ising";
    *(plx_problem *)to = (plx_problem)place;
    return NULL;
}

static const char *parse_temperature(char *text, void *to) {
    return read_number(text, to) && *(double *)to > 0 ? NULL : "a number above 0";
}

static bool print_json(const plx_edges *edges, plx_problem problem, const int8_t *solution,
                       const plx_anneal_result *result) {
    json_t *values = json_object();
    int failed = 0;
    for (size_t i = 0; i < edges->n_nodes; i++)
        failed |= json_object_set_new(values, edges->names[i], json_integer(solution[i]));
    json_t *report = json_pack(
        "{ss sf sf sI sI sf sf so}", "problem", problems[problem], "best", result->best, "mean",
        result->mean, "restarts", (json_int_t)result->restarts, "found_best",
        (json_int_t)result->n_best, "hot", result->hot, "cold", result->cold, "solution", values);
    bool is_whole = !failed && json_dumpf(report, stdout, JSON_REAL_PRECISION(15)) == 0;
    if (is_whole) putchar('\n');
    json_decref(report);
    return is_whole || ferror(stdout);
}

static int solve(const plx_edges *edges, const plx_anneal_options *options, bool as_json) {
    plx_error err = {PLX_ERR_MEMORY, "out of memory"};
    plx_anneal_result result = {.struct_size = sizeof result};
    int8_t *solution = malloc(edges->n_nodes + 1);
    double started = seconds_now();
    plx_status status = solution ? plx_anneal(edges, options, solution, &result, &err) : err.status;
    if (status == PLX_OK) {
        note("%s of %zu nodes and %zu edges, cooled from %.3g to %.3g in %s",
             problems[options->problem], edges->n_nodes, edges->n_edges, result.hot, result.cold,
             format_duration(seconds_now() - started).text);
        note("best %s: %.15g, found by %zu of %zu restarts; mean: %.6g",
             options->problem == PLX_MAX_CUT ? "cut" : "energy", result.best, result.n_best,
             result.restarts, result.mean);
        if (!as_json)
            puts("node,value");
        else if (!print_json(edges, options->problem, solution, &result))
            status = PLX_ERR_MEMORY;
        for (size_t i = 0; !as_json && i < edges->n_nodes; i++) {
            print_cell(stdout, edges->names[i]);
            printf(",%d\n", solution[i]);
        }
    }
    free(solution);
    return exit_status(status, &err);
}

static const char details[] =
    "problems, where an edge of weight w joins the values x and y:\n"
    "  max-cut   values of 0 and 1, with the greatest sum of w over edges whose ends differ\n"
    "  qubo      values of 0 and 1, with the smallest sum of w x y\n"
    "  ising     values of -1 and 1, with the smallest sum of w x y\n\n"
    "Each edge counts once, so list a pair once. An edge from a node to itself is the term w\n"
    "x, and nothing in max-cut. The columns may also be named from and to, or go by position;\n"
    "a missing weight is 1. Nodes are numbers or words; words without weights need the header\n"
    "source,target or --header. A first line with the counts of nodes and edges, as in the\n"
    "Gset collection, is checked and skipped.\n\n"
    "A restart begins at random, makes Metropolis sweeps as the temperature falls\n"
    "geometrically, and descends until no flip helps. The default --hot is the largest field\n"
    "that random values typically give a node. At the default --cold, a sweep breaks the\n"
    "weakest term once in a hundred times. The seed alone decides the result.";

int anneal_main(int argc, char **argv) {
    plx_anneal_options options = {.struct_size = sizeof options};
    plx_data_options reading = {.struct_size = sizeof reading, .listener = console};
    uint64_t restarts = 0;
    bool as_json = false;
    option_spec specs[] = {
        HEADING("options"),
        OPTION("problem", "NAME", parse_problem, &options.problem,
               "max-cut, qubo or ising (default: max-cut)"),
        OPTION("restarts", "N", parse_positive, &restarts,
               "number of independent runs (default: 64)"),
        OPTION("sweeps", "N", parse_positive, &options.sweeps,
               "sweeps over all nodes in each run (default: 1000)"),
        OPTION("hot", "T", parse_temperature, &options.hot,
               "initial temperature (default: from the weights)"),
        OPTION("cold", "T", parse_temperature, &options.cold,
               "final temperature (default: from the weights)"),
        OPTION("seed", "N", parse_whole, &options.seed, "random seed (default: 0)"),
        OPTION("threads", "N", parse_threads, &options.threads,
               "number of threads (default: one per core)"),
        OPTION("json", NULL, parse_flag, &as_json, "the solution and its figures as JSON"),
        LETTERED('q', "quiet", NULL, parse_flag, &quiet, "no notes; warnings stay"),
        HEADING("reading the edges"),
        OPTION("header", "yes|no", parse_header, &reading.header,
               "whether the first row has names"),
        OPTION("separator", "CHARACTER", parse_separator, &reading.separator, "the cell separator"),
        OPTION("decimal", ".|,", parse_decimal, &reading.decimal, "the decimal mark"),
        OPTION("encoding", "NAME", parse_text, &reading.encoding, "text encoding (default: UTF-8)"),
        {0}};
    verb_spec verb = {
        .operands = "EDGES",
        .n_operands = 1,
        .summary = "Finds a large cut, or a low QUBO or Ising energy, by simulated annealing.\n"
                   "EDGES has the columns source, target and perhaps weight. It writes each\n"
                   "node's value as CSV.",
        .example = "plexa anneal petersen.csv --restarts 256",
        .options = specs,
        .details = details};
    int status;
    char **operands = parse_arguments(&verb, argc, argv, &status);
    if (!operands) return status;
    options.restarts = restarts;
    plx_edges *edges;
    plx_error err;
    status = exit_status(plx_edges_open(&edges, operands[0], &reading, &err), &err);
    if (status == EXIT_DONE) status = solve(edges, &options, as_json);
    plx_edges_destroy(edges);
    return status;
}
