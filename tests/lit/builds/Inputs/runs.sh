#!/bin/sh
# runs.sh COMMAND...: it must print the example's result, and its nest must have run as a kernel.
set -e
rm -f trace
MDH_DEVICE=cpu MDH_TRACE=trace "$@" | grep -x '25 169'
grep '"nests":\["[^"]*norms.c:4"\],"device":"cpu","fallback":null' trace
