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

int anneal_main(int argc, char **argv) {
    plx_anneal_options options = {.struct_size = sizeof options};
    plx_data_options reading = {.struct_size = sizeof reading, .listener = console};
    uint64_t restarts = 0;
    bool as_json = false;
    option_spec specs[] = {
        HEADING("options"),
        OPTION("problem", "NAME", parse_problem, &options.problem,
               "max-cut (default), qubo or ising"),
        OPTION("restarts", "N", parse_positive, &restarts, "the default is 64"),
        OPTION("sweeps", "N", parse_positive, &options.sweeps,
               "in each restart; the default is 1000"),
        OPTION("hot", "T", parse_temperature, &options.hot, "the first temperature"),
        OPTION("cold", "T", parse_temperature, &options.cold,
               "the last; both suit the weights by default"),
        OPTION("seed", "N", parse_whole, &options.seed, "the default is 0"),
        OPTION("threads", "N", parse_threads, &options.threads, "the default is one a core"),
        OPTION("json", NULL, parse_flag, &as_json, "the solution and its figures as JSON"),
        LETTERED('q', "quiet", NULL, parse_flag, &quiet, "no notes; warnings stay"),
        HEADING("reading the edges"),
        OPTION("header", "yes|no", parse_header, &reading.header,
               "whether the first row has names"),
        OPTION("separator", "CHARACTER", parse_separator, &reading.separator, "between cells"),
        OPTION("decimal", ".|,", parse_decimal, &reading.decimal, "the decimal mark"),
        OPTION("encoding", "NAME", parse_text, &reading.encoding, "of text that is not UTF-8"),
        {0}};
    verb_spec verb = {"EDGES", 1,
                      "Finds a large cut, or a low QUBO or Ising energy, by simulated annealing.\n"
                      "EDGES has the columns source, target and perhaps weight. It writes each\n"
                      "node's value as CSV.",
                      "plexa anneal petersen.csv --restarts 256", specs};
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
