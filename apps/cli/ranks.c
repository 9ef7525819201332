#include "cli/ranks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/failure.h"

static plx_cluster *world; /* it keeps MPI going until rank 0 has had its last word */
static int own_errors = STDERR_FILENO;

/* The arguments that all ranks must share, as they were before parsing cut and sorted them. */
static struct argument {
    const char *word;
    uint32_t hash;
} * arguments;
static size_t n_arguments;

static bool is_option(const char *word, const char *name) {
    size_t length = strlen(name);
    return strncmp(word, name, length) == 0 && (!word[length] || word[length] == '=');
}

static bool keep_arguments(int argc, char **argv) {
    if (!(arguments = calloc((size_t)argc + 1, sizeof *arguments))) return false;
    for (int i = 1; i < argc; i++) {
        if (is_option(argv[i], "--device") || is_option(argv[i], "--threads")) {
            i += !strchr(argv[i], '=');
            continue;
        }
        uint32_t hash = 0x811c9dc5u; /* FNV-1a */
        for (const char *c = argv[i]; *c; c++) hash = (hash ^ (unsigned char)*c) * 0x01000193u;
        arguments[n_arguments++] = (struct argument){argv[i], hash};
    }
    return true;
}

static void hush(void) {
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere < 0) return;
    own_errors = dup(STDERR_FILENO);
    dup2(nowhere, STDOUT_FILENO), dup2(nowhere, STDERR_FILENO);
    close(nowhere);
}

plx_status join_ranks(int argc, char **argv, plx_error *err) {
    if (world || !plx_cluster_is_launched()) return PLX_OK;
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], "--no-mpi") == 0) return PLX_OK;
    if (!keep_arguments(argc, argv)) return fail(err, PLX_ERR_MEMORY, "out of memory");
    /* A huge page would bring in other ranks' parts of a split net along with this one's. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    plx_status status = plx_cluster_create(&world, NULL, err);
    if (plx_cluster_rank(world)) hush();
    return status;
}

bool on_any_rank(bool is_so) { return plx_cluster_any(world, is_so); }

bool ranks_have_same_options(const char *data) {
    uint32_t hash = 0;
    for (size_t i = 0; i < n_arguments; i++)
        if (arguments[i].word != data) hash = (hash ^ arguments[i].hash) * 0x01000193u;
    bool differs = false;
    for (uint32_t bit = 1; bit; bit <<= 1) {
        bool is_set_somewhere = on_any_rank(hash & bit);
        differs |= on_any_rank(!(hash & bit)) && is_set_somewhere;
    }
    return !differs;
}

void leave_ranks(void) {
    on_any_rank(false); /* a barrier */
    plx_cluster_destroy(world);
    world = NULL;
    free(arguments);
}

plx_status form_grid(plx_cluster **cluster, const size_t grid[3], plx_error *err) {
    plx_cluster_options options = {sizeof options, NULL, grid[0], grid[1], grid[2]};
    *cluster = NULL;
    if (world) return plx_cluster_create(cluster, &options, err);
    if (grid[0] <= 1 && grid[1] <= 1 && grid[2] <= 1) return PLX_OK;
    *err = (plx_error){PLX_ERR_ARGUMENT,
                       "--grid needs as many ranks as it has places; start plexa with mpirun"};
    return err->status;
}

void fail_alone(const plx_cluster *cluster, const plx_error *err) {
    dup2(own_errors, STDERR_FILENO);
    complain("rank %zu: %s", plx_cluster_rank(cluster), err->message);
    _exit(EXIT_FAILED);
}
