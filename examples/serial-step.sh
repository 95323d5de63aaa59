#!/bin/sh
# A job that prepares two cases, one after the other, while its second core has nothing to do. With FIXED=1 it prepares
# both at once.
#
#   mpicc -g -O2 -o solver examples/serial-step.c
#   ranklens run -- examples/serial-step.sh ./solver
set -e
solver=${1:?name the program that was built from serial-step.c}

if [ -n "${FIXED-}" ]; then
  "$solver" 1 &
  "$solver" 2
  wait $!
else
  "$solver" 1 # FAULT
  "$solver" 2
fi
"${MPIRUN:-mpirun}" -np 2 "$solver"
