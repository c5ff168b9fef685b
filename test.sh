#!/usr/bin/env bash
# Usage: ./test.sh [CMAKE-ARGUMENT]... [-- CTEST-ARGUMENT...]
# Installs missing Debian packages, builds into build/ with the tests, and runs them.
set -euo pipefail
# shellcheck source=third_party/packages.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/third_party/packages.sh"

cmake_arguments=()
while (($# > 0)) && [[ $1 != -- ]]; do
  cmake_arguments+=("$1")
  shift
done
(($# == 0)) || shift

add_packages_for "${cmake_arguments[@]}"
install_packages "${build_packages[@]}" "${test_packages[@]}"
configure -DMDH_TESTS=ON "${cmake_arguments[@]}"
compile
exec ctest --test-dir "$build" --parallel "$(job_count)" --output-on-failure --no-tests=error --timeout 900 "$@"
