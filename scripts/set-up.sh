#!/bin/sh
# Usage: set-up.sh test|lint|bench
# Takes a bare clone to where that task can run. What it can't install stops it only in CI: elsewhere the
# task goes on, and names what it leaves out.

set -eu
cd -- "$(dirname -- "$0")/.."

optional() {
  "$@" || [ -z "${CI-}" ]
}

optional sh scripts/install-packages.sh "$1"
[ "$1" != test ] || optional sh scripts/install-conda-packages.sh
[ "$1" != bench ] || optional env TEST_ALL=1 sh scripts/install-conda-packages.sh
[ -d node_modules ] || npm ci --no-audit --no-fund
[ "$1" = lint ] || npm run --silent build
