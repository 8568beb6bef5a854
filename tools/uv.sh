#!/usr/bin/env sh
# Runs uv. If uv is not on PATH, it is first installed into .uv/ with any `python3`.
set -eu
if command -v uv >/dev/null; then
  exec uv "$@"
fi
environment="$(cd "$(dirname "$0")/.." && pwd)/.uv"
if [ ! -x "$environment/bin/uv" ]; then
  # Outside the checkout, because pyenv's `python3` fails if the version in .python-version is not installed.
  (cd / && python3 -m venv "$environment")
  "$environment/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary :all: uv
fi
exec "$environment/bin/uv" "$@"
