/* A driver compiles the kernels anew, and the tensor cores' layout is only assumed. So a device
 * must first give the reference's gradient on a net that has work for every warp. */
#include <pthread.h>

#include "backend/gpu/net/net.h"
#include "core/error.h"
#include "math/philox.h"
#include "runtime/float_mode.h"

enum { N_ROWS = 40, WIDTH = 130, N_OUTPUTS = 5, MAX_VERIFIED = 64 };
static const size_t sizes[] = {WIDTH, WIDTH, 20, N_OUTPUTS};

static plx_status take_gradient(plx_backend *backend, const plx_rows *rows, plx_params *gradient,
                                plx_error *err) {
    plx_objective objective = {.measure = PLX_SQUARED, .tolerance = -1};
    plx_float_mode before = plx_flush_denormals();
    backend->ops->load(backend);
    bool has_worked = backend->ops->accumulate(backend, rows, &objective);
    backend->ops->take_gradient(backend, gradient);
    plx_float_mode_set(before);
    plx_status status = has_worked ? plx_backend_status(backend, err) : plx_fail_memory(err);
    plx_backend_destroy(backend);
    return status;
}

static double relative_error(const plx_params *got, const plx_params *want) {
    double differences = 0, squares = 0;
    for (int part = 0; part < PLX_N_PARTS; part++)
        for (size_t i = 0; i < want->part[part].count; i++) {
            double wanted = want->part[part].at[i], difference = got->part[part].at[i] - wanted;
            differences += difference * difference;
            squares += wanted * wanted;
        }
    return sqrt(differences / squares);
}

static plx_status take_gradients(plx_net *net, const char *device, const plx_gpu_tiling *tiling,
                                 plx_params gradients[2], plx_error *err) {
    float numbers[N_ROWS * WIDTH];
    plx_random random = plx_random_start(0, PLX_DRAW_CHECKS, 2);
    for (size_t i = 0; i < PLX_COUNT_OF(numbers); i++) numbers[i] = plx_random_signed(&random);
    plx_rows rows = plx_input_rows(numbers, NULL, N_ROWS, WIDTH);
    rows.n_outputs = N_OUTPUTS;
    rows.targets = numbers;
    plx_backend_setup setup = {.net = net, .weights = &net->weights, .gpu_batch = N_ROWS};
    plx_backend *backend;
    PLX_TRY(plx_net_randomize(net, 1, 0, err));
    if (!plx_params_fit(&gradients[0], &net->weights) ||
        !plx_params_fit(&gradients[1], &net->weights))
        return plx_fail_memory(err);
    PLX_TRY(plx_gpu_net_create(&backend, device, &setup, tiling, err));
    PLX_TRY(take_gradient(backend, &rows, &gradients[0], err));
    PLX_TRY(plx_reference_create(&backend, &setup, err));
    return take_gradient(backend, &rows, &gradients[1], err);
}

static plx_status compare(const char *device, const char *name, const plx_gpu_tiling *tiling,
                          plx_error *err) {
    plx_net *net;
    plx_params gradients[2] = {0};
    PLX_TRY(plx_net_create_layered(&net, sizes, PLX_COUNT_OF(sizes), "tanh", "identity", err));
    plx_status status = take_gradients(net, device, tiling, gradients, err);
    double error = status == PLX_OK ? relative_error(&gradients[0], &gradients[1]) : 0;
    if (!(error <= (tiling->is_tf32 ? 2e-2 : 1e-4)))
        status = plx_fail(err, PLX_ERR_DEVICE,
                          "%s fails its check: a gradient is off by %.2g of its size; use %s", name,
                          error, tiling->is_tf32 ? "the precision float32" : "another device");
    plx_params_free(&gradients[0]);
    plx_params_free(&gradients[1]);
    plx_net_destroy(net);
    return status;
}

plx_status plx_gpu_verify(const char *device, const plx_gpu_info *info,
                          const plx_gpu_tiling *tiling, plx_error *err) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct verified {
        const void *context;
        const plx_gpu_tiling *tiling;
    } verified[MAX_VERIFIED];
    static size_t count;
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < count && (verified[i].context != info->context || verified[i].tiling != tiling)) i++;
    plx_status status = i < count ? PLX_OK : compare(device, info->name, tiling, err);
    if (status == PLX_OK && i == count && count < MAX_VERIFIED)
        verified[count++] = (struct verified){info->context, tiling};
    pthread_mutex_unlock(&lock);
    return status;
}
