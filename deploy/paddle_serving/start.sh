#!/usr/bin/env bash
# usage: start.sh -m EXPORT_DIR [--port 9090] [--public-http-port PORT]
set -euo pipefail
script_directory="$(cd "$(dirname "$0")" && pwd)"
python="${SERVING_VENV:-$script_directory/.venv}/bin/python"

if [ ! -x "$python" ]; then
  echo "error: Paddle Serving is not installed. Run $script_directory/install.sh first." >&2
  exit 2
fi
exec "$python" "$script_directory/server.py" "$@"
