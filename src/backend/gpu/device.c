#include "backend/gpu/device.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "backend/devices.h"
#include "backend/gpu/driver.h"
#include "core/c_locale.h"
#include "core/memory.h"
#include "runtime/cluster.h"

enum { WORD = 4, LEAST_ARENA = 1 << 16, WRITE_BYTES = 1 << 23, MAX_GATHERED = 4096 };
enum { MAX_MODULES = 2 * PLX_MAX_CARDS * 16, MAX_KERNELS = 64, FEWEST_TO_REPLAY = 4 };

struct plx_gpu_kernel {
    size_t module;
    const char *name;
    void *handle;
};

typedef struct launch_run {
    plx_launch *at;
    size_t count, capacity;
    uint64_t last_used;
    bool is_recorded;
} launch_run;

struct plx_gpu {
    const plx_driver *driver;
    void *own;
    pid_t process;
    plx_gpu_info info;
    plx_allocator allocator;
    size_t words, staging;
    plx_gpu_kernel kernels[MAX_KERNELS];
    size_t n_kernels;
    launch_run gathered, earlier[PLX_REPLAYS];
    uint64_t n_runs;
    plx_error failure;
};

static plx_status fail_forked(plx_status status, const char *name, plx_error *err) {
    return plx_fail(err, status,
                    "%s was started before this process was forked, and cannot be used in it; use "
                    "the cpu, or spawn the process (in Python, the start method \"spawn\")",
                    name);
}

plx_status plx_driver_claim(_Atomic pid_t *first_user, const char *name, plx_error *err) {
    pid_t before = 0, self = getpid();
    if (atomic_compare_exchange_strong(first_user, &before, self) || before == self) return PLX_OK;
    return fail_forked(PLX_ERR_UNSUPPORTED, name, err);
}

plx_status plx_card_find(plx_card card, size_t count, const char *driver, size_t *place,
                         plx_error *err) {
    count = plx_min(count, PLX_MAX_CARDS);
    if (!count || (card.is_named && card.number >= count))
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "there is no %s:%zu; %s has %zu card%s here, counted from 0", driver,
                        card.number, driver, count, count == 1 ? "" : "s");
    *place = card.number % count;
    return PLX_OK;
}

static bool is_usable(plx_gpu *gpu) {
    if (!gpu->failure.status && gpu->process != getpid())
        (void)fail_forked(PLX_ERR_DEVICE, gpu->info.name, &gpu->failure);
    return !gpu->failure.status;
}

/* The driver's call, unless one has failed. It is true on success. */
#define CALL(gpu, what, ...)                                                                       \
    (is_usable(gpu) && (gpu)->driver->what((gpu)->own, __VA_ARGS__, &(gpu)->failure) == PLX_OK)

static plx_status cap_memory(plx_gpu_info *info, plx_error *err) {
    const char *text = getenv("PLEXA_GPU_MEMORY");
    if (!text || !*text) return PLX_OK;
    char *end;
    plx_c_locale scope = plx_c_locale_enter();
    double words = strtod(text, &end) * 1e6 / WORD;
    plx_c_locale_leave(scope);
    if (*end || !(words > 0))
        return plx_fail(err, PLX_ERR_ARGUMENT, "PLEXA_GPU_MEMORY must be a number of megabytes");
    if (words < (double)info->words) info->words = (size_t)words;
    return PLX_OK;
}

plx_status plx_gpu_open(plx_gpu **out, const char *device, plx_allocator_kind allocator,
                        plx_error *err) {
    const plx_device *row;
    *out = NULL;
    PLX_TRY(plx_device_find(device, &row, err));
    assert(row->driver);
    plx_gpu *gpu = plx_calloc(1, sizeof *gpu);
    if (!gpu) return plx_fail_memory(err);
    gpu->driver = row->driver;
    gpu->process = getpid();
    plx_card card = {row->names_card ? row->card : plx_rank_on_host(), row->names_card};
    plx_status status = gpu->driver->open(&gpu->own, card, &gpu->info, err);
    if (status == PLX_OK) status = cap_memory(&gpu->info, err);
    gpu->allocator = (plx_allocator){.kind = allocator, .capacity = gpu->info.words};
    size_t none; /* so that the offset 0 can stand for none */
    if (status == PLX_OK && plx_allocate(&gpu->allocator, 1, &none) != PLX_OK)
        status = plx_fail_memory(err);
    if (status == PLX_OK)
        *out = gpu;
    else
        plx_gpu_close(gpu);
    return status;
}

static void close_driver(plx_gpu *gpu) {
    if (gpu->words) gpu->driver->read(gpu->own, 0, NULL, 0, NULL);
    for (size_t i = 0; gpu->driver->forget && i < gpu->n_kernels; i++)
        gpu->driver->forget(gpu->own, gpu->kernels[i].handle);
    if (gpu->own) gpu->driver->close(gpu->own);
}

void plx_gpu_close(plx_gpu *gpu) {
    if (!gpu) return;
    if (gpu->process == getpid()) close_driver(gpu);
    for (size_t i = 0; i < PLX_REPLAYS; i++) free(gpu->earlier[i].at);
    free(gpu->gathered.at);
    plx_allocator_free(&gpu->allocator);
    free(gpu);
}

const plx_gpu_info *plx_gpu_describe(const plx_gpu *gpu) { return &gpu->info; }
size_t plx_gpu_gross(const plx_gpu *gpu) { return gpu->allocator.gross; }

plx_status plx_gpu_status(const plx_gpu *gpu, plx_error *err) {
    if (gpu->failure.status && err) *err = gpu->failure;
    return gpu->failure.status;
}

void plx_gpu_submit(plx_gpu *gpu) {
    launch_run *now = &gpu->gathered, *same = NULL, *oldest = gpu->earlier;
    if (!now->count) return;
    for (launch_run *run = gpu->earlier; run < gpu->earlier + PLX_REPLAYS; run++) {
        if (run->count == now->count && !memcmp(run->at, now->at, now->count * sizeof *now->at))
            same = run;
        if (run->last_used < oldest->last_used) oldest = run;
    }
    (void)CALL(gpu, run, now->at, now->count, same ? (int)(same - gpu->earlier) : PLX_NO_REPLAY,
               same && !same->is_recorded);
    if (same) {
        same->is_recorded = true, same->last_used = ++gpu->n_runs;
    } else if (now->count >= FEWEST_TO_REPLAY) {
        launch_run scratch = *oldest;
        *oldest = (launch_run){now->at, now->count, now->capacity, ++gpu->n_runs, false};
        *now = scratch;
    }
    now->count = 0;
}

void plx_gpu_launch(plx_gpu *gpu, plx_gpu_kernel *kernel, size_t n_groups, const void *arguments,
                    size_t bytes) {
    launch_run *run = &gpu->gathered;
    assert(bytes <= PLX_MAX_ARGUMENT_BYTES);
    if (gpu->failure.status || !n_groups) return;
    if (n_groups > INT32_MAX) {
        plx_error_set(&gpu->failure, PLX_ERR_LIMIT, "the job is too large for one GPU launch");
    } else if (!plx_reserve(&run->at, &run->capacity, run->count + 1)) {
        plx_error_set(&gpu->failure, PLX_ERR_MEMORY, "out of memory");
    } else {
        run->at[run->count] =
            (plx_launch){kernel->handle, (uint32_t)n_groups, (uint32_t)bytes, {0}};
        memcpy(run->at[run->count++].arguments, arguments, bytes);
    }
    if (run->count == MAX_GATHERED) plx_gpu_submit(gpu);
}

/* A recorded run holds the arena's address. */
static plx_status grow(plx_gpu *gpu, size_t kept, plx_error *err) {
    size_t needed = gpu->allocator.gross;
    size_t ample = plx_min(plx_max(needed + needed / 4, LEAST_ARENA), gpu->info.words);
    kept = plx_min(kept, gpu->words) * WORD;
    plx_status status = gpu->driver->resize(gpu->own, ample * WORD, kept, err);
    if (status == PLX_ERR_MEMORY)
        status = gpu->driver->resize(gpu->own, (ample = needed) * WORD, kept, err);
    if (status == PLX_OK) gpu->words = ample;
    for (size_t i = 0; i < PLX_REPLAYS; i++) gpu->earlier[i].is_recorded = false;
    return status;
}

plx_offset plx_gpu_try_alloc(plx_gpu *gpu, size_t words) {
    size_t place, before = gpu->allocator.gross;
    plx_error failure;
    plx_gpu_submit(gpu);
    if (!is_usable(gpu) || plx_allocate(&gpu->allocator, words, &place) != PLX_OK) return 0;
    if (gpu->allocator.gross > gpu->words && grow(gpu, before, &failure) != PLX_OK) {
        if (failure.status != PLX_ERR_MEMORY) gpu->failure = failure;
        plx_release(&gpu->allocator, place);
        return 0;
    }
    size_t size = plx_round_up(plx_max(words, 1), PLX_GRAIN) * WORD;
    return CALL(gpu, clear, place * WORD, size) ? place : 0;
}

plx_offset plx_gpu_alloc(plx_gpu *gpu, size_t words) {
    plx_offset offset = plx_gpu_try_alloc(gpu, words);
    double megabytes = WORD / 1e6;
    if (!offset && !gpu->failure.status)
        plx_error_set(&gpu->failure, PLX_ERR_MEMORY,
                      "%s is out of memory: %.4g MB more are needed beside a gross size of %.4g "
                      "MB, and the limit is %.4g MB",
                      gpu->info.name, (double)words * megabytes,
                      (double)gpu->allocator.gross * megabytes,
                      (double)gpu->info.words * megabytes);
    return offset;
}

plx_offset plx_gpu_put(plx_gpu *gpu, const void *data, size_t bytes) {
    plx_offset offset = plx_gpu_alloc(gpu, plx_ceil_div(bytes, WORD));
    plx_gpu_write(gpu, offset, data, bytes);
    return offset;
}

void plx_gpu_release(plx_gpu *gpu, plx_offset offset) {
    if (offset) plx_release(&gpu->allocator, offset);
}

void *plx_gpu_stage(plx_gpu *gpu, size_t bytes) {
    void *room;
    plx_gpu_submit(gpu);
    gpu->staging = (gpu->staging + 1) % PLX_STAGING_BUFFERS;
    return CALL(gpu, stage, gpu->staging, bytes, &room) ? room : NULL;
}

void plx_gpu_send(plx_gpu *gpu, plx_offset to, size_t bytes) {
    if (bytes) (void)CALL(gpu, send, gpu->staging, to * WORD, bytes);
}

void plx_gpu_write(plx_gpu *gpu, plx_offset to, const void *data, size_t bytes) {
    for (size_t done = 0; done < bytes; done += WRITE_BYTES) {
        size_t size = plx_min(bytes - done, WRITE_BYTES);
        void *room = plx_gpu_stage(gpu, size);
        if (!room) return;
        memcpy(room, (const char *)data + done, size);
        plx_gpu_send(gpu, to + done / WORD, size);
    }
}

plx_status plx_gpu_read(plx_gpu *gpu, plx_offset from, void *data, size_t bytes, plx_error *err) {
    plx_gpu_submit(gpu);
    (void)CALL(gpu, read, from * WORD, data, bytes);
    return plx_gpu_status(gpu, err);
}

plx_status plx_gpu_finish(plx_gpu *gpu, plx_error *err) {
    return plx_gpu_read(gpu, 0, NULL, 0, err);
}

/* A process keeps its modules, as it keeps their contexts. */
static void *load_module(plx_gpu *gpu, size_t index) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct loaded {
        const void *context;
        size_t index;
        void *module;
    } loaded[MAX_MODULES];
    if (!is_usable(gpu)) return NULL;
    pthread_mutex_lock(&lock);
    struct loaded *it = loaded;
    while (it->module && (it->context != gpu->info.context || it->index != index)) it++;
    assert(it < loaded + MAX_MODULES - 1);
    void *module = it->module;
    if (!module && CALL(gpu, load, &plx_gpu_modules[index], &module))
        *it = (struct loaded){gpu->info.context, index, module};
    pthread_mutex_unlock(&lock);
    return module;
}

plx_gpu_kernel *plx_gpu_find(plx_gpu *gpu, const char *module, const char *name) {
    size_t m = 0;
    while (plx_gpu_modules[m].name && strcmp(plx_gpu_modules[m].name, module) != 0) m++;
    plx_gpu_kernel *kernel = gpu->kernels;
    for (; kernel < gpu->kernels + gpu->n_kernels; kernel++)
        if (kernel->module == m && strcmp(kernel->name, name) == 0) return kernel;
    assert(plx_gpu_modules[m].name && gpu->n_kernels < MAX_KERNELS);
    *kernel = (plx_gpu_kernel){m, name, NULL};
    void *loaded = load_module(gpu, m);
    if (!CALL(gpu, find, loaded, name, &kernel->handle)) return NULL;
    gpu->n_kernels++;
    return kernel;
}
