#!/bin/bash
# Checks the built library and mdh-devices from outside. Usage: library_test.sh PROGRAM LIBRARY MDH_DEVICES
set -euo pipefail
program=$1 library=$2 devices=$3
unset "${!MDH_@}"
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# expect STATUS PATTERN COMMAND...
expect() {
  local wanted=$1 pattern=$2 status=0 output
  shift 2
  output=$("$@" 2>&1) || status=$?
  if [[ $status != "$wanted" || ! $output =~ $pattern ]]; then
    printf '%s\ngave status %s and\n%s\n' "$*" "$status" "$output" >&2
    exit 1
  fi
}

exported=$(printf 'mdh1_%s\n' begin begin_in end expire finish region release set_cuda_stream share touch touch_string wait)
[[ $(uname -m) != x86_64 ]] || exported=$(printf '%s\n' __truncdfbf2 __truncsfbf2 "$exported")
expect 0 "^$exported\$" nm --dynamic --defined-only --just-symbols "$library"
[[ $(readelf --dynamic "$library") != *@(libstdc++|libOpenCL|libcuda|libnvrtc)* ]]

expect 0 '^$' env MDH_THREADS=3 "$program" "$library"
expect 0 '^$' env MDH_DEVICE=cpu MDH_TRACE="$folder/trace" "$program" "$library"
expect 0 '^4$' grep -c '"device":"cpu","fallback":null' "$folder/trace"
expect 1 "^mdh: error: MDH_THREADS='many' is not valid" env MDH_THREADS=many "$program" "$library"
expect 1 '^mdh: error: library_test.c:1: cuda:0: the (NVIDIA|CUDA) driver.*mdh-devices' \
  env MDH_DEVICE=cuda CUDA_VISIBLE_DEVICES= "$program" "$library"
expect 1 '^mdh: error: library_test.c:1: opencl:0: no OpenCL driver.*mdh-devices' \
  env MDH_DEVICE=opencl OCL_ICD_VENDORS="$folder" "$program" "$library"

expect 0 'cpu +3 threads, baseline.*opencl:0 .*seq ' env MDH_DEVICE=wrong MDH_THREADS=3 MDH_ISA=baseline "$devices"
expect 0 'No OpenCL device' env OCL_ICD_VENDORS="$folder" "$devices"
expect 2 '^usage: ' "$devices" --wrong
