/* The OpenCL 1.2 host. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "backend/gpu/cache.h"
#include "backend/gpu/driver.h"
#include "core/memory.h"
#include "core/names.h"

// clang-format off
#define CALLS(F) \
    F(clGetPlatformIDs) F(clGetDeviceIDs) F(clGetDeviceInfo) F(clCreateContext) \
    F(clCreateCommandQueue) F(clReleaseCommandQueue) F(clCreateBuffer) \
    F(clReleaseMemObject) F(clCreateProgramWithSource) F(clCreateProgramWithBinary) \
    F(clBuildProgram) F(clGetProgramInfo) F(clGetProgramBuildInfo) F(clReleaseProgram) \
    F(clCreateKernel) F(clReleaseKernel) F(clSetKernelArg) F(clEnqueueNDRangeKernel) \
    F(clEnqueueWriteBuffer) F(clEnqueueReadBuffer) F(clEnqueueCopyBuffer) F(clEnqueueFillBuffer) \
    F(clWaitForEvents) F(clReleaseEvent) F(clFlush) F(clFinish) F(clGetKernelWorkGroupInfo)
// clang-format on

enum { MAX_DEVICES = 32, TEXT = 128, MIN_LOCAL_BYTES = 32 << 10, TF32_LOCAL_BYTES = 48 << 10 };
static const char build_options[] = "-cl-std=CL1.2 -cl-denorms-are-zero -w";

typedef struct staging {
    void *room;
    cl_mem buffer;
    size_t size;
    cl_event landed;
} staging;

typedef struct opencl {
#define FIELD(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    CALLS(FIELD)
    cl_device_id device;
    cl_context context;
    cl_command_queue work, copies;
    cl_mem arena;
    staging buffers[PLX_STAGING_BUFFERS];
    uint64_t cache_key;
} opencl;

static plx_status check(cl_int code, const char *call, plx_error *err) {
    if (code == CL_SUCCESS) return PLX_OK;
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY ||
        code == CL_OUT_OF_RESOURCES)
        return plx_fail(err, PLX_ERR_MEMORY,
                        "the OpenCL device is out of memory: %s gave the error %d", call, code);
    return plx_fail(err, PLX_ERR_DEVICE, "OpenCL failed: %s gave the error %d", call, code);
}

#define CHECKED(call, ...) check(self->call(__VA_ARGS__), #call, err)
/* For the calls that give an object, and their error through a last argument. */
#define MADE(object, call, ...) ((object) = self->call(__VA_ARGS__, &code), check(code, #call, err))

/* A program that has OpenCL already, as under Oclgrind, keeps its own. Drivers start threads, so
 * the library is never closed. */
static plx_status open_library(opencl *self, plx_error *err) {
    void *library = RTLD_DEFAULT;
    if (!dlsym(library, "clGetPlatformIDs") && !(library = dlopen("libOpenCL.so.1", RTLD_NOW)))
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "OpenCL is not installed: %s", dlerror());
#define FIND(name)                                                                                 \
    if (!(*(void **)&self->name = dlsym(library, #name)))                                          \
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "the OpenCL library is older than 1.2");
    CALLS(FIND)
    return PLX_OK;
}

static const char *text_of(const opencl *self, cl_device_id device, cl_device_info what,
                           char *text) {
    if (self->clGetDeviceInfo(device, what, TEXT, text, NULL) != CL_SUCCESS) *text = '\0';
    return text;
}

#define ASK(device, what, answer)                                                                  \
    self->clGetDeviceInfo(device, what, sizeof(answer), &(answer), NULL)

static const char *flaw_of(const opencl *self, cl_device_id device) {
    char version[TEXT];
    size_t group = 0;
    cl_ulong local = 0;
    cl_bool has_compiler = false;
    ASK(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, group);
    ASK(device, CL_DEVICE_LOCAL_MEM_SIZE, local);
    ASK(device, CL_DEVICE_COMPILER_AVAILABLE, has_compiler);
    if (strcmp(text_of(self, device, CL_DEVICE_VERSION, version), "OpenCL 1.2") < 0)
        return "it is older than OpenCL 1.2";
    if (group < PLX_GROUP) return "its work-groups are smaller than 256";
    if (local < MIN_LOCAL_BYTES) return "it has less than 32 KiB of local memory";
    return has_compiler ? NULL : "it has no compiler";
}

/* Intel's FPGA emulator is an accelerator, and Oclgrind claims every type. */
static bool is_hardware(const opencl *self, cl_device_id device) {
    cl_device_type type = 0;
    ASK(device, CL_DEVICE_TYPE, type);
    return (type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU);
}

static size_t list_devices(const opencl *self, cl_device_id *devices) {
    cl_platform_id platforms[MAX_DEVICES];
    cl_uint n_platforms = 0, count = 0, more;
    if (self->clGetPlatformIDs(MAX_DEVICES, platforms, &n_platforms) != CL_SUCCESS) return 0;
    for (size_t p = 0; p < plx_min(n_platforms, MAX_DEVICES) && count < MAX_DEVICES; p++)
        if (self->clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES - count,
                                 devices + count, &more) == CL_SUCCESS)
            count = (cl_uint)plx_min(count + more, MAX_DEVICES);
    return count;
}

static bool is_discrete(const opencl *self, cl_device_id device) {
    cl_bool shares_memory = true;
    ASK(device, CL_DEVICE_HOST_UNIFIED_MEMORY, shares_memory);
    return is_hardware(self, device) && !shares_memory;
}

/* Cards come first, then built-in GPUs, processors, and accelerators, which may be emulated. */
static int preference(const opencl *self, cl_device_id device) {
    cl_device_type type = 0;
    ASK(device, CL_DEVICE_TYPE, type);
    return is_hardware(self, device) ? 2 + is_discrete(self, device)
                                     : (type & CL_DEVICE_TYPE_CPU) != 0;
}

/* The cards are the usable devices of the best type whose names have $PLEXA_OPENCL_DEVICE in them.
 */
static plx_status choose_device(opencl *self, plx_card card, plx_error *err) {
    cl_device_id devices[MAX_DEVICES], cards[MAX_DEVICES];
    const char *wanted = getenv("PLEXA_OPENCL_DEVICE");
    char name[TEXT], line[2 * TEXT], skipped[400] = "";
    size_t count = list_devices(self, devices), n_cards = 0, place;
    if (!count)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "OpenCL has no device; install your GPU's OpenCL driver");
    for (size_t i = 0; i < count; i++) {
        const char *flaw = flaw_of(self, devices[i]);
        text_of(self, devices[i], CL_DEVICE_NAME, name);
        if (!flaw && wanted && !strcasestr(name, wanted))
            flaw = "PLEXA_OPENCL_DEVICE names another";
        if (flaw) {
            snprintf(line, sizeof line, "%s (%s)", name, flaw);
            plx_list_append(skipped, sizeof skipped, line);
            continue;
        }
        int gain = n_cards ? preference(self, devices[i]) - preference(self, cards[0]) : 0;
        if (gain > 0) n_cards = 0;
        if (gain >= 0) cards[n_cards++] = devices[i];
    }
    if (!n_cards)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "no OpenCL device is usable: %s", skipped);
    PLX_TRY(plx_card_find(card, n_cards, "opencl", &place, err));
    self->device = cards[place];
    return PLX_OK;
}

static void describe(opencl *self, plx_gpu_info *info) {
    char text[TEXT];
    cl_ulong largest = 0, local = 0;
    cl_uint n_cores = 1;
    ASK(self->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest);
    ASK(self->device, CL_DEVICE_LOCAL_MEM_SIZE, local);
    ASK(self->device, CL_DEVICE_MAX_COMPUTE_UNITS, n_cores);
    *info = (plx_gpu_info){.words = largest / 4,
                           .local_bytes = local,
                           .n_cores = n_cores,
                           .is_hardware = is_hardware(self, self->device),
                           .is_discrete = is_discrete(self, self->device)};
    info->runs_tf32 = !info->is_hardware && local >= TF32_LOCAL_BYTES;
    snprintf(info->name, sizeof info->name, "opencl (%s)",
             text_of(self, self->device, CL_DEVICE_NAME, text));
    uint64_t key = plx_cache_key(plx_cache_key(0, text), build_options);
    key = plx_cache_key(key, text_of(self, self->device, CL_DEVICE_VERSION, text));
    self->cache_key = plx_cache_key(key, text_of(self, self->device, CL_DRIVER_VERSION, text));
}

/* The process keeps a context for each device. */
static plx_status connect_device(opencl *self, plx_card card, plx_gpu_info *info, plx_error *err) {
    static struct kept {
        cl_device_id device;
        cl_context context;
    } kept[MAX_DEVICES];
    cl_int code;
    PLX_TRY(choose_device(self, card, err));
    describe(self, info);
    struct kept *it = kept;
    while (it < kept + MAX_DEVICES - 1 && it->context && it->device != self->device) it++;
    if (it->device != self->device) {
        PLX_TRY(MADE(self->context, clCreateContext, NULL, 1, &self->device, NULL, NULL));
        *it = (struct kept){self->device, self->context};
    }
    info->context = self->context = it->context;
    PLX_TRY(MADE(self->work, clCreateCommandQueue, self->context, self->device, 0));
    return MADE(self->copies, clCreateCommandQueue, self->context, self->device, 0);
}

/* PoCL sets its devices up when they are first listed, and shows another thread half of that. */
static plx_status open_device(void **out, plx_card card, plx_gpu_info *info, plx_error *err) {
    static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
    static _Atomic pid_t first_user;
    opencl *self = *out = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    PLX_TRY(open_library(self, err));
    PLX_TRY(plx_driver_claim(&first_user, "OpenCL", err));
    pthread_mutex_lock(&opening);
    plx_status status = connect_device(self, card, info, err);
    pthread_mutex_unlock(&opening);
    return status;
}

static void drop_room(const opencl *self, staging *it) {
    if (it->landed) self->clReleaseEvent(it->landed);
    if (it->buffer) self->clReleaseMemObject(it->buffer);
    free(it->room);
    *it = (staging){0};
}

static void close_device(void *own) {
    opencl *self = own;
    if (self->copies) self->clFinish(self->copies), self->clReleaseCommandQueue(self->copies);
    if (self->work) self->clFinish(self->work), self->clReleaseCommandQueue(self->work);
    for (size_t i = 0; i < PLX_STAGING_BUFFERS; i++) drop_room(self, &self->buffers[i]);
    if (self->arena) self->clReleaseMemObject(self->arena);
    free(self);
}

static cl_int build(opencl *self, cl_program program) {
    return self->clBuildProgram(program, 1, &self->device, build_options, NULL, NULL);
}

static cl_program fetch_program(opencl *self, uint64_t key) {
    size_t size;
    unsigned char *binary = plx_cache_fetch(key, &size);
    if (!binary) return NULL;
    cl_program program = self->clCreateProgramWithBinary(
        self->context, 1, &self->device, &size, (const unsigned char **)&binary, NULL, NULL);
    free(binary);
    if (!program || build(self, program) == CL_SUCCESS) return program;
    self->clReleaseProgram(program);
    return NULL;
}

static void keep_program(const opencl *self, uint64_t key, cl_program program) {
    size_t size = 0;
    self->clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = size ? malloc(size) : NULL;
    if (binary &&
        !self->clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL))
        plx_cache_keep(key, binary, size);
    free(binary);
}

static plx_status blame_build(const opencl *self, cl_program program, const char *name, cl_int code,
                              plx_error *err) {
    size_t size = 0;
    self->clGetProgramBuildInfo(program, self->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = plx_calloc(size + 1, 1);
    if (log)
        self->clGetProgramBuildInfo(program, self->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    plx_error_set(err, PLX_ERR_DEVICE, "OpenCL could not build the kernels \"%s\" (error %d): %s",
                  name, code, log ? log : "");
    free(log);
    self->clReleaseProgram(program);
    return PLX_ERR_DEVICE;
}

/* PoCL and Oclgrind have no use for binaries: one has a cache of its own, the other interprets. */
static plx_status load(void *own, const plx_gpu_module *source, void **module, plx_error *err) {
    opencl *self = own;
    const char *text = source->opencl;
    uint64_t key = plx_cache_key(self->cache_key, text);
    bool caches = is_hardware(self, self->device) || getenv("PLEXA_CACHE");
    cl_program program;
    cl_int code;
    if (caches && (*module = fetch_program(self, key))) return PLX_OK;
    PLX_TRY(MADE(program, clCreateProgramWithSource, self->context, 1, &text, NULL));
    if ((code = build(self, program))) return blame_build(self, program, source->name, code, err);
    if (caches) keep_program(self, key, program);
    *module = program;
    return PLX_OK;
}

/* A kernel that needs many registers can allow smaller groups than its device does. */
static plx_status find(void *own, void *module, const char *name, void **kernel, plx_error *err) {
    opencl *self = own;
    cl_int code;
    size_t group = 0;
    PLX_TRY(MADE(*kernel, clCreateKernel, module, name));
    plx_status status = CHECKED(clGetKernelWorkGroupInfo, *kernel, self->device,
                                CL_KERNEL_WORK_GROUP_SIZE, sizeof group, &group, NULL);
    if (status == PLX_OK && group < PLX_GROUP)
        status = plx_fail(err, PLX_ERR_UNSUPPORTED,
                          "this OpenCL device runs the kernel %s in work-groups of at most %zu, "
                          "and it needs %d; use the cpu",
                          name, group, PLX_GROUP);
    if (status != PLX_OK) self->clReleaseKernel(*kernel);
    return status;
}

static void forget(void *own, void *kernel) { ((opencl *)own)->clReleaseKernel(kernel); }

static plx_status clear(void *own, size_t place, size_t size, plx_error *err) {
    opencl *self = own;
    return CHECKED(clEnqueueFillBuffer, self->work, self->arena, &(cl_uint){0}, sizeof(cl_uint),
                   place, size, 0, NULL, NULL);
}

/* A driver may allocate a buffer only when it is first used, so it is used here. */
static plx_status resize(void *own, size_t size, size_t kept, plx_error *err) {
    opencl *self = own;
    cl_mem old = self->arena, next;
    cl_int code;
    PLX_TRY(MADE(next, clCreateBuffer, self->context, CL_MEM_READ_WRITE, size, NULL));
    self->arena = next;
    plx_status status =
        kept ? CHECKED(clEnqueueCopyBuffer, self->work, old, next, 0, 0, kept, 0, NULL, NULL)
             : clear(self, 0, sizeof(cl_uint), err);
    if (status == PLX_OK) status = CHECKED(clFinish, self->work);
    if (status != PLX_OK) self->arena = old, old = next;
    if (old) self->clReleaseMemObject(old);
    return status;
}

static plx_status stage(void *own, size_t index, size_t size, void **room, plx_error *err) {
    opencl *self = own;
    staging *it = &self->buffers[index];
    cl_int code;
    if (it->landed) PLX_TRY(CHECKED(clWaitForEvents, 1, &it->landed));
    if (size > it->size) {
        drop_room(self, it);
        if (!(it->room = malloc(size))) return plx_fail_memory(err);
        PLX_TRY(MADE(it->buffer, clCreateBuffer, self->context, CL_MEM_READ_ONLY, size, NULL));
        it->size = size;
    }
    *room = it->room;
    return PLX_OK;
}

/* A queue must be flushed before another may wait for its event. */
static plx_status send(void *own, size_t index, size_t place, size_t size, plx_error *err) {
    opencl *self = own;
    staging *it = &self->buffers[index];
    cl_event arrived;
    if (it->landed) self->clReleaseEvent(it->landed);
    it->landed = NULL;
    PLX_TRY(CHECKED(clEnqueueWriteBuffer, self->copies, it->buffer, CL_FALSE, 0, size, it->room, 0,
                    NULL, &arrived));
    plx_status status = CHECKED(clFlush, self->copies);
    if (status == PLX_OK)
        status = CHECKED(clEnqueueCopyBuffer, self->work, it->buffer, self->arena, 0, place, size,
                         1, &arrived, &it->landed);
    self->clReleaseEvent(arrived);
    return status == PLX_OK ? CHECKED(clFlush, self->work) : status;
}

static plx_status read_back(void *own, size_t place, void *data, size_t size, plx_error *err) {
    opencl *self = own;
    if (!size) return CHECKED(clFinish, self->work);
    return CHECKED(clEnqueueReadBuffer, self->work, self->arena, CL_TRUE, place, size, data, 0,
                   NULL, NULL);
}

static plx_status run(void *own, const plx_launch *launches, size_t count, int replay, bool is_new,
                      plx_error *err) {
    opencl *self = own;
    (void)replay, (void)is_new;
    for (const plx_launch *it = launches; it < launches + count; it++) {
        size_t group = PLX_GROUP, all = it->n_groups * group;
        PLX_TRY(CHECKED(clSetKernelArg, it->kernel, 0, sizeof self->arena, &self->arena));
        PLX_TRY(CHECKED(clSetKernelArg, it->kernel, 1, it->size, it->arguments));
        PLX_TRY(CHECKED(clEnqueueNDRangeKernel, self->work, it->kernel, 1, NULL, &all, &group, 0,
                        NULL, NULL));
    }
    return CHECKED(clFlush, self->work);
}

const plx_driver plx_opencl_driver = {.open = open_device,
                                      .close = close_device,
                                      .load = load,
                                      .find = find,
                                      .forget = forget,
                                      .resize = resize,
                                      .clear = clear,
                                      .stage = stage,
                                      .send = send,
                                      .read = read_back,
                                      .run = run};
