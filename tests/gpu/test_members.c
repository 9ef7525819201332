/* Nets that share their launches, the weights that they keep, and the tensor cores' stand-in. */
#include <string.h>

#include "backend/gpu/net/net.h"
#include "support/engine.h"
#include "support/gpu.h"
#include "train/trainer.h"

enum { N_NETS = 3, MEDIUM_GROUPS = 3, LARGE_GROUPS = 4 };

typedef struct crowd {
    plx_net *nets[N_NETS];
    sample sets[N_NETS];
    double losses[N_NETS];
    plx_status statuses[N_NETS];
} crowd;

/* The nets differ in shape, rows, batch and optimizer, so their queues are ragged. */
static void learn(void *context, size_t member, size_t worker, const plx_team *own) {
    crowd *all = context;
    plx_trainer *trainer;
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = member == 1 ? "rmsprop" : "adam",
                                   .settings = (plx_setting[]){{"dropout", 0.2}, {"clip", 0.1}},
                                   .n_settings = member ? 1 : 2,
                                   .batch = 3 + 4 * member,
                                   .seed = member + 1,
                                   .device = own->gpu ? plx_gpu_group_device(own->gpu) : "cpu"};
    plx_run_options run = {.struct_size = sizeof run,
                           .epochs = under_oclgrind() ? 1 : 2 + member,
                           .validation = under_oclgrind() ? NULL : all->sets[0].patterns};
    (void)worker;
    plx_status status = plx_trainer_create_with(&trainer, all->nets[member], &options,
                                                &(plx_trainer_extras){.team = own}, NULL);
    if (status == PLX_OK) status = plx_trainer_run(trainer, all->sets[member].patterns, &run, NULL);
    if (status == PLX_OK) all->losses[member] = plx_trainer_progress(trainer)->loss;
    all->statuses[member] = status;
    plx_trainer_destroy(trainer);
}

static crowd gather(void) {
    crowd all = {0};
    for (size_t m = 0; m < N_NETS; m++) {
        all.nets[m] = layered_net((size_t[]){5, under_oclgrind() ? 3 : 20 + 30 * m, 2, 0}, "tanh",
                                  "logistic");
        all.sets[m] =
            sample_for(all.nets[m], under_oclgrind() ? 3 + 3 * m : 230 + 41 * m, m + 1, m % 2);
    }
    return all;
}

static void disperse(crowd *all) {
    for (size_t m = 0; m < N_NETS; m++) {
        assert_int_equal(all->statuses[m], PLX_OK);
        sample_free(&all->sets[m]);
        plx_net_destroy(all->nets[m]);
    }
}

static void nets_learn_together_as_alone_and_as_on_the_cpu(void **state) {
    (void)state;
    plx_team team;
    plx_team_options on = {.threads = 1, .device = gpu_under_test(), .work = {.n_nets = N_NETS}};
    crowd together = gather(), alone = gather(), on_cpu = gather();
    assert_ok(plx_team_open(&team, &on, &err));
    plx_team_run(&team, N_NETS, (plx_team_job){.run = learn, .context = &together});
    for (size_t m = 0; m < N_NETS; m++) {
        learn(&on_cpu, m, 0, &(plx_team){0});
        assert_params_near(&together.nets[m]->weights, &on_cpu.nets[m]->weights, 1e-4);
        assert_near(together.losses[m], on_cpu.losses[m], 1e-5);
        if (under_oclgrind()) continue;
        learn(&alone, m, 0, &team);
        assert_params_near(&together.nets[m]->weights, &alone.nets[m]->weights, 0);
        assert_near(together.losses[m], alone.losses[m], 0);
    }
    plx_team_close(&team);
    disperse(&together);
    disperse(&alone);
    disperse(&on_cpu);
}

static plx_backend *backend_for(plx_net *net, const char *device, plx_precision precision) {
    plx_backend *backend;
    plx_backend_setup setup = {
        .net = net, .weights = &net->weights, .gpu_batch = 300, .precision = precision};
    assert_ok(plx_backend_create(&backend, device, &setup, &err));
    return backend;
}

static void weights_are_kept_and_a_wild_one_spoils_the_loss(void **state) {
    (void)state;
    plx_net *net = layered_net((size_t[]){3, 2, 0}, NULL, "identity");
    plx_backend *gpu = backend_for(net, gpu_under_test(), PLX_FLOAT32);
    sample set = sample_for(net, 2, 1, false);
    plx_params first = {0}, kept = {0};
    plx_objective objective = {.tolerance = -1};
    assert_true(plx_params_clone(&first, &net->weights) && plx_params_fit(&kept, &first));
    gpu->ops->keep(gpu);
    gpu->ops->learn(gpu, &set.patterns->rows, &objective, &(plx_step){.links = {0.1f}});
    assert_true(isfinite(gpu->ops->take_loss_sum(gpu).loss));
    gpu->ops->learn(gpu, &set.patterns->rows, &objective, &(plx_step){.biases = {INFINITY}});
    assert_true(isnan(gpu->ops->take_loss_sum(gpu).loss));
    gpu->ops->store(gpu);
    gpu->ops->fetch_kept(gpu, &kept);
    assert_false(plx_params_finite(&net->weights));
    assert_params_near(&kept, &first, 0);
    plx_params_free(&first);
    plx_params_free(&kept);
    sample_free(&set);
    plx_backend_destroy(gpu);
    plx_net_destroy(net);
}

static void take_gradient(plx_backend *backend, const sample *set, plx_params *gradient) {
    backend->ops->accumulate(backend, &set->patterns->rows, &(plx_objective){.tolerance = -1});
    backend->ops->take_gradient(backend, gradient);
    assert_ok(plx_backend_status(backend, &err));
}

static void round_all(float *values, size_t count, float scale) {
    for (size_t i = 0; i < count; i++) values[i] = roundf(values[i] * scale);
}

/* TF32 holds whole numbers below 2048 exactly, so any difference is a wrong index. */
static void assert_tf32_is_exact(const size_t *sizes, size_t n_rows) {
    plx_net *net = layered_net(sizes, "relu", "identity");
    plx_params got = {0}, want = {0};
    sample set = sample_for(net, n_rows, 1, false);
    round_all((float *)set.spec.inputs, n_rows * net->n_inputs, 0.6f);
    round_all((float *)set.spec.targets, n_rows * net->n_outputs, 3);
    assert_ok(plx_net_randomize(net, 1, under_oclgrind() ? 1.4f : 0.58f, &err));
    for (int part = 0; part < PLX_N_PARTS; part++)
        round_all(net->weights.part[part].at, net->weights.part[part].count, 1);
    /* The tiling is set by hand, since a device's check of it would take Oclgrind minutes. */
    plx_backend *gpu = backend_for(net, gpu_under_test(), PLX_FLOAT32);
    plx_backend *reference = backend_for(net, "reference", PLX_FLOAT32);
    plx_gpu_net *own = (plx_gpu_net *)gpu;
    bool can_run = plx_gpu_describe(own->gpu)->runs_tf32;
    own->tiling = plx_gpu_choose_tiling(own, true);
    assert_true(plx_params_fit(&got, &net->weights) && plx_params_fit(&want, &net->weights));
    take_gradient(reference, &set, &want);
    assert_true(plx_params_dot(&want, &want) > 0);
    for (gpu->variant = MEDIUM_GROUPS; can_run && gpu->variant <= LARGE_GROUPS; gpu->variant++) {
        take_gradient(gpu, &set, &got);
        assert_params_near(&got, &want, 0);
    }
    plx_params_free(&got);
    plx_params_free(&want);
    plx_backend_destroy(gpu);
    plx_backend_destroy(reference);
    sample_free(&set);
    plx_net_destroy(net);
    if (!can_run) skip();
}

static void tensor_cores_meet_the_right_terms(void **state) {
    (void)state;
    assert_tf32_is_exact((size_t[]){3, 18, 2, 0}, 3);
    if (!under_oclgrind()) assert_tf32_is_exact((size_t[]){150, 139, 21, 0}, 277);
}

static void tf32_is_checked_and_then_rounds_as_it_should(void **state) {
    (void)state;
    const char *device = gpu_under_test();
    if (under_oclgrind()) skip();
    plx_net *net = layered_net((size_t[]){40, 30, 3, 0}, "tanh", "logistic");
    sample set = sample_for(net, 50, 1, true);
    plx_params gradients[2] = {0};
    for (int i = 0; i < 2; i++) {
        plx_backend *backend =
            backend_for(net, i ? device : "reference", i ? PLX_TF32 : PLX_FLOAT32);
        assert_true(plx_params_fit(&gradients[i], &net->weights));
        take_gradient(backend, &set, &gradients[i]);
        plx_backend_destroy(backend);
    }
    double ratio =
        plx_params_dot(&gradients[1], &gradients[0]) / plx_params_dot(&gradients[0], &gradients[0]);
    assert_params_near(&gradients[1], &gradients[0], 1e-2);
    assert_true(fabs(1 - ratio) > 1e-5);
    plx_params_free(&gradients[0]);
    plx_params_free(&gradients[1]);
    sample_free(&set);
    plx_net_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nets_learn_together_as_alone_and_as_on_the_cpu),
        cmocka_unit_test(weights_are_kept_and_a_wild_one_spoils_the_loss),
        cmocka_unit_test(tensor_cores_meet_the_right_terms),
        cmocka_unit_test(tf32_is_checked_and_then_rounds_as_it_should)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
