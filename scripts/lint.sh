#!/bin/bash
# Runs every static check, even after one has failed, and exits 1 if any did.

set -uo pipefail
cd -- "$(dirname -- "$0")/.." || exit 1
PATH=$PWD/node_modules/.bin:$PATH

# Tracked and new files that match the patterns, separated by NULs.
files() {
  git ls-files -z --cached --others --exclude-standard -- "$@" | while IFS= read -r -d '' file; do
    [[ ! -f $file ]] || printf '%s\0' "$file"
  done
}

c_format() {
  files '*.c' '*.h' '*.cpp' | xargs -0 clang-format --dry-run --Werror
}

# The options are those of collector/build.sh, with warnings on.
c_tidy() {
  files 'collector/*.c' ':!collector/test' | xargs -0 -P "$(nproc)" -I '{}' \
    clang-tidy --quiet '{}' -- -std=gnu11 -D_GNU_SOURCE -I collector -Wall -Wextra -fno-caret-diagnostics
}

shell_scripts() {
  files '*.sh' bin examples/jobs .ci/run | xargs -0 shellcheck --external-sources
}

failed=()
check() {
  echo "== $1"
  "${@:2}" || failed+=("$1")
}

check Biome biome ci --error-on-warnings
check tsc tsc
check 'tsc (web)' tsc -p web
check imports tsx scripts/check-imports.ts
check clang-format c_format
check clang-tidy c_tidy
check shellcheck shell_scripts

if ((${#failed[@]} > 0)); then
  printf 'Failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
