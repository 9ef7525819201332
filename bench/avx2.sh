#!/bin/sh
# Usage: bench/avx2.sh COMMAND...
# Runs a benchmark with Plexa, PyTorch, MKL, oneDNN, OpenBLAS and NumPy capped at AVX2.
export PLEXA_ISA=avx2 ATEN_CPU_CAPABILITY=avx2 MKL_ENABLE_INSTRUCTIONS=AVX2 ONEDNN_MAX_CPU_ISA=AVX2
export OPENBLAS_CORETYPE=Haswell NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR"
exec "$@"
