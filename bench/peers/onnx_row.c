/* One row a call through ONNX Runtime's C API, with all tensors made once.
 *   onnx_row MODEL OUTPUT_NAME ROWS INPUTS OUTPUTS
 * It reads the rows as floats, and writes the seconds for all of them and then their outputs. */
#include "bench/timing.h"
#include "onnx_c.h"

static const char *output_name;
static OrtValue **tensors; /* each row's input and output */
static size_t n_rows;

static bool run_rows(void *context) {
    (void)context;
    for (OrtValue **row = tensors; row < tensors + 2 * n_rows; row += 2)
        check(ort->Run(session, NULL, (const char *[]){"y0"}, (const OrtValue *const *)row, 1,
                       &output_name, 1, row + 1));
    return true;
}

int main(int argc, char **argv) {
    if (argc != 6) return 2;
    size_t n_in = strtoul(argv[4], NULL, 10), n_out = strtoul(argv[5], NULL, 10);
    output_name = argv[2];
    n_rows = strtoul(argv[3], NULL, 10);
    float *inputs = calloc(n_rows * n_in, sizeof *inputs);
    float *result = calloc(1 + n_rows * n_out, sizeof *result);
    tensors = calloc(2 * n_rows, sizeof *tensors);
    if (!inputs || !result || !tensors ||
        fread(inputs, n_in * sizeof *inputs, n_rows, stdin) != n_rows)
        return 1;
    open_session(argv[1]);
    for (size_t i = 0; i < n_rows; i++) {
        tensors[2 * i] = tensor_of(inputs + i * n_in, (int64_t)n_in, 2);
        tensors[2 * i + 1] = tensor_of(result + 1 + i * n_out, (int64_t)n_out, 2);
    }
    *result = (float)seconds_per_pass(run_rows, NULL);
    return fwrite(result, (1 + n_rows * n_out) * sizeof *result, 1, stdout) != 1;
}
