#!/bin/sh
# compare.sh SOURCE STEM [FLAGS...]: the program must print the same with and without its directives.
# Prints the trace of the run on `cpu`. KERNEL_OPT=0 in the environment makes the build faster.
set -e
source=$1 stem=$2
shift 2
clang -w "$@" "$source" -o "$stem.plain" -lm
mdhcc -w ${KERNEL_OPT:+--kernel-opt=$KERNEL_OPT} "$@" "$source" -o "$stem.mdh" -lm
rm -f "$stem.trace"
"$stem.plain" > "$stem.expected"
MDH_DEVICE=cpu MDH_TRACE="$stem.trace" "$stem.mdh" > "$stem.actual"
diff "$stem.expected" "$stem.actual" >&2
cat "$stem.trace"
