/* Whole training runs on a GPU: moving, streaming, refusals and failures. It is too long for
 * Oclgrind, and launches nothing that test_net.c does not. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/devices.h"
#include "backend/gpu/driver.h"
#include "support/engine.h"
#include "support/gpu.h"
#include "train/trainer.h"

enum { COUNT = 3000 };

typedef struct course {
    plx_net *net;
    sample set;
    plx_trainer *trainer;
} course;

static course start(const char *device) {
    course it = {.net = layered_net((size_t[]){100, 20, 3, 0}, "tanh", "logistic")};
    it.set = sample_for(it.net, COUNT, 1, true);
    it.trainer = trainer_for(it.net, (plx_trainer_options){.batch = 20, .device = device});
    return it;
}

static void learn(course *it, uint64_t epochs) {
    run_epochs(it->trainer, it->set.patterns, (plx_run_options){.epochs = epochs});
}

static void end(course *it) {
    plx_trainer_destroy(it->trainer);
    sample_free(&it->set);
    plx_net_destroy(it->net);
}

/* The set has 1.2 MB, and the device 1 MB. */
static void streaming_and_stopping_change_no_byte(void **state) {
    (void)state;
    course held = start(gpu_under_test());
    setenv("PLEXA_GPU_MEMORY", "1", true);
    course streamed = start(gpu_under_test());
    unsetenv("PLEXA_GPU_MEMORY");
    learn(&held, 2), learn(&streamed, 1), learn(&streamed, 1);
    assert_params_near(&streamed.net->weights, &held.net->weights, 0);
    end(&held), end(&streamed);
}

static bool change_device(void *trainer, const plx_progress *progress) {
    const char *next = progress->epoch % 2 ? gpu_under_test() : "cpu";
    assert_ok(plx_trainer_set_device(trainer, next, &err));
    assert_non_null(strstr(plx_trainer_device(trainer), next));
    return true;
}

static void a_run_moves_between_devices_with_its_state(void **state) {
    (void)state;
    gpu_under_test();
    course moving = start("cpu"), staying = start("cpu");
    run_epochs(
        moving.trainer, moving.set.patterns,
        (plx_run_options){.epochs = 3, .progress = change_device, .context = moving.trainer});
    learn(&staying, 3);
    assert_params_near(&moving.net->weights, &staying.net->weights, 1e-4);
    end(&moving), end(&staying);
}

static void what_the_device_cannot_do_is_refused(void **state) {
    (void)state;
    const char *device = gpu_under_test();
    course it = start("cpu");
    plx_trainer *each = trainer_for(it.net, (plx_trainer_options){.rule = "sgd", .device = "cpu"});
    assert_fails(plx_trainer_set_device(each, device, &err), PLX_ERR_UNSUPPORTED, "set a batch");
    plx_trainer_destroy(each);
    setenv("PLEXA_GPU_MEMORY", "0.01", true);
    plx_status status = plx_trainer_set_device(it.trainer, device, &err);
    unsetenv("PLEXA_GPU_MEMORY");
    assert_fails(status, PLX_ERR_MEMORY, "the limit is 0.01 MB");
    learn(&it, 1);
    assert_non_null(strstr(plx_trainer_device(it.trainer), "cpu"));
    end(&it);
}

static bool has_stand_in(void) {
    char found[200];
    assert_ok(plx_device_probe(gpu_under_test(), found, sizeof found, &err));
    if (!strstr(found, "stand-in")) print_message("Skipped: it needs the stand-in CUDA driver.\n");
    return strstr(found, "stand-in");
}

static void a_failure_keeps_the_last_weights_and_the_trainer(void **state) {
    (void)state;
    static const char *const plans[] = {"cuLaunchKernel:9", "cuGraphLaunch:1",
                                        "cuMemcpyDtoHAsync:2", "cuMemcpyDtoHAsync:3",
                                        "cuMemAllocHost:1"};
    if (!has_stand_in()) skip();
    for (size_t i = 0; i < PLX_COUNT_OF(plans); i++) {
        course it = start("cuda");
        plx_params before = {0};
        learn(&it, 1);
        assert_ok(plx_trainer_set_device(it.trainer, "cuda", &err));
        assert_true(plx_params_fit(&before, &it.net->weights));
        plx_params_copy(&before, &it.net->weights);
        setenv("STAND_IN_FAILS", plans[i], true);
        plx_status status = plx_trainer_run(it.trainer, it.set.patterns, NULL, &err);
        unsetenv("STAND_IN_FAILS");
        assert_fails(status, PLX_ERR_DEVICE, "CUDA failed");
        assert_params_near(&it.net->weights, &before, 0);
        learn(&it, 1);
        assert_int_equal(plx_trainer_progress(it.trainer)->epoch, 2);
        plx_params_free(&before);
        end(&it);
    }
}

static void a_failed_capture_changes_no_byte(void **state) {
    (void)state;
    static const char *const plans[] = {"cuStreamBeginCapture:1", "cuStreamEndCapture:1",
                                        "cuGraphInstantiateWithFlags:1"};
    if (!has_stand_in()) skip();
    course replayed = start("cuda");
    learn(&replayed, 2);
    for (size_t i = 0; i < PLX_COUNT_OF(plans); i++) {
        course it = start("cuda");
        setenv("STAND_IN_FAILS", plans[i], true);
        learn(&it, 2);
        unsetenv("STAND_IN_FAILS");
        assert_params_near(&it.net->weights, &replayed.net->weights, 0);
        end(&it);
    }
    end(&replayed);
}

/* It must come before any module has been loaded. */
static void a_driver_that_cannot_start_says_why(void **state) {
    (void)state;
    static const char *const plans[][2] = {{"cuInit:1", "cuInit"},
                                           {"cuDriverGetVersion:1", "is for CUDA 11.2"},
                                           {"cuEventCreate:3", "out of memory"},
                                           {"cuMemAlloc:1", "out of memory"},
                                           {"cuModuleLoadData:1", "cuModuleLoadData"}};
    if (!has_stand_in()) skip();
    course it = start("cpu");
    for (size_t i = 0; i < PLX_COUNT_OF(plans); i++) {
        has_stand_in();
        setenv("STAND_IN_FAILS", plans[i][0], true);
        plx_status status = plx_trainer_set_device(it.trainer, "cuda", &err);
        unsetenv("STAND_IN_FAILS");
        assert_int_not_equal(status, PLX_OK);
        assert_non_null(strstr(err.message, plans[i][1]));
    }
    end(&it);
}

static bool suits(const plx_net *net, size_t n_nets, size_t batch, size_t n_rows) {
    return plx_suits_gpu((plx_workload){n_nets, net->n_links, batch, n_rows});
}

static void auto_leaves_small_jobs_and_emulations_alone(void **state) {
    (void)state;
    char found[200];
    plx_backend *backend;
    plx_net *net = layered_net((size_t[]){784, 128, 10, 0}, "relu", "softmax");
    assert_true(suits(net, 1, 256, 60000) && suits(net, 1, PLX_FULL_BATCH, 60000) &&
                suits(net, 8, 64, 8000));
    assert_false(suits(net, 1, 64, 60000) || suits(net, 1, PLX_FULL_BATCH, 1000) ||
                 suits(net, 999, 1, 60000));
    assert_ok(plx_device_probe(gpu_under_test(), found, sizeof found, &err));
    plx_backend_setup setup = {.net = net, .weights = &net->weights, .gpu_batch = 256};
    assert_ok(plx_backend_create(&backend, "auto", &setup, &err));
    if (strstr(found, "never picks"))
        assert_null(strstr(backend->name, "opencl"));
    else
        assert_non_null(strstr(backend->name, gpu_under_test()));
    assert_true(backend->ops->take_loss_sum(backend).loss == 0);
    plx_backend_destroy(backend);
    plx_net_destroy(net);
}

static plx_status load_text(const char *text) {
    static void *modules[8]; /* they last as long as the process */
    static size_t count;
    void *own = NULL;
    plx_gpu_info info;
    assert_ok(plx_opencl_driver.open(&own, (plx_card){0}, &info, &err));
    plx_status status = plx_opencl_driver.load(own, &(plx_gpu_module){"trial", text, NULL},
                                               &modules[count++], &err);
    plx_opencl_driver.close(own);
    return status;
}

/* A build that is fetched leaves its entry as it is, and one that is compiled replaces it. */
static void builds_are_cached_and_a_failed_one_is_explained(void **state) {
    (void)state;
    static const char text[] = "__kernel void fill(__global float *x) { *x = 1; }";
    char folder[] = "cache-XXXXXX", path[400];
    ino_t entries[3];
    gpu_under_test();
    setenv("PLEXA_CACHE", mkdtemp(folder), true);
    assert_fails(load_text("__kernel void broken() { oops; }"), PLX_ERR_DEVICE, "oops");
    for (int turn = 0; turn < 3; turn++) {
        struct dirent **names;
        assert_ok(load_text(text));
        assert_int_equal(scandir(folder, &names, NULL, alphasort), 3);
        snprintf(path, sizeof path, "%s/%s", folder, names[2]->d_name);
        entries[turn] = names[2]->d_ino;
        free(names[0]), free(names[1]), free(names[2]), free(names);
        if (turn == 1) assert_int_equal(truncate(path, 100), 0);
    }
    unsetenv("PLEXA_CACHE");
    unlink(path), rmdir(folder);
    assert_true(entries[0] == entries[1] && entries[1] != entries[2]);
}

/* With an argument, it runs the tests that need the stand-in CUDA driver. */
int main(int argc, char **argv) {
    (void)argv;
    const struct CMUnitTest failures[] = {
        cmocka_unit_test(a_driver_that_cannot_start_says_why),
        cmocka_unit_test(a_failure_keeps_the_last_weights_and_the_trainer),
        cmocka_unit_test(a_failed_capture_changes_no_byte)};
    if (argc > 1) return cmocka_run_group_tests(failures, NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streaming_and_stopping_change_no_byte),
        cmocka_unit_test(a_run_moves_between_devices_with_its_state),
        cmocka_unit_test(what_the_device_cannot_do_is_refused),
        cmocka_unit_test(auto_leaves_small_jobs_and_emulations_alone),
        cmocka_unit_test(builds_are_cached_and_a_failed_one_is_explained)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
