#!/usr/bin/env bash
# usage: run.sh MODEL_DIR [--threads N] [--gpu INDEX] < texts.txt > entities.jsonl
set -euo pipefail

# Paddle's MKL takes a slow path on AMD. This forces its AVX2 path, so the processor must have AVX2.
if grep -qs AuthenticAMD /proc/cpuinfo && grep -qsw avx2 /proc/cpuinfo; then
  export MKL_DEBUG_CPU_TYPE="${MKL_DEBUG_CPU_TYPE:-5}"
fi
# Paddle allocates every output tensor. glibc would unmap each one, and page faults would dominate the run time.
export MALLOC_MMAP_THRESHOLD_="${MALLOC_MMAP_THRESHOLD_:-268435456}"
export MALLOC_TRIM_THRESHOLD_="${MALLOC_TRIM_THRESHOLD_:-2147483647}"
export GLOG_minloglevel="${GLOG_minloglevel:-2}"

exec "${BUILD_DIR:-$(dirname "$0")/build}/paddle_ner_predict" "$@"
