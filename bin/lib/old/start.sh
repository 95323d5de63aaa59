# shellcheck shell=sh disable=SC2154,SC2034 # the files of this folder share their variables
# Records the program of an old command line.

# shellcheck source=bin/lib/collector.sh
. "$_rl_root/bin/lib/collector.sh"
# shellcheck source=bin/lib/attachable.sh
. "$_rl_root/bin/lib/attachable.sh"

# Sets $_rl_rank and $_rl_size, which are empty outside a launcher. As in src/model/launcher.ts, the innermost
# launcher counts, and Slurm's batch and interactive steps have ten-digit numbers or none.
_rl_find_rank() {
  _rl_rank=${OMPI_COMM_WORLD_RANK-${PMI_RANK-${PALS_RANKID-${PMIX_RANK-}}}}
  _rl_size=${OMPI_COMM_WORLD_SIZE-${PMI_SIZE-}}
  case ${SLURM_STEP_ID-} in
  '' | ??????????*) ;;
  *) _rl_rank=${_rl_rank:-${SLURM_PROCID-}} _rl_size=${_rl_size:-${SLURM_STEP_NUM_TASKS-}} ;;
  esac
  case $_rl_size in
  0* | *[!0-9]*) _rl_size= ;;
  esac
}

_rl_is_launcher() {
  case ${1##*/} in
  mpirun* | mpiexec* | orterun* | prterun | srun | aprun | jsrun) return 0 ;;
  *) return 1 ;;
  esac
}

# _rl_start PROGRAM [ARGUMENT...]: records in $_rl_output, and never returns.
_rl_start() {
  [ $# -gt 0 ] || _rl_usage "$_rl_tool needs a program to run"
  if [ -z "$_rl_output" ]; then
    # Ranks can't agree on a new name, so they share the one that `ranklens record` uses.
    _rl_output=ranklens-recording
    [ -n "$_rl_rank" ] || _rl_output=ranklens-$(command -p date +%Y%m%d-%H%M%S)
  fi
  if [ -n "$_rl_workdir" ]; then
    case $_rl_output in /*) ;; *) _rl_output=$PWD/$_rl_output ;; esac
    case $_rl_log in '' | /*) ;; *) _rl_log=$PWD/$_rl_log ;; esac
    case $1 in /*) ;; */*) [ ! -e "$1" ] || { _rl_program=$PWD/$1 && shift && set -- "$_rl_program" "$@"; } ;; esac
    CDPATH='' cd -- "$_rl_workdir" 2>/dev/null || _rl_fail 1 "can't enter the working folder $_rl_workdir. Check its path."
  fi
  _rl_find "$1"
  shift
  set -- ${_rl_cpus:+taskset -c "$_rl_cpus"} "$_rl_program" "$@"
  { _rl_check_attachable "$_rl_program" && _rl_attach "$_rl_output"; } || _rl_exec "$@"
  _rl_name_launch

  # Node works out the launchers' hooks, as for `ranklens run`, and is gone before the program starts.
  if { [ -z "$_rl_rank" ] || _rl_is_launcher "$_rl_program"; } && command -v node >/dev/null 2>&1; then
    eval "$(node "$_rl_root/dist/cli/launcher-hooks.js" "$RANKLENS_DIR" "$@" </dev/null)"
  fi
  if [ -z "$_rl_prints" ] || [ "${_rl_rank:-0}" != 0 ]; then _rl_exec "$@"; fi
  _rl_supervise "$@"
  trap - HUP INT QUIT TERM USR1 USR2
  _rl_report_after "$_rl_status" "$_rl_child"
  exit "$_rl_status"
}

# Passes a signal on, unless the program has had it too: a terminal and a launcher signal the whole group.
_rl_forward() {
  _rl_is_interrupted=yes
  case $1 in
  INT | QUIT)
    read -r _rl_stat <"/proc/$$/stat"
    # shellcheck disable=SC2086 # numbers: the third is our group, and the sixth the terminal's foreground
    set -- "$1" ${_rl_stat##*) }
    [ "$4" != "$7" ] || return 0
    ;;
  USR?) [ -z "$_rl_rank" ] || return 0 ;;
  esac
  kill -s "$1" "$_rl_child" 2>/dev/null
}

# Runs a command as our child, and sets $_rl_child and $_rl_status. Traps run only during `wait`, so it has to be
# a background job, from which the shell takes standard input, SIGINT and SIGQUIT. It gets all three back.
_rl_supervise() {
  # A launcher may have taken every descriptor that a shell can name; its pipe can then be opened again.
  _rl_keep='' _rl_restore="</proc/$$/fd/0"
  for _rl_spare in 3 4 5 6 7 8 9; do
    [ -e "/proc/$$/fd/$_rl_spare" ] || _rl_keep="$_rl_spare<&0" _rl_restore="<&$_rl_spare $_rl_spare<&-"
  done
  [ -e "/proc/$$/fd/0" ] || _rl_keep='' _rl_restore=''
  eval "{ _rl_become \"\$@\" $_rl_restore & } $_rl_keep"
  _rl_child=$!
  for _rl_signal in HUP INT QUIT TERM USR1 USR2; do
    # shellcheck disable=SC2064 # the name is fixed now
    trap "_rl_forward $_rl_signal" $_rl_signal
  done
  _rl_is_interrupted=yes
  while [ -n "$_rl_is_interrupted" ]; do
    _rl_is_interrupted=
    wait "$_rl_child" 2>/dev/null
    _rl_status=$?
  done
}

_rl_become() {
  trap - INT QUIT
  read -r RANKLENS_PID _rl_stat </proc/self/stat
  export RANKLENS_PID
  # dash lets no trap undo it, so env must, for those of the two that our caller did not ignore.
  case ${BASH_VERSION:+=}$1 in
  *=*) _rl_reset= ;; # bash needs no help, and env would take such a program for a variable
  *) _rl_reset=$(command -p sed -n 's/^SigIgn:.*[0189]$/INT,QUIT/p;s/^SigIgn:.*[45cd]$/INT/p;s/^SigIgn:.*[23ab]$/QUIT/p' "/proc/$$/status") ;;
  esac
  if [ -n "$_rl_reset" ] && /usr/bin/env --default-signal true 2>/dev/null; then
    set -- /usr/bin/env --default-signal="$_rl_reset" "$@"
  fi
  _rl_exec "$@"
}

# _rl_quoted WORD: prints it so that a shell reads it back unchanged.
_rl_quoted() {
  case $1 in
  *[!A-Za-z0-9_./+@%=:,-]*) printf "'%s'" "$(printf '%s\n' "$1" | command -p sed "s/'/'\\\\''/g")" ;;
  *) printf %s "$1" ;;
  esac
}

# _rl_report_after STATUS PID: the report on a program that has just ended, whose output is not ours to use.
_rl_report_after() {
  if ! command -v node >/dev/null 2>&1; then
    _rl_note "there is no node on PATH to print the report. Elsewhere, run: ranklens report $(_rl_quoted "$_rl_output")"
    return
  fi
  # After a failure the launcher is waiting for this rank's exit to stop the others.
  _rl_patience=0
  [ -z "$_rl_rank" ] || [ "$1" != 0 ] || _rl_patience=5
  _rl_run=$(node "$_rl_root/dist/cli/await-run.js" "$_rl_output" "$2" $_rl_patience </dev/null) || return
  _rl_log=${_rl_log:-%2}
  _rl_to_log _rl_print_views ${_rl_run:+--run "$_rl_run"} -- "$_rl_output"
  [ "$_rl_format$_rl_log" != text%2 ] || printf 'More: ranklens report %s --view NAME\n' "$(_rl_quoted "$_rl_output")" >&2
}
