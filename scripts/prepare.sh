#!/bin/sh
# Makes dist/, the part of the package that suits any machine: the JavaScript and the generated C.
# With --collector it also builds this machine's library, which is otherwise built on first use.

set -eu
cd -- "$(dirname -- "$0")/.."

# A global install from a git URL runs this without the development dependencies.
if [ ! -x node_modules/.bin/tsx ]; then
  npm ci --global=false --location=project --prefix . --include=dev --ignore-scripts --no-audit --no-fund >&2
fi

node_modules/.bin/tsx scripts/bundle.ts >&2
mkdir -p dist/collector
node_modules/.bin/tsx collector/generate/main.ts dist/collector/mpi_wrappers.c >&2
sh collector/build.sh --save-sum

# Other systems can read recordings, but not make them.
if [ "${1-}" = --collector ] && [ "$(uname -s)" = Linux ]; then
  sh collector/build.sh
  # For a copy of bin/ranklens, which some launchers start in its place.
  cache=${XDG_CACHE_HOME:-${HOME-}/.cache}/ranklens
  name=$(pwd | cksum)
  { mkdir -p -- "$cache" && ln -sfn -- "$PWD/bin/ranklens" "$cache/installation-${name%% *}"; } 2>/dev/null || :
fi
