#!/bin/sh
# Prints the path of a collector library that suits this machine, building it first if there is none.
# The starter, which starts and supervises jobs, is built beside it.
# On failure prints one line on standard error and exits 1. `npm run build` calls it with --save-sum, and must be
# run again after a change to the sources.
#
# Every rank runs this, and all at once. A library appears by rename, so correctness never depends on the
# lock, which only saves the ranks from all compiling.

set -u
unset LD_PRELOAD CDPATH IFS
# Launchers may pass no PATH, and the compiler needs one to find its own parts.
export PATH="${PATH:+$PATH:}/usr/bin:/bin" LC_ALL=C

compiler=${RANKLENS_CC:-cc}
extra_flags=${RANKLENS_CFLAGS-}
generated=dist/collector/mpi_wrappers.c
saved_sum=dist/collector/sources.sum
library=libranklens.so
starter=ranklens-starter

fail() {
  printf 'ranklens: not recording: %s\n' "$1" >&2
  exit 1
}

# Without this, a key with a part missing would start a build that can't succeed.
fail_to_fork() {
  fail 'no process can be started. Check ulimit -u.'
}

found() {
  printf '%s\n' "$1/$library"
  exit 0
}

# list_sources FOLDER: adds to $inputs everything that is built from, and to $sources the library's C files.
list_sources() {
  for path in "$1"/*; do
    case $path in
    collector/test | collector/generate) ;;
    collector/starter/*) inputs="$inputs $path" ;;
    *.c) inputs="$inputs $path" sources="$sources $path" ;;
    *) if [ -d "$path" ]; then list_sources "$path"; else inputs="$inputs $path"; fi ;;
    esac
  done
}

# Sets $sum, which names the sources.
sum_sources() {
  inputs=$generated sources=$generated
  list_sources collector
  # shellcheck disable=SC2086 # the project's own file names, which have no spaces
  sum=$(cat $inputs | cksum) || fail_to_fork
}

# Sets $key, which names the sources, the compiler's options, the processor and the C library.
make_key() {
  libc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || fail 'the collector needs Linux with glibc.'
  options=$(printf '%s\n' "$compiler" "$extra_flags" | cksum) || fail_to_fork
  key=$(uname -m)-glibc${libc##* }-${sum%% *}-${options%% *} || fail_to_fork
}

# LD_PRELOAD splits on spaces and colons, and expands $LIB and the like.
preloadable() {
  case $1 in
  *[[:space:]]* | *:* | *'$'*) return 1 ;;
  /*) return 0 ;;
  *) return 1 ;;
  esac
}

# Whoever can write to a cache can run code in the user's job, so one in a shared folder must be ours alone.
private() {
  [ -d "$1" ] || mkdir -m 700 -- "$1" 2>/dev/null
  [ "$(stat -c '%F %u %a' -- "$1" 2>/dev/null)" = "directory $user 700" ]
}

# each_cache use|build: tries this key's folder in each cache, best first. Returns only if none served.
each_cache() {
  for cache in "$chosen_cache" "$PWD/dist/native" "${XDG_CACHE_HOME:-${HOME:-.}/.cache}/ranklens"; do
    preloadable "$cache" && try_folder "$1" "$cache/$key"
  done
  user=${user:-$(id -u)}
  for cache in "${TMPDIR:-/tmp}/ranklens-$user" "/tmp/ranklens-$user"; do
    preloadable "$cache" || continue
    [ "$1" = build ] || [ -d "$cache" ] || continue
    private "$cache" && try_folder "$1" "$cache/$key"
  done
}

try_folder() {
  if [ "$1" = build ]; then build_in "$2"; else use_if_built "$2"; fi
}

# -x is also false on a file system mounted noexec, from which a library can't be loaded.
use_if_built() {
  [ ! -x "$1/$library" ] || found "$1"
}

# Whether a library could be written to this folder and loaded from it.
usable() {
  probe=$1/probe.$host.$$
  { mkdir -p -- "$1" && echo >"$probe" && chmod +x "$probe"; } 2>/dev/null && [ -x "$probe" ]
  verdict=$?
  rm -f -- "$probe" 2>/dev/null
  return $verdict
}

# needs_only_glibc FILE: programs would fail to start wherever another library is absent.
needs_only_glibc() {
  needs=$(readelf -d -- "$1") || return 1
  printf '%s\n' "$needs" | grep NEEDED | grep -Ev '\[(libc|libdl|libpthread|librt|libm|ld-linux[^.]*)\.so\.[0-9]\]' ||
    return 0
  echo "$compiler links in these libraries, which are not glibc's."
  is_wrapper=true
  return 1
}

# suits_old_glibc FILE: a container's programs are given the library too, and their glibc may be older.
suits_old_glibc() {
  needs=$(readelf -V -- "$1") || return 1
  printf '%s\n' "$needs" | grep 'Name: GLIBC_' | grep -Ev 'GLIBC_2\.(1?[0-9]|2[0-8])[. ]' || return 0
  echo "$compiler makes the collector need these symbol versions, which glibc 2.28 lacks."
  return 1
}

# compile_stub NAME FUNCTION...: glibc 2.34 moved these functions into libc, under new symbol versions. Linked
# with a stub of the library that had them, the collector asks for that library and for no version, which
# suits old and new alike.
compile_stub() {
  name=$1
  shift
  printf 'void %s(void) {}\n' "$@" >"$work/stub.c"
  # shellcheck disable=SC2086 # the compiler is a list of words
  $compiler -w -fPIC -shared -nostdlib "$work/stub.c" -Wl,-soname,"$name" -o "$work/$name"
}

# compile_library [FLAG]
compile_library() {
  # shellcheck disable=SC2086 # the compiler and the flags are lists of words
  $compiler -std=gnu11 -O2 -g -fPIC -shared -fvisibility=hidden -fasynchronous-unwind-tables -D_GNU_SOURCE \
    -ftls-model=initial-exec -I collector ${1-} $extra_flags $sources -Wl,-z,now -Wl,--build-id -o "$work/$library" \
    -Wl,--no-as-needed "$work/libdl.so.2" "$work/libpthread.so.0" -Wl,--as-needed
}

compile_starter() {
  # shellcheck disable=SC2086 # the compiler and the flags are lists of words
  $compiler -std=gnu11 -O2 -D_GNU_SOURCE -I collector $extra_flags collector/starter/*.c -o "$work/$starter" \
    -Wl,--as-needed
}

# Builds both in $work.
compile() {
  compile_starter && needs_only_glibc "$work/$starter" &&
    compile_stub libdl.so.2 dladdr dladdr1 dlclose dlerror dlinfo dlopen dlsym dlvsym &&
    compile_stub libpthread.so.0 pthread_attr_getstack pthread_attr_getstacksize pthread_attr_setstack \
      pthread_attr_setstacksize pthread_detach pthread_getattr_np pthread_getcpuclockid pthread_join pthread_key_create \
      pthread_once pthread_setspecific || return 1
  # Link-time optimisation takes a quarter off the cost of an MPI call, but not every linker has it.
  { compile_library -flto && check_library; } || { ! $is_wrapper && compile_library && check_library; }
}

check_library() {
  needs_only_glibc "$work/$library" && suits_old_glibc "$work/$library" &&
    # An unresolved symbol would stop the user's program from starting; let it stop this one.
    env -u RANKLENS_DIR LD_PRELOAD="$work/$library" sh -c :
}

# A site's wrapper, such as Cray's cc, links in the site's libraries. The system's own compiler then stands in.
compile_with_plain_compiler() {
  for compiler in "$compiler" gcc /usr/bin/gcc /usr/bin/cc; do
    command -v "${compiler%% *}" >/dev/null || continue
    is_wrapper=false
    compile && return 0
    $is_wrapper || break
  done
  return 1
}

fail_with_log() {
  fail "$compiler could not build the collector; see $1/failed.log. RANKLENS_CC chooses another compiler."
}

# Builds while holding $lock, and exits.
build_locked() {
  folder=$1 work=$1/partial.$host.$$
  trap 'rm -rf -- "$work" "$work.log" "$folder"/lock.*' EXIT
  trap 'exit 1' HUP INT TERM
  use_if_built "$1"
  rm -f -- "$1/failed.log"
  # The library appears last, since it stands for both.
  if {
    mkdir -p -- "$work" && compile_with_plain_compiler &&
      mv -f -- "$work/$starter" "$1/$starter" && mv -f -- "$work/$library" "$1/$library"
  } >"$work.log" 2>&1; then
    found "$1"
  fi
  mv -f -- "$work.log" "$1/failed.log" 2>/dev/null
  fail_with_log "$1"
}

# Waits for the holder of $lock. Returns 0 once it lets go, 1 if it is dead, 2 after a minute.
wait_for_builder() {
  [ -z "$(find "$lock" -mmin +2 2>/dev/null)" ] || return 1
  polls=0
  while [ -e "$lock" ]; do
    if { read -r holder_pid holder_host <"$lock"; } 2>/dev/null && [ "$holder_host" = "$host" ]; then
      [ -d "/proc/$holder_pid" ] || [ ! -e "$lock" ] || return 1
    fi
    polls=$((polls + 1))
    [ $polls -le 120 ] || return 2
    sleep 0.5
  done
}

# Exits, unless the folder is unusable. An abandoned lock is never broken, since two waiters could each
# break the other's: they all move on to the next number instead.
build_in() {
  usable "$1" || return 0
  number=1 timeouts=0 tries=0
  while [ $timeouts -lt 2 ] && [ $tries -lt 100 ]; do
    lock=$1/lock.$number
    if (set -C && echo "$$ $host" >"$lock") 2>/dev/null; then
      build_locked "$1"
    fi
    wait_for_builder
    outcome=$?
    use_if_built "$1"
    case $outcome in
    0) [ ! -e "$1/failed.log" ] || fail_with_log "$1" ;;
    1) number=$((number + 1)) ;;
    *) number=$((number + 1)) timeouts=$((timeouts + 1)) ;;
    esac
    tries=$((tries + 1))
  done
  fail "another process is still building the collector in $1. Run the job again once it has finished."
}

case ${RANKLENS_CACHE-} in
'' | /*) chosen_cache=${RANKLENS_CACHE-} ;;
*) chosen_cache=$PWD/$RANKLENS_CACHE ;;
esac
case $0 in
*/*) cd -P -- "${0%/*}/.." ;;
*) cd -P .. ;;
esac || exit 1

[ -f $generated ] ||
  fail "$PWD is not built. In a checkout, run 'npm ci && npm run build'; from a git URL, install without --ignore-scripts."
if [ "${1-}" = --save-sum ]; then
  sum_sources
  echo "$sum" >$saved_sum
  exit
fi

# The saved sum spares every rank from reading all the sources. A library is never built under it unchecked.
user=
if { read -r sum <$saved_sum; } 2>/dev/null; then
  make_key
  each_cache use
fi
sum_sources
make_key
each_cache use

command -v "${compiler%% *}" >/dev/null 2>&1 ||
  fail "the collector is not built for this machine, and there is no C compiler ($compiler). Install one or set RANKLENS_CC."
host=$(uname -n)
each_cache build
fail 'there is no folder to build the collector in. Set RANKLENS_CACHE to a writable path without spaces.'
