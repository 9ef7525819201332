/* The OpenCL host, with answers that other drivers give. The calls defined here take the place of
 * the real library's, since a program that has OpenCL already keeps its own. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/gpu/device.h"
#include "support/gpu.h"

#define EXPORTED __attribute__((visibility("default")))
#define REAL(name) ((__typeof__(name) *)dlsym(library, #name))

static void *library;
static cl_device_type claimed_type;
static size_t claimed_group, largest_buffer = SIZE_MAX;

EXPORTED cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name,
                                size_t param_value_size, void *param_value,
                                size_t *param_value_size_ret) {
    cl_int code = REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                        param_value_size_ret);
    if (param_name == CL_DEVICE_TYPE && claimed_type) *(cl_device_type *)param_value = claimed_type;
    return code;
}

EXPORTED cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                         cl_kernel_work_group_info param_name,
                                         size_t param_value_size, void *param_value,
                                         size_t *param_value_size_ret) {
    cl_int code = REAL(clGetKernelWorkGroupInfo)(kernel, device, param_name, param_value_size,
                                                 param_value, param_value_size_ret);
    if (param_name == CL_KERNEL_WORK_GROUP_SIZE && claimed_group)
        *(size_t *)param_value = claimed_group;
    return code;
}

EXPORTED cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                               cl_int *errcode_ret) {
    if (size <= largest_buffer)
        return REAL(clCreateBuffer)(context, flags, size, host_ptr, errcode_ret);
    *errcode_ret = CL_OUT_OF_RESOURCES;
    return NULL;
}

static plx_gpu *open_gpu(void) {
    plx_gpu *gpu;
    assert_ok(plx_gpu_open(&gpu, gpu_under_test(), PLX_BUMP, &err));
    return gpu;
}

static void *open_and_close(void *status) {
    plx_gpu *gpu;
    *(plx_status *)status = plx_gpu_open(&gpu, "opencl", PLX_BUMP, NULL);
    plx_gpu_close(gpu);
    return NULL;
}

/* It must be the process's first use of OpenCL. */
static void threads_may_be_the_first_to_open_it(void **state) {
    (void)state;
    enum { N_THREADS = 8 };
    pthread_t threads[N_THREADS];
    plx_status statuses[N_THREADS];
    for (size_t i = 0; i < N_THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, open_and_close, &statuses[i]), 0);
    for (size_t i = 0; i < N_THREADS; i++) pthread_join(threads[i], NULL);
    gpu_under_test();
    for (size_t i = 0; i < N_THREADS; i++) assert_int_equal(statuses[i], PLX_OK);
}

static void only_a_gpu_counts_as_hardware(void **state) {
    (void)state;
    static const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR,
                                           CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU};
    for (size_t i = 0; i < 3; i++) {
        claimed_type = types[i];
        plx_gpu *gpu = open_gpu();
        claimed_type = 0;
        assert_int_equal(plx_gpu_describe(gpu)->is_hardware, i == 0);
        plx_gpu_close(gpu);
    }
}

static void a_lack_of_resources_is_a_lack_of_memory(void **state) {
    (void)state;
    plx_gpu *gpu = open_gpu();
    largest_buffer = 1 << 20;
    plx_offset large = plx_gpu_try_alloc(gpu, 1 << 20), small = plx_gpu_try_alloc(gpu, 100);
    largest_buffer = SIZE_MAX;
    assert_true(!large && small);
    assert_ok(plx_gpu_finish(gpu, &err));
    plx_gpu_close(gpu);
}

static void a_kernel_with_small_groups_is_refused(void **state) {
    (void)state;
    plx_gpu *gpu = open_gpu();
    claimed_group = 128;
    plx_gpu_kernel *kernel = plx_gpu_find(gpu, "draws", "draw_words");
    claimed_group = 0;
    assert_null(kernel);
    assert_fails(plx_gpu_status(gpu, &err), PLX_ERR_UNSUPPORTED, "work-groups of at most 128");
    plx_gpu_close(gpu);
}

static void a_forked_child_gets_an_error(void **state) {
    (void)state;
    plx_gpu *gpu = open_gpu(), *another;
    plx_offset place = plx_gpu_put(gpu, "abc", 4);
    char got[4];
    int status;
    assert_ok(plx_gpu_finish(gpu, &err));
    pid_t child = fork();
    if (!child) {
        alarm(60);
        bool is_refused = plx_gpu_read(gpu, place, got, 4, &err) == PLX_ERR_DEVICE &&
                          plx_gpu_open(&another, "opencl", PLX_BUMP, &err) == PLX_ERR_UNSUPPORTED;
        plx_gpu_close(gpu);
        _exit(!(is_refused && strstr(err.message, "forked")));
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(plx_gpu_read(gpu, place, got, 4, &err));
    assert_string_equal(got, "abc");
    plx_gpu_close(gpu);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_may_be_the_first_to_open_it),
                                       cmocka_unit_test(only_a_gpu_counts_as_hardware),
                                       cmocka_unit_test(a_lack_of_resources_is_a_lack_of_memory),
                                       cmocka_unit_test(a_kernel_with_small_groups_is_refused),
                                       cmocka_unit_test(a_forked_child_gets_an_error)};
    library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_GLOBAL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
