#!/usr/bin/env bash
# Usage: ./build.sh [CMAKE-ARGUMENT]...
# Installs missing Debian packages, builds into build/, and runs an example.
set -euo pipefail
# shellcheck source=third_party/packages.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/third_party/packages.sh"

add_packages_for "$@"
install_packages "${build_packages[@]}"
configure "$@"
compile
if grep -qiE '^MDH_FRONTEND:BOOL=(OFF|0|NO|FALSE)$' "$build/CMakeCache.txt"; then
  echo "Built without the front end, so there is no mdhcc and no example."
else
  cmake --build "$build" --target examples
  printf '\nBuilt %s. Running examples/matmul.c:\n' "$build/bin/mdhcc"
  "$build/examples/matmul"
fi
