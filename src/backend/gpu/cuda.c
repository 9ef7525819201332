/* The CUDA host, on the driver API. It shares the primary context with whatever else in the process
 * uses CUDA, and leaves the calling thread's current context as it was. The driver compiles the
 * PTX, and has a cache of its own. */
#include "backend/gpu/driver.h"

#ifndef PLX_HAS_CUDA
static plx_status refuse(void **self, plx_card card, plx_gpu_info *info, plx_error *err) {
    (void)self, (void)card, (void)info;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "this Plexa was built without the CUDA toolkit; the device opencl runs on "
                    "NVIDIA cards too");
}

const plx_driver plx_cuda_driver = {.open = refuse};
#else

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "core/memory.h"

/* cuda.h turns many of these names into versioned ones, which are then the symbols to find. */
// clang-format off
#define CALLS(F) \
    F(cuInit) F(cuGetErrorString) F(cuDriverGetVersion) F(cuDeviceGet) F(cuDeviceGetName) \
    F(cuDeviceGetAttribute) F(cuDeviceTotalMem) F(cuDevicePrimaryCtxRetain) \
    F(cuDeviceGetCount) F(cuCtxPushCurrent) F(cuCtxPopCurrent) F(cuStreamCreate) \
    F(cuStreamDestroy) F(cuStreamSynchronize) F(cuStreamWaitEvent) F(cuEventCreate) \
    F(cuEventDestroy) F(cuEventRecord) F(cuEventSynchronize) F(cuModuleLoadData) \
    F(cuModuleGetFunction) F(cuMemAlloc) F(cuMemFree) F(cuMemAllocHost) \
    F(cuMemFreeHost) F(cuMemsetD32Async) F(cuMemcpyHtoDAsync) F(cuMemcpyDtoDAsync) \
    F(cuMemcpyDtoHAsync) F(cuLaunchKernel) F(cuStreamBeginCapture) F(cuStreamEndCapture) \
    F(cuGraphInstantiateWithFlags) F(cuGraphLaunch) F(cuGraphDestroy) F(cuGraphExecDestroy)
// clang-format on

enum { RETURN_BYTES = 1 << 22 };

typedef struct staging {
    void *room;
    CUdeviceptr buffer;
    size_t size;
    CUevent arrived, landed;
} staging;

typedef struct cuda {
#define FIELD(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    CALLS(FIELD)
    CUdevice device;
    CUcontext context;
    CUstream work, copies;
    CUdeviceptr arena;
    staging buffers[PLX_STAGING_BUFFERS];
    void *returned; /* pinned, for what is read */
    CUgraphExec graphs[PLX_REPLAYS];
} cuda;

static plx_status check(const cuda *self, CUresult code, const char *call, plx_error *err) {
    const char *text = NULL;
    if (code == CUDA_SUCCESS) return PLX_OK;
    self->cuGetErrorString(code, &text);
    return plx_fail(err, code == CUDA_ERROR_OUT_OF_MEMORY ? PLX_ERR_MEMORY : PLX_ERR_DEVICE,
                    "CUDA failed in %s: %s", call, text ? text : "an unknown error");
}

#define CHECKED(call, ...) check(self, self->call(__VA_ARGS__), #call, err)
#define TRY(call, ...) PLX_TRY(check(self, self->call(__VA_ARGS__), #call, err))

static cuda *enter(cuda *self) {
    self->cuCtxPushCurrent(self->context);
    return self;
}

static void leave(cuda **self) { (*self)->cuCtxPopCurrent(&(CUcontext){0}); }

/* Declares `self`, whose context is current until the function returns. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration */
#define IN_CONTEXT(own) __attribute__((cleanup(leave))) cuda *self = enter(own)

#define QUOTED(name) #name
#define FIND(name)                                                                                 \
    if (!(*(void **)&self->name = dlsym(library, QUOTED(name))))                                   \
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "the NVIDIA driver is too old: it lacks " #name);

static plx_status find_device(cuda *self, plx_card card, size_t *place, plx_error *err) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "no NVIDIA driver is installed: %s", dlerror());
    CALLS(FIND)
    static _Atomic pid_t first_user;
    PLX_TRY(plx_driver_claim(&first_user, "CUDA", err));
    int version = 0, count = 0;
    self->cuDriverGetVersion(&version);
    if (CHECKED(cuInit, 0) != PLX_OK || CHECKED(cuDeviceGetCount, &count) != PLX_OK)
        return err ? (err->status = PLX_ERR_UNSUPPORTED) : PLX_ERR_UNSUPPORTED;
    PLX_TRY(plx_card_find(card, (size_t)count, "cuda", place, err));
    TRY(cuDeviceGet, &self->device, (int)*place);
    if (version / 10 >= CUDA_VERSION / 10) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "the NVIDIA driver is for CUDA %d.%d, and this build's kernels need %d.%d; "
                    "update it, or use the device opencl",
                    version / 1000, version % 1000 / 10, CUDA_VERSION / 1000,
                    CUDA_VERSION % 1000 / 10);
}

static plx_status describe(const cuda *self, plx_gpu_info *info, plx_error *err) {
    char name[128];
    size_t bytes;
    int major, minor, n_cores, local, is_integrated;
    TRY(cuDeviceGetName, name, sizeof name, self->device);
    TRY(cuDeviceTotalMem, &bytes, self->device);
    TRY(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, self->device);
    TRY(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, self->device);
    TRY(cuDeviceGetAttribute, &n_cores, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, self->device);
    TRY(cuDeviceGetAttribute, &local, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK,
        self->device);
    TRY(cuDeviceGetAttribute, &is_integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED, self->device);
    if (10 * major + minor < 75)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "%s has compute capability %d.%d, and the CUDA kernels need 7.5; use the "
                        "device opencl",
                        name, major, minor);
    *info = (plx_gpu_info){.words = bytes / 4,
                           .local_bytes = (size_t)local,
                           .n_cores = (size_t)n_cores,
                           .is_hardware = true,
                           .is_discrete = !is_integrated,
                           .runs_tf32 = major >= 8};
    snprintf(info->name, sizeof info->name, "cuda (%s)", name);
    return PLX_OK;
}

static plx_status make_streams(void *own, plx_error *err) {
    IN_CONTEXT(own);
    TRY(cuStreamCreate, &self->work, CU_STREAM_NON_BLOCKING);
    TRY(cuStreamCreate, &self->copies, CU_STREAM_NON_BLOCKING);
    for (staging *it = self->buffers; it < self->buffers + PLX_STAGING_BUFFERS; it++) {
        TRY(cuEventCreate, &it->arrived, CU_EVENT_DISABLE_TIMING);
        TRY(cuEventCreate, &it->landed, CU_EVENT_DISABLE_TIMING);
    }
    return PLX_OK;
}

/* Making a context takes about 0.3 s, so the process keeps it. */
static plx_status retain_context(cuda *self, size_t place, plx_error *err) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static CUcontext contexts[PLX_MAX_CARDS];
    pthread_mutex_lock(&lock);
    CUcontext context = contexts[place];
    plx_status status =
        context ? PLX_OK : CHECKED(cuDevicePrimaryCtxRetain, &context, self->device);
    if (status == PLX_OK) self->context = contexts[place] = context;
    pthread_mutex_unlock(&lock);
    return status;
}

static plx_status open_device(void **out, plx_card card, plx_gpu_info *info, plx_error *err) {
    cuda *self = *out = plx_calloc(1, sizeof *self);
    size_t place = 0;
    if (!self) return plx_fail_memory(err);
    PLX_TRY(find_device(self, card, &place, err));
    PLX_TRY(describe(self, info, err));
    PLX_TRY(retain_context(self, place, err));
    info->context = self->context;
    return make_streams(self, err);
}

static void drop_room(const cuda *self, staging *it) {
    if (it->room) self->cuMemFreeHost(it->room);
    if (it->buffer) self->cuMemFree(it->buffer);
    it->room = NULL, it->buffer = 0, it->size = 0;
}

static void drop_all(void *own) {
    IN_CONTEXT(own);
    if (self->copies) self->cuStreamSynchronize(self->copies), self->cuStreamDestroy(self->copies);
    if (self->work) self->cuStreamSynchronize(self->work), self->cuStreamDestroy(self->work);
    for (size_t i = 0; i < PLX_REPLAYS; i++)
        if (self->graphs[i]) self->cuGraphExecDestroy(self->graphs[i]);
    for (staging *it = self->buffers; it < self->buffers + PLX_STAGING_BUFFERS; it++) {
        drop_room(self, it);
        if (it->arrived) self->cuEventDestroy(it->arrived);
        if (it->landed) self->cuEventDestroy(it->landed);
    }
    if (self->returned) self->cuMemFreeHost(self->returned);
    if (self->arena) self->cuMemFree(self->arena);
}

static void close_device(void *own) {
    cuda *self = own;
    if (self->context) drop_all(self);
    free(self);
}

static plx_status load(void *own, const plx_gpu_module *source, void **module, plx_error *err) {
    IN_CONTEXT(own);
    return CHECKED(cuModuleLoadData, (CUmodule *)module, source->ptx);
}

static plx_status find(void *own, void *module, const char *name, void **kernel, plx_error *err) {
    IN_CONTEXT(own);
    return CHECKED(cuModuleGetFunction, (CUfunction *)kernel, module, name);
}

static plx_status resize(void *own, size_t size, size_t kept, plx_error *err) {
    IN_CONTEXT(own);
    CUdeviceptr old = self->arena, next;
    TRY(cuMemAlloc, &next, size);
    plx_status status = kept ? CHECKED(cuMemcpyDtoDAsync, next, old, kept, self->work) : PLX_OK;
    if (status == PLX_OK) status = CHECKED(cuStreamSynchronize, self->work);
    if (status == PLX_OK)
        self->arena = next;
    else
        old = next;
    if (old) self->cuMemFree(old);
    return status;
}

static plx_status clear(void *own, size_t place, size_t size, plx_error *err) {
    IN_CONTEXT(own);
    return CHECKED(cuMemsetD32Async, self->arena + place, 0, size / 4, self->work);
}

/* An event that was never recorded counts as complete. */
static plx_status stage(void *own, size_t index, size_t size, void **room, plx_error *err) {
    IN_CONTEXT(own);
    staging *it = &self->buffers[index];
    TRY(cuEventSynchronize, it->landed);
    if (size > it->size) {
        drop_room(self, it);
        TRY(cuMemAllocHost, &it->room, size);
        TRY(cuMemAlloc, &it->buffer, size);
        it->size = size;
    }
    *room = it->room;
    return PLX_OK;
}

static plx_status send(void *own, size_t index, size_t place, size_t size, plx_error *err) {
    IN_CONTEXT(own);
    staging *it = &self->buffers[index];
    TRY(cuMemcpyHtoDAsync, it->buffer, it->room, size, self->copies);
    TRY(cuEventRecord, it->arrived, self->copies);
    TRY(cuStreamWaitEvent, self->work, it->arrived, 0);
    TRY(cuMemcpyDtoDAsync, self->arena + place, it->buffer, size, self->work);
    return CHECKED(cuEventRecord, it->landed, self->work);
}

static plx_status read_back(void *own, size_t place, void *data, size_t size, plx_error *err) {
    IN_CONTEXT(own);
    if (!size) return CHECKED(cuStreamSynchronize, self->work);
    if (!self->returned) TRY(cuMemAllocHost, &self->returned, RETURN_BYTES);
    for (size_t done = 0; done < size; done += RETURN_BYTES) {
        size_t part = plx_min(size - done, RETURN_BYTES);
        TRY(cuMemcpyDtoHAsync, self->returned, self->arena + place + done, part, self->work);
        TRY(cuStreamSynchronize, self->work);
        memcpy((char *)data + done, self->returned, part);
    }
    return PLX_OK;
}

static plx_status launch_each(cuda *self, const plx_launch *launches, size_t count,
                              plx_error *err) {
    for (const plx_launch *it = launches; it < launches + count; it++) {
        void *arguments[] = {&self->arena, (void *)it->arguments};
        TRY(cuLaunchKernel, it->kernel, it->n_groups, 1, 1, PLX_GROUP, 1, 1, 0, self->work,
            arguments, NULL);
    }
    return PLX_OK;
}

/* A capture must be ended even if a launch in it has failed. A graph that is still running may be
 * destroyed: the driver frees it afterwards. */
static CUgraphExec record(cuda *self, const plx_launch *launches, size_t count) {
    CUgraph graph = NULL;
    CUgraphExec ready = NULL;
    if (self->cuStreamBeginCapture(self->work, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)) return NULL;
    plx_status status = launch_each(self, launches, count, NULL);
    if (self->cuStreamEndCapture(self->work, &graph) || status != PLX_OK ||
        self->cuGraphInstantiateWithFlags(&ready, graph, 0))
        ready = NULL;
    if (graph) self->cuGraphDestroy(graph);
    return ready;
}

/* A capture runs nothing, and can fail through what other code does in the shared context. The
 * launches are then made one by one, which also brings a real failure to light. */
static plx_status run(void *own, const plx_launch *launches, size_t count, int replay, bool is_new,
                      plx_error *err) {
    IN_CONTEXT(own);
    CUgraphExec *graph = replay == PLX_NO_REPLAY ? NULL : &self->graphs[replay];
    if (graph && is_new) {
        if (*graph) self->cuGraphExecDestroy(*graph);
        *graph = record(self, launches, count);
    }
    return graph && *graph ? CHECKED(cuGraphLaunch, *graph, self->work)
                           : launch_each(self, launches, count, err);
}

const plx_driver plx_cuda_driver = {.open = open_device,
                                    .close = close_device,
                                    .load = load,
                                    .find = find,
                                    .resize = resize,
                                    .clear = clear,
                                    .stage = stage,
                                    .send = send,
                                    .read = read_back,
                                    .run = run};
#endif
