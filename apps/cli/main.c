/* The plexa command: it finds the verb. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "bench/bench.h"
#include "cli/guard.h"
#include "cli/ranks.h"
#include "cli/report.h"
#include "workbench/workbench.h"

static const struct verb {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *help;
} verbs[] = {
    {"train", train_main, "learn a model from data"},
    {"predict", predict_main, "write a prediction for each row of data, as CSV"},
    {"eval", eval_main, "score a model on data with known targets"},
    {"explain", explain_main, "rank a model's columns, or explain each prediction"},
    {"sample", sample_main, "draw rows from an rbm, or fill in missing values"},
    {"scan", scan_main, "score every patch of an image, and find the peaks"},
    {"info", info_main, "describe a model or a data file"},
    {"plot", plot_main, "draw a model, as PNG or SVG"},
    {"compress", compress_main, "quantise a model to int8, or fit it into a flash budget"},
    {"convert", convert_main, "write a model or data in another format"},
    {"batch", batch_main, "run a program in the language of SNNS's batchman"},
    {"analyze", analyze_main, "score the outputs in an SNNS result file"},
    {"shell", shell_main, "wire a net by hand, step it and watch it"},
    {"workbench", workbench_main, "build, train and watch a network in the browser"},
    {"anneal", anneal_main, "solve a max-cut, QUBO or Ising problem"},
    {"list", list_main, "show the optimizers, losses, functions, models or devices"},
    {"selftest", selftest_main, "check a device against the reference interpreter"},
    {"bench", bench_main, "time standard workloads on this machine"},
    {0},
};

/* Through a link of one of these names, the command stands in for that SNNS tool. The links are
 * listed in cmake/links.cmake. */
static const struct verb tools[] = {
    {.name = "batchman", .run = batchman_main},
    {.name = "analyze", .run = analyze_main},
    {.name = "snns2c", .run = snns2c_main},
    {0},
};

static void print_help(FILE *stream) {
    fputs("usage: plexa VERB [ARGUMENTS]\n\nTrains and runs neural networks.\n\n", stream);
    for (const struct verb *verb = verbs; verb->name; verb++)
        fprintf(stream, "  %-10s%s\n", verb->name, verb->help);
    fputs("\nplexa VERB --help tells more, and plexa --version gives the version.\n"
          "The examples run on the files in examples/, in Plexa's source.\n\n"
          "environment:\n"
          "  PLEXA_ISA             caps the CPU's instruction set: avx512, avx2, neon or portable\n"
          "  PLEXA_OPENCL_DEVICE   a part of the name of the OpenCL devices to use\n"
          "  CUDA_VISIBLE_DEVICES  NVIDIA's own: the cards that cuda counts\n"
          "  PLEXA_GPU_MEMORY      max megabytes to use on a card\n"
          "  PLEXA_CACHE           for compiled OpenCL kernels (default: ~/.cache/plexa); empty "
          "for none\n"
          "  PLEXA_MPI_MODULE      the file of the MPI module\n\n"
          "example:\n"
          "  plexa train penguins.csv --target species -o penguins.plx\n"
          "  plexa predict penguins.plx penguins-held-out.csv\n",
          stream);
}

static int run_verb(int argc, char **argv) {
    const char *names[sizeof verbs / sizeof *verbs];
    size_t count = 0;
    for (const struct verb *verb = verbs; verb->name; verb++) {
        if (strcmp(argv[0], verb->name) == 0) return verb->run(argc, argv);
        names[count++] = verb->name;
    }
    const char *nearest = plx_nearest_name(argv[0], names, count);
    if (nearest)
        complain("there is no verb \"%s\"; did you mean %s?", argv[0], nearest);
    else
        complain("there is no verb \"%s\"; plexa --help lists them", argv[0]);
    return EXIT_WRONG_CALL;
}

static int dispatch(int argc, char **argv) {
    for (const struct verb *tool = tools; argc && tool->name; tool++)
        if (strcmp(basename(argv[0]), tool->name) == 0) return tool->run(argc, argv);
    if (argc < 2) {
        print_help(stderr);
        return EXIT_WRONG_CALL;
    }
    if (strcmp(argv[1], "help") == 0 && argc > 2)
        return run_verb(2, (char *[]){argv[2], "--help", NULL});
    if (strcmp(argv[1], "--version") == 0)
        printf("plexa %s\n", plx_version());
    else if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
        print_help(stdout);
    else
        return run_verb(argc - 1, argv + 1);
    return EXIT_DONE;
}

static int flush_results(int status) {
    bool is_flushed = fflush(stdout) == 0;
    if (is_flushed && !ferror(stdout)) return status;
    /* The cause of an earlier failure is lost. */
    complain("cannot write the results: %s",
             is_flushed ? "standard output refused them" : strerror(errno));
    return EXIT_FAILED;
}

int main(int argc, char **argv) {
    signal(SIGPIPE, SIG_DFL); /* the wheel's launcher is Python, which hands it on ignored */
    signal(SIGXFSZ, SIG_IGN); /* past `ulimit -f`, a write then fails as on a full disk */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    int status = flush_results(dispatch(argc, argv));
    forget_guarded_files();
    leave_ranks();
    return status;
}
