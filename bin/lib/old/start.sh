# shellcheck shell=sh disable=SC2154,SC2034 # the files of this folder share their variables
# Records the program of an old command line.

# shellcheck source=bin/lib/collector.sh
. "$_rl_root/bin/lib/collector.sh"
# shellcheck source=bin/lib/attachable.sh
. "$_rl_root/bin/lib/attachable.sh"
# shellcheck source=bin/lib/job.sh
. "$_rl_root/bin/lib/job.sh"

_rl_is_launcher() {
  case ${1##*/} in
  mpirun* | mpiexec* | orterun* | prterun | srun | aprun | jsrun) return 0 ;;
  *) return 1 ;;
  esac
}

# _rl_start PROGRAM [ARGUMENT...]: records in $_rl_output, or a new folder if that is empty, and never returns.
_rl_start() {
  [ $# -gt 0 ] || _rl_usage "$_rl_tool needs a program to run"
  _rl_guard_job
  # Ranks can't agree on a new name, so they share the one that `ranklens record` uses.
  [ -n "$_rl_output" ] || _rl_output=${_rl_rank:+ranklens-recording}
  if [ -n "$_rl_workdir" ]; then
    case $_rl_output in /*) ;; *) _rl_output=$PWD/$_rl_output ;; esac
    case $_rl_log in '' | /*) ;; *) _rl_log=$PWD/$_rl_log ;; esac
    case $1 in /*) ;; */*) [ ! -e "$1" ] || { _rl_program=$PWD/$1 && shift && set -- "$_rl_program" "$@"; } ;; esac
    CDPATH='' cd -- "$_rl_workdir" 2>/dev/null || _rl_fail 1 "can't enter the working folder $_rl_workdir. Check its path."
    # The job is to have the new PWD.
    _rl_shell_exports=${_rl_shell_exports#PWD }
  fi
  _rl_check_variables
  _rl_mark_attempt "$_rl_output"
  _rl_find "$1"
  shift
  set -- ${_rl_cpus:+taskset -c "$_rl_cpus"} "$_rl_program" "$@"
  { _rl_check_attachable "$_rl_program" && _rl_prepare && _rl_open_folder; } || _rl_exec "$@"

  _rl_next=_rl_exec
  if [ -n "$_rl_prints" ] && [ "${_rl_rank:-0}" = 0 ]; then
    export RANKLENS_JOB_LOG="$_rl_log" RANKLENS_JOB_VIEWS="$_rl_views" RANKLENS_JOB_FORMAT="$_rl_format" \
      RANKLENS_JOB_LIMIT="$_rl_limit" RANKLENS_JOB_FROM="$_rl_from" RANKLENS_JOB_TO="$_rl_to" RANKLENS_JOB_RANK="$_rl_rank"
    # A log may be any of our descriptors.
    _rl_next=_rl_supervise _rl_flags=${_rl_log:+h} _rl_after=$_rl_root/bin/lib/old/after.sh
  fi
  if [ -z "$_rl_rank" ] || _rl_is_launcher "$_rl_program"; then _rl_hook_launchers $_rl_next "$@"; fi
  $_rl_next "$@"
}
