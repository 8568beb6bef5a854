#!/usr/bin/env bash
# Installs Paddle Serving and paddle_ner's runtime in a separate virtual environment.
set -euo pipefail
script_directory="$(cd "$(dirname "$0")" && pwd)"
venv="$(realpath --canonicalize-missing "${SERVING_VENV:-$script_directory/.venv}")"
cd "$script_directory/../.."

tools/uv.sh venv --quiet --allow-existing "$venv"
install=(tools/uv.sh pip install --quiet --python "$venv" --compile-bytecode)
"${install[@]}" --requirement "$script_directory/requirements.txt"
# --no-deps: Serving's dependencies are from 2020 and do not build, and exports do not need PaddleNLP.
"${install[@]}" --no-deps paddle-serving-server==0.9.0 --editable .
