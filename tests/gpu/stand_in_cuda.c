/* A libcuda.so.1 for machines without a card. It has the prototypes of NVIDIA's cuda.h, aborts on a
 * call that the driver API's reference forbids, and runs the kernels' OpenCL form. So it tests the
 * CUDA host, though not the PTX.
 *
 * STAND_IN_FAILS=NAME:N makes a call fail from its nth use on. STAND_IN_LOG names a file that gets
 * a line for each launch and each wait, and with STAND_IN_IDLES no kernel runs. Its two cards share
 * one context. */
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/gpu/driver.h"

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "%s needs %s\n", __func__, #condition), abort()))

enum { N_CARDS = 2 };

/* Device memory is host memory, which is mirrored into one OpenCL arena while kernels run. */
typedef struct allocation {
    struct allocation *next;
    size_t size;
    bool is_host;
    _Alignas(16) char bytes[];
} allocation;

struct CUfunc_st {
    struct CUfunc_st *next;
    void *kernel;
    uint32_t argument_bytes;
    char name[64];
};
struct CUmod_st {
    const plx_gpu_module *source;
    void *program;
    CUmodule next;
    CUfunction functions;
};
struct CUgraph_st {
    CUdeviceptr arena;
    plx_launch *launches;
    size_t count;
};
struct CUgraphExec_st {
    struct CUgraph_st graph;
};
struct CUstream_st {
    CUgraph capture;
    struct CUgraph_st waiting;
};
struct CUevent_st {
    CUstream stream;
};

static struct CUctx_st {
    void *opencl;
    size_t mirror_size;
    int users, n_objects, n_streams;
    CUmodule modules;
    allocation *allocations;
} primary;
static _Thread_local int depth;
static const plx_driver *const host = &plx_opencl_driver;

static bool fails(const char *call) {
    static long n_uses;
    const char *plan = getenv("STAND_IN_FAILS");
    size_t length = plan ? strcspn(plan, ":") : 0;
    if (!plan) n_uses = 0;
    return plan && !strncmp(call, plan, length) && ++n_uses >= strtol(plan + length + 1, NULL, 10);
}

#define ENTER(failure)                                                                             \
    REQUIRE(depth > 0 && primary.users > 0);                                                       \
    if (fails(__func__)) return failure

__attribute__((format(printf, 1, 2))) static void note(const char *format, ...) {
    FILE *log = getenv("STAND_IN_LOG") ? fopen(getenv("STAND_IN_LOG"), "a") : NULL;
    va_list arguments;
    if (!log) return;
    va_start(arguments, format);
    vfprintf(log, format, arguments);
    va_end(arguments);
    fclose(log);
}

static void *make(size_t size) { return primary.n_objects++, calloc(1, size); }
static CUresult drop(void *object) { return primary.n_objects--, free(object), CUDA_SUCCESS; }

static allocation *holder(CUdeviceptr start, size_t size, bool is_host) {
    allocation *it = primary.allocations;
    while (it &&
           !(start >= (CUdeviceptr)it->bytes && start + size <= (CUdeviceptr)it->bytes + it->size))
        it = it->next;
    REQUIRE(it && it->is_host == is_host);
    return it;
}

static char *device_bytes(CUdeviceptr start, size_t size) {
    allocation *it = holder(start, size, false);
    return it->bytes + (start - (CUdeviceptr)it->bytes);
}

static void run_mirrored(const struct CUgraph_st *work) {
    allocation *arena = holder(work->arena, 1, false);
    void *room;
    if (arena->size > primary.mirror_size)
        REQUIRE(!host->resize(primary.opencl, primary.mirror_size = arena->size, 0, NULL));
    REQUIRE(!host->stage(primary.opencl, 0, arena->size, &room, NULL));
    memcpy(room, arena->bytes, arena->size);
    REQUIRE(!host->send(primary.opencl, 0, 0, arena->size, NULL));
    REQUIRE(!host->run(primary.opencl, work->launches, work->count, PLX_NO_REPLAY, false, NULL));
    REQUIRE(!host->read(primary.opencl, 0, arena->bytes, arena->size, NULL));
}

static void catch_up(CUstream stream) {
    struct CUgraph_st *work = &stream->waiting;
    REQUIRE(!stream->capture);
    if (!work->count) return;
    for (plx_launch *it = work->launches; it < work->launches + work->count; it++) {
        CUfunction function = it->kernel;
        note("launch %s %u\n", function->name, it->n_groups);
        it->kernel = function->kernel;
    }
    if (!getenv("STAND_IN_IDLES")) run_mirrored(work);
    free(work->launches);
    *work = (struct CUgraph_st){0};
}

static void append(CUgraph to, CUdeviceptr arena, const plx_launch *launches, size_t count) {
    REQUIRE(holder(arena, 1, false)->bytes == device_bytes(arena, 1));
    REQUIRE(!to->count || to->arena == arena);
    plx_launch *grown = reallocarray(to->launches, to->count + count, sizeof *launches);
    REQUIRE(grown);
    memcpy(grown + to->count, launches, count * sizeof *launches);
    *to = (struct CUgraph_st){arena, grown, to->count + count};
}

CUresult cuInit(unsigned flags) {
    REQUIRE(flags == 0);
    return fails(__func__) ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult code, const char **text) {
    *text = code == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "a planned failure";
    return CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int *version) {
    return *version = fails(__func__) ? 11020 : CUDA_VERSION, CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int *count) { return *count = N_CARDS, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    return REQUIRE(ordinal < N_CARDS), *device = ordinal, CUDA_SUCCESS;
}
CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    return snprintf(name, (size_t)size, "stand-in %d", device), CUDA_SUCCESS;
}
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    return REQUIRE(device < N_CARDS), *bytes = (size_t)1 << 35, CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute what, CUdevice device) {
    REQUIRE(device < N_CARDS);
    *value = what == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK ? 49152
             : what == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT      ? 132
             : what == CU_DEVICE_ATTRIBUTE_INTEGRATED                ? 0
                                                                     : 8;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    plx_gpu_info info;
    REQUIRE(device < N_CARDS);
    if (!primary.opencl) REQUIRE(!host->open(&primary.opencl, (plx_card){0}, &info, NULL));
    note("context %d\n", device);
    return primary.users++, *context = &primary, CUDA_SUCCESS;
}
CUresult cuCtxPushCurrent(CUcontext context) {
    return REQUIRE(context == &primary && !depth++), CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext *context) {
    REQUIRE(primary.n_streams || !primary.n_objects);
    return REQUIRE(depth-- == 1), *context = &primary, CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    ENTER(CUDA_ERROR_OUT_OF_MEMORY);
    primary.n_streams++;
    return REQUIRE(flags == CU_STREAM_NON_BLOCKING), *stream = make(sizeof **stream), CUDA_SUCCESS;
}
CUresult cuStreamDestroy(CUstream stream) {
    return catch_up(stream), primary.n_streams--, drop(stream);
}
CUresult cuStreamSynchronize(CUstream stream) {
    catch_up(stream);
    note("wait\n");
    ENTER(CUDA_ERROR_LAUNCH_FAILED);
    return CUDA_SUCCESS;
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    REQUIRE(depth && !flags && event->stream && event->stream != stream);
    return CUDA_SUCCESS;
}
CUresult cuEventCreate(CUevent *event, unsigned flags) {
    ENTER(CUDA_ERROR_OUT_OF_MEMORY);
    return REQUIRE(flags == CU_EVENT_DISABLE_TIMING), *event = make(sizeof **event), CUDA_SUCCESS;
}
CUresult cuEventDestroy(CUevent event) { return drop(event); }
CUresult cuEventRecord(CUevent event, CUstream stream) {
    return REQUIRE(depth && !stream->capture), event->stream = stream, CUDA_SUCCESS;
}
CUresult cuEventSynchronize(CUevent event) { return REQUIRE(depth && event), CUDA_SUCCESS; }

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    ENTER(CUDA_ERROR_INVALID_PTX);
    const plx_gpu_module *source = plx_gpu_modules;
    while (source->name && strcmp(source->ptx, image) != 0) source++;
    REQUIRE(source->name);
    REQUIRE(*module = malloc(sizeof **module));
    **module = (struct CUmod_st){.source = source, .next = primary.modules};
    primary.modules = *module;
    note("module %s\n", source->name);
    REQUIRE(!host->load(primary.opencl, source, &(*module)->program, NULL));
    return CUDA_SUCCESS;
}

/* The PTX must have the entry under its plain name, and tells the size of its second argument. */
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    ENTER(CUDA_ERROR_NOT_FOUND);
    char declared[128];
    int length = snprintf(declared, sizeof declared, " %s_param_1[", name);
    const char *at = strstr(module->source->ptx, declared);
    REQUIRE(at);
    CUfunction known = module->functions;
    snprintf(declared, sizeof declared, "%s.%s", module->source->name, name);
    while (known && strcmp(known->name, declared) != 0) known = known->next;
    if ((*function = known)) return CUDA_SUCCESS;
    REQUIRE(*function = malloc(sizeof **function));
    **function = (struct CUfunc_st){.next = module->functions,
                                    .argument_bytes = strtoul(at + length, NULL, 10)};
    snprintf((*function)->name, sizeof known->name, "%.63s", declared);
    module->functions = *function;
    REQUIRE(!host->find(primary.opencl, module->program, name, &(*function)->kernel, NULL));
    return CUDA_SUCCESS;
}

/* New memory is not zeroed. */
static char *allocate(size_t size, bool is_host) {
    allocation *it = make(sizeof *it + size);
    REQUIRE(size && it);
    *it = (allocation){primary.allocations, size, is_host};
    primary.allocations = it;
    return memset(it->bytes, 0xff, size);
}
static CUresult release(CUdeviceptr start, bool is_host) {
    allocation *it = holder(start, 1, is_host), **link = &primary.allocations;
    REQUIRE(depth && start == (CUdeviceptr)it->bytes);
    while (*link != it) link = &(*link)->next;
    *link = it->next;
    return drop(it);
}
CUresult cuMemAlloc(CUdeviceptr *start, size_t size) {
    ENTER(CUDA_ERROR_OUT_OF_MEMORY);
    return *start = (CUdeviceptr)allocate(size, false), CUDA_SUCCESS;
}
CUresult cuMemAllocHost(void **start, size_t size) {
    ENTER(CUDA_ERROR_OUT_OF_MEMORY);
    return *start = allocate(size, true), CUDA_SUCCESS;
}
CUresult cuMemFree(CUdeviceptr start) { return release(start, false); }
CUresult cuMemFreeHost(void *start) { return release((CUdeviceptr)start, true); }

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
    REQUIRE(depth && !value && to % 4 == 0);
    return catch_up(stream), memset(device_bytes(to, 4 * count), 0, 4 * count), CUDA_SUCCESS;
}
/* Only page-locked memory is copied beside other work. */
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    REQUIRE(depth && holder((CUdeviceptr)from, size, true));
    return catch_up(stream), memcpy(device_bytes(to, size), from, size), CUDA_SUCCESS;
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    REQUIRE(depth);
    catch_up(stream);
    return memcpy(device_bytes(to, size), device_bytes(from, size), size), CUDA_SUCCESS;
}
CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER(CUDA_ERROR_LAUNCH_FAILED);
    REQUIRE(holder((CUdeviceptr)to, size, true));
    return catch_up(stream), memcpy(to, device_bytes(from, size), size), CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra) {
    ENTER(CUDA_ERROR_LAUNCH_FAILED);
    REQUIRE(grid_x && grid_y * grid_z * block_y * block_z == 1 && block_x == PLX_GROUP);
    REQUIRE(!shared && !extra);
    plx_launch launch = {function, grid_x, function->argument_bytes, {0}};
    memcpy(launch.arguments, arguments[1], launch.size);
    append(stream->capture ? stream->capture : &stream->waiting, *(CUdeviceptr *)arguments[0],
           &launch, 1);
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    ENTER(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(!stream->capture && mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    return stream->capture = make(sizeof *stream->capture), CUDA_SUCCESS;
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    REQUIRE(depth && stream->capture);
    *graph = stream->capture;
    stream->capture = NULL;
    if (!fails(__func__)) return CUDA_SUCCESS;
    cuGraphDestroy(*graph);
    *graph = NULL;
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec *ready, CUgraph graph, unsigned long long flags) {
    ENTER(CUDA_ERROR_OUT_OF_MEMORY);
    REQUIRE(!flags);
    *ready = make(sizeof **ready);
    return append(&(*ready)->graph, graph->arena, graph->launches, graph->count), CUDA_SUCCESS;
}
CUresult cuGraphLaunch(CUgraphExec ready, CUstream stream) {
    ENTER(CUDA_ERROR_LAUNCH_FAILED);
    note("replay %zu\n", ready->graph.count);
    append(&stream->waiting, ready->graph.arena, ready->graph.launches, ready->graph.count);
    return CUDA_SUCCESS;
}
CUresult cuGraphDestroy(CUgraph graph) { return free(graph->launches), drop(graph); }
CUresult cuGraphExecDestroy(CUgraphExec ready) { return free(ready->graph.launches), drop(ready); }
