/* Seconds for one step of a recurrent net through ONNX Runtime's C API, with all tensors made once.
 *   onnx_step MODEL INPUTS UNITS N_STATES
 * The model takes x and the states h and c, and gives y and the next states. */
#include "bench/timing.h"
#include "onnx_c.h"

enum { SAMPLES = 1000, MAX_WIDTH = 256 };

static OrtValue *tensors[2][2][3]; /* by turn; inputs and outputs */
static float x[MAX_WIDTH], y[1], states[2][2][MAX_WIDTH];
static size_t n_tensors;

static bool run_samples(void *context) {
    (void)context;
    for (int i = 0; i < SAMPLES; i++) {
        x[0] = (float)(i % 7) / 7;
        check(ort->Run(session, NULL, (const char *[]){"x", "h", "c"},
                       (const OrtValue *const *)tensors[i % 2][0], n_tensors,
                       (const char *[]){"y", "next_h", "next_c"}, n_tensors, tensors[i % 2][1]));
    }
    return isfinite(y[0]);
}

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    open_session(argv[1]);
    n_tensors = 1 + strtoul(argv[4], NULL, 10);
    for (int turn = 0; turn < 2; turn++)
        for (int side = 0; side < 2; side++) {
            OrtValue **own = tensors[turn][side];
            own[0] = side ? tensor_of(y, 1, 3) : tensor_of(x, strtol(argv[2], NULL, 10), 3);
            for (size_t s = 1; s < n_tensors; s++)
                own[s] = tensor_of(states[turn ^ side][s - 1], strtol(argv[3], NULL, 10), 3);
        }
    printf("%g\n", seconds_per_pass(run_samples, NULL) / SAMPLES);
    return 0;
}
