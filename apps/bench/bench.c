/* plexa bench: the table of workloads, and their reports. */
#include "bench/bench.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/dynamics.h"
#include "bench/prototypes.h"
#include "bench/scan.h"
#include "bench/sequences.h"
#include "bench/workload.h"
#include "cli/arguments.h"

enum { ALL = 16384, MAX_SHAPE = 16384 };

/* bench/workloads.py has the same rows, for the peers. */
static const struct workload {
    const char *name, *unit;
    bool (*run)(bench_run *run);
    layered_job job;
} workloads[] = {
    {"online", "GCUPS", bench_learning, {{203, 120, 26}, 1000, 1, "sgd", 0.1}},
    {"online-wide", "GCUPS", bench_learning, {{784, 512, 10}, 1000, 1, "sgd", 0.1}},
    {"sgd-32", "GCUPS", bench_learning, {{128, 128, 128}, ALL, 32, "sgd", 0.1}},
    {"sgd-256", "GCUPS", bench_learning, {{128, 128, 128}, ALL, 256, "sgd", 0.1}},
    {"rprop", "GCUPS", bench_learning, {{128, 128, 128}, ALL, PLX_FULL_BATCH, "rprop", 0.002}},
    {"recall", "GCPS", bench_recall, {{128, 128, 128}, ALL, ALL, NULL, 0}},
    {"latency", "us", bench_recall, {{128, 128, 128}, 1024, 1, NULL, 0}},
    {"fashion", "s/epoch", .run = bench_fashion},
    {"csv", "MB/s", .run = bench_csv},
    {"nettalk", "GCUPS", bench_nettalk, {.rule = "\"Std_Backpropagation\", 0.2"}},
    {"nettalk-momentum", "GCUPS", bench_nettalk, {.rule = "\"BackpropMomentum\", 0.2, 0.5"}},
    {"som", "patterns/s", bench_images, {.count = 10000, .batch = 1, .rule = "som"}},
    {"som-batch", "patterns/s", bench_images, {.count = 10000, .rule = "som"}},
    {"art1", "patterns/s", bench_images, {.count = 5000, .rule = "art1", .rate = 0.035}},
    {"fuzzy-art", "patterns/s", bench_images, {.count = 5000, .rule = "fuzzy-art", .rate = 0.22}},
    {"rbf", "patterns/s", .run = bench_rbf},
    {"elman", "GCUPS", .run = bench_elman},
    {"tdnn", "GCUPS", .run = bench_tdnn},
    {"cascade", "s", .run = bench_cascade},
    {"hopfield", "GCPS", .run = bench_hopfield},
    {"memory", "cues/s", .run = bench_memory},
    {"graph", "GCPS", .run = bench_graph},
    {"anneal", "s", .run = bench_anneal},
    {"rbm", "GCUPS", bench_rbm, {{512, 512}, 4096, 64, NULL, 0.1}},
    {"scan", "ms", bench_scan, {.sizes = {121, 32, 0}, .count = 1}},
    {"experts", "frames/s", bench_scan, {.sizes = {121, 7, 9}, .count = 68}},
    {"members", "GCUPS", bench_adam, {{128, 128, 128, 16}, ALL, 256, "adam", 0.001}},
    {"ensemble", "s", bench_ensemble, {{20, 32, 1}, 5000, 32, "adam", 0.001}},
    {0},
};

/* These run only by name. */
static const struct workload solo_workloads[] = {
    {"ranks", "GCUPS", bench_ranks, {{128, 128, 128}, ALL, PLX_FULL_BATCH, "rprop", 0.002}},
    {"tabular", "s", bench_tabular, {.sizes = {12, 1}, .count = 50000}},
    {"deep-64", "GCUPS", bench_adam, {{128, 256, 256, 256, 16}, ALL, 64, "adam", 0.001}},
    {"deep-256", "GCUPS", bench_adam, {{128, 256, 256, 256, 16}, ALL, 256, "adam", 0.001}},
    {"deep-1024", "GCUPS", bench_adam, {{128, 256, 256, 256, 16}, ALL, 1024, "adam", 0.001}},
    {"recall-int8", "GCPS", bench_recall_int8, {{128, 128, 128}, ALL, ALL, NULL, 0}},
    {"shape", .run = bench_shape},
    {"wiring", "s", .run = bench_wiring},
    {"steps", "GCPS", .run = bench_steps},
    {"dataflow", "GCPS", .run = bench_dataflow},
    {0},
};

/* bench/gpu.py has these. */
static const struct workload gpu_workloads[] = {
    {"sgd-256", "GCUPS", bench_gpu_learning, {{128, 128, 128}, ALL, 256, "sgd", 0.1}},
    {"images-256", "GCUPS", bench_gpu_learning, {{784, 128, 10}, ALL, 256, "sgd", 0.1}},
    {"wide", "GCUPS", bench_gpu_learning, {{4096, 4096, 4096}, ALL, 4096, "sgd", 0.001}},
    {"members", "GCUPS", bench_adam, {{128, 128, 128, 16}, ALL, 256, "adam", 0.001}},
    {"tabular", "s", bench_tabular, {.sizes = {12, 1}, .count = 50000}},
    {"rbm", "GCUPS", bench_rbm, {{512, 512}, 4 * (size_t)ALL, 64, NULL, 0.1}},
    {"scan", "ms", bench_scan, {.sizes = {121, 32, 0}, .count = 1}},
    {"experts", "frames/s", bench_scan, {.sizes = {121, 7, 9}, .count = 68}},
    {0},
};

static const struct workload *find_workload(const struct workload *table, const char *name) {
    for (const struct workload *w = table; w->name; w++)
        if (strcmp(name, w->name) == 0) return w;
    return table == workloads ? find_workload(solo_workloads, name) : NULL;
}

/* See proc(5). getrusage would not do: its peak cannot be reset, and it outlives an exec. */
static void reset_peak_memory(void) {
    FILE *file = fopen("/proc/self/clear_refs", "w");
    if (!file) return;
    fputs("5", file);
    fclose(file);
}

static json_t *peak_megabytes(void) {
    FILE *file = fopen("/proc/self/status", "r");
    if (!file) return json_null();
    char line[256];
    double kibibytes = 0;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "VmHWM:", 6) == 0) kibibytes = strtod(line + 6, NULL);
    fclose(file);
    return kibibytes > 0 ? json_real(kibibytes * 1024 / 1e6) : json_null();
}

static void print_table(json_t *table) {
    const char *key;
    json_t *cell;
    json_object_foreach(json_array_get(table, 0), key, cell) printf("%15s", key);
    for (size_t i = 0; i < json_array_size(table); i++) {
        putchar('\n');
        json_object_foreach(json_array_get(table, i), key, cell) json_is_string(cell)
            ? printf("%15s", json_string_value(cell))
            : printf("%15.4g", json_number_value(cell));
    }
    if (table) putchar('\n');
}

static void print_report(const struct workload *w, json_t *report) {
    print_table(json_object_get(report, "table"));
    printf("%-16s %8.4g %-8s", w->name, json_real_value(json_object_get(report, "rate")), w->unit);
    static const char *const left_out[] = {"workload", "rate", "unit", "checksum", NULL};
    const char *key;
    json_t *value;
    json_object_foreach(report, key, value) {
        if (place_of_word(key, left_out) >= 0) continue;
        if (json_is_string(value)) printf(" %s=%s", key, json_string_value(value));
        if (json_is_number(value)) printf(" %s=%.4g", key, json_number_value(value));
    }
}

/* The total work over the longest path through the tasks, with as many cores as they can use. */
static bool add_parallelism(const struct workload *w, bench_run *run) {
    if (run->device || (w->run != bench_adam && w->run != bench_tabular && w->run != bench_rbm))
        return true;
    double overlap = 0;
    bench_run second = *run;
    second.threads = PLX_ALL_CORES;
    second.overlap = &overlap;
    second.report = json_object();
    plx_measure_overlap(&overlap);
    bool ok = w->run(&second);
    plx_measure_overlap(NULL);
    json_object_set(run->report, "parallelism", json_object_get(second.report, "parallelism"));
    json_decref(second.report);
    run->err = second.err;
    return ok;
}

static bool run_workload(const struct workload *w, bench_run run, bool as_json) {
    run.job = &w->job;
    run.report = json_pack("{ss sn ss}", "workload", w->name, "rate", "unit", w->unit);
    reset_peak_memory();
    bool ok = w->run(&run);
    json_object_set_new(run.report, "peak_memory_mb", peak_megabytes());
    ok = ok && add_parallelism(w, &run);
    if (ok) {
        if (as_json)
            json_dumpf(run.report, stdout, JSON_REAL_PRECISION(12));
        else
            print_report(w, run.report);
        putchar('\n');
        fflush(stdout);
    } else {
        complain("%s: %s", w->name, run.err.message);
    }
    json_decref(run.report);
    return ok;
}

static bool has_data(const struct workload *w, const bench_run *run) {
    if (w->run == bench_nettalk && !*run->nettalk_dir) {
        warn_user("%s is not run. Set SNNS_SUITE to a folder that has SNNS's examples/", w->name);
        return false;
    }
    if ((w->run != bench_fashion && w->run != bench_images) || access(run->fashion_dir, F_OK) == 0)
        return true;
    warn_user("%s is not run, as there is no %s. Install Debian's dataset-fashion-mnist, or "
              "name the folder with --data",
              w->name, run->fashion_dir);
    return false;
}

typedef struct shape_options {
    size_list sizes;
    uint64_t batch;
    bool learns;
} shape_options;

static int run_shape(struct workload w, const shape_options *shape, bench_run run, bool as_json) {
    if (shape->sizes.count < 2 || shape->sizes.count > MAX_BENCH_LAYERS) {
        complain("shape needs --sizes, with 2 to %d layers", MAX_BENCH_LAYERS);
        return EXIT_WRONG_CALL;
    }
    bool is_too_large = shape->batch > MAX_SHAPE;
    for (size_t l = 0; l < shape->sizes.count; l++)
        is_too_large |= (w.job.sizes[l] = shape->sizes.at[l]) > MAX_SHAPE;
    if (is_too_large) {
        complain("shape takes sizes and batches of up to %d", MAX_SHAPE);
        return EXIT_WRONG_CALL;
    }
    w.job.batch = shape->batch ? shape->batch : 1;
    w.job.rule = shape->learns ? "sgd" : NULL;
    w.unit = shape->learns ? "GCUPS" : w.job.batch > 1 ? "GCPS" : "us";
    return run_workload(&w, run, as_json) ? EXIT_DONE : EXIT_FAILED;
}

static bool has_operand(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (find_workload(workloads, argv[i]) || find_workload(gpu_workloads, argv[i])) return true;
    return argc > 1 && argv[1][0] != '-';
}

int bench_main(int argc, char **argv) {
    bench_run run = {
        .threads = 1, .members = 1, .fashion_dir = "/usr/share/datasets/fashion-mnist"};
    const char *suite = getenv("SNNS_SUITE");
    if (suite) snprintf(run.nettalk_dir, sizeof run.nettalk_dir, "%s/examples", suite);
    bool as_json = false;
    shape_options shape = {0};
    option_spec options[] = {
        HEADING("options"),
        OPTION("threads", "N", parse_threads, &run.threads, "number of threads (default: 1)"),
        OPTION("device", "NAME", parse_text, &run.device, "cpu, opencl or cuda (default: cpu)"),
        OPTION("json", NULL, parse_flag, &as_json, "write one JSON object per line"),
        OPTION("ladder", NULL, parse_flag, &run.shows_ladder,
               "with --json too: each way to run scan and experts"),
        OPTION("data", "FOLDER", parse_text, &run.fashion_dir,
               "the folder with Fashion-MNIST's four files"),
        OPTION("members", "K", parse_positive, &run.members,
               "for members: nets that train at once (default: 1)"),
        OPTION("precision", "float32|tf32", parse_text, &run.precision,
               "for members and tabular, on a GPU"),
        HEADING("for shape"),
        OPTION("sizes", "N,N,...", parse_sizes, &shape.sizes, "sizes of all layers, inputs first"),
        OPTION("batch", "N", parse_positive, &shape.batch, "rows per call or step (default: 1)"),
        OPTION("learn", NULL, parse_flag, &shape.learns, "time training by SGD, not inference"),
        {0}};
    char summary[512] = "Checks and times one workload, or all. They are:\n ";
    for (const struct workload *w = workloads; w->name; w++)
        snprintf(strchr(summary, 0), sizeof summary - strlen(summary), " %s", w->name);
    snprintf(strchr(summary, 0), sizeof summary - strlen(summary), "\nOnly by name:\n ");
    for (const struct workload *w = solo_workloads; w->name; w++)
        snprintf(strchr(summary, 0), sizeof summary - strlen(summary), " %s", w->name);
    snprintf(strchr(summary, 0), sizeof summary - strlen(summary), "\nOn a GPU:\n ");
    for (const struct workload *w = gpu_workloads; w->name; w++)
        snprintf(strchr(summary, 0), sizeof summary - strlen(summary), " %s", w->name);
    bool named = has_operand(argc, argv);
    verb_spec verb = {.operands = named ? "WORKLOAD" : " [WORKLOAD]",
                      .n_operands = named,
                      .summary = summary,
                      .example = "plexa bench recall --threads 2",
                      .options = options};
    int status;
    char **operands = parse_arguments(&verb, argc, argv, &status);
    if (!operands) return status;

    run.shows_ladder |= !as_json;
    if (run.device && strcmp(run.device, "cpu") == 0) run.device = NULL;
    const struct workload *table = run.device ? gpu_workloads : workloads;
    if (named) {
        const struct workload *w = find_workload(table, operands[0]);
        if (w && w->run == bench_shape) return run_shape(*w, &shape, run, as_json);
        if (w) return has_data(w, &run) && run_workload(w, run, as_json) ? EXIT_DONE : EXIT_FAILED;
        complain("there is no workload \"%s\"; plexa bench --help lists them", operands[0]);
        return EXIT_WRONG_CALL;
    }
    status = EXIT_DONE;
    for (const struct workload *w = table; w->name; w++)
        if (has_data(w, &run) && !run_workload(w, run, as_json)) status = EXIT_FAILED;
    return status;
}
