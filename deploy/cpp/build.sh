#!/usr/bin/env bash
# usage: build.sh SDK_DIRECTORY [CMAKE_OPTION ...]
set -euo pipefail
script_directory="$(cd "$(dirname "$0")" && pwd)"
build_directory="${BUILD_DIR:-$script_directory/build}"
sdk_directory="$(cd "${1:?pass the directory of the unpacked Paddle Inference SDK}" && pwd)"

cmake -S "$script_directory" -B "$build_directory" -DPADDLE_LIB="$sdk_directory" "${@:2}"
cmake --build "$build_directory" --parallel "$(nproc)"
