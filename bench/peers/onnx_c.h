/* What the programs on ONNX Runtime's C API share: one session on one thread. */
#ifndef BENCH_PEERS_ONNX_C_H
#define BENCH_PEERS_ONNX_C_H

#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>

static const OrtApi *ort;
static OrtSession *session;

static void check(OrtStatus *status) {
    if (!status) return;
    fprintf(stderr, "%s\n", ort->GetErrorMessage(status));
    exit(1);
}

static void open_session(const char *path) {
    OrtEnv *env;
    OrtSessionOptions *options;
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    check(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "peer", &env));
    check(ort->CreateSessionOptions(&options));
    check(ort->SetIntraOpNumThreads(options, 1));
    check(ort->CreateSession(env, path, options, &session));
}

/* One row, whose other axes have the length 1. */
static OrtValue *tensor_of(float *values, int64_t width, size_t n_axes) {
    OrtMemoryInfo *memory;
    OrtValue *tensor;
    check(ort->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
    check(ort->CreateTensorWithDataAsOrtValue(memory, values, (size_t)width * sizeof *values,
                                              (int64_t[]){1, 1, width} + 3 - n_axes, n_axes,
                                              ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &tensor));
    return tensor;
}

#endif
