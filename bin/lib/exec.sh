# shellcheck shell=sh disable=SC2154 # _rl_root, _rl_preload and _rl_blocked are set by bin/ranklens
# Replacing this shell with a program, leaving no trace of the shell.

# shellcheck source=bin/lib/messages.sh
. "$_rl_root/bin/lib/messages.sh"

# The variables that a shell exports unasked, and those that it changes if they were exported.
_rl_shell_exports='PWD OLDPWD SHLVL _'
_rl_shell_changes='IFS OPTIND OPTERR PPID PS1 PS2 PS4 LINENO RANDOM SECONDS BASH BASH_VERSION BASHOPTS SHELLOPTS POSIXLY_CORRECT'

# Set once the collector is built.
_rl_starter=

# _rl_find NAME: sets _rl_program to what exec should be given, or exits with 127 or 126 as a shell would.
_rl_find() {
  _rl_program=$1
  case $1 in
  */*) ;;
  *)
    _rl_find_bare "$1" || _rl_fail 127 "$1: command not found. Check its name and PATH."
    return
    ;;
  esac
  [ -e "$1" ] || _rl_fail 127 "$1: no such file. Check the program's path."
  [ ! -d "$1" ] || _rl_fail 126 "$1 is a folder. Name the program to run."
  [ -x "$1" ] || _rl_fail 126 "$1 is not executable. Try chmod +x."
}

# Open MPI and srun also look in the working folder, and Open MPI 4 first in the folders of --path. They
# leave that search to whatever they start in front of the program.
_rl_find_bare() {
  _rl_folders=${OMPI_exec_path:+$OMPI_exec_path:}
  while [ -n "$_rl_folders" ]; do
    _rl_try "${_rl_folders%%:*}/$1" && return
    _rl_folders=${_rl_folders#*:}
  done
  command -v -- "$1" >/dev/null 2>&1 && return
  [ -n "${OMPI_COMM_WORLD_RANK-}${SLURM_STEP_ID-}" ] && _rl_try "./$1"
}

_rl_try() {
  [ -f "$1" ] && [ -x "$1" ] && _rl_program=$1
}

# Prints, quoted for eval, the entries of our original environment that a shell does not pass on as they were: those
# above, and those whose names are not identifiers. bash's exported functions are among them: `module`, on most clusters.
_rl_original_variables() {
  _rl_script=
  for _rl_name in $_rl_shell_exports $_rl_shell_changes; do _rl_script="$_rl_script/^$_rl_name=/b quote;"; done
  LC_ALL=C command -p sed -z -n -e "$_rl_script" -e '/^[A-Za-z_][A-Za-z0-9_]*=/d' -e '/^[^-=][^=]*=/!d' \
    -e ':quote' -e "s/'/'\\\\''/g" -e "s/^/'/" -e "s/\$/' /p" "/proc/$$/environ" 2>/dev/null | LC_ALL=C command -p tr -d '\0'
}

# _rl_hand_over ARGUMENT...: becomes the starter, which undoes what the shell did before it runs a job. It is told how
# by RANKLENS_JOB_* variables, which the job doesn't get: the signals to block, the names to unset, and the entries to set.
_rl_hand_over() {
  eval "_rl_export_entries $(_rl_original_variables)" '${_rl_preload:+"LD_PRELOAD=$_rl_preload"}'
  export RANKLENS_JOB_BLOCKED="$_rl_blocked" RANKLENS_JOB_UNSET="$_rl_shell_exports"
  trap - EXIT
  exec "$_rl_starter" "$@"
}

_rl_export_entries() {
  _rl_count=0
  for _rl_entry; do
    # The kernel refuses a longer entry than 128 kB, which the prefix could make of it.
    [ ${#_rl_entry} -lt 131000 ] || continue
    _rl_count=$((_rl_count + 1))
    export "RANKLENS_JOB_SET_$_rl_count=$_rl_entry"
  done
}

# _rl_exec PROGRAM [ARGUMENT...]: never returns. Where nothing could be built, env does most of the starter's work.
_rl_exec() {
  [ -z "$_rl_starter" ] || _rl_hand_over exec "$@"
  _rl_words=
  for _rl_name in $_rl_shell_exports; do _rl_words="$_rl_words -u $_rl_name"; done
  _rl_words="$_rl_words $(_rl_original_variables)"
  trap - EXIT
  [ -z "$_rl_preload" ] || export LD_PRELOAD="$_rl_preload"
  case $1 in
  *=*) exec "$@" ;; # env would take it for a variable
  *) eval "exec /usr/bin/env $_rl_words \"\$@\"" ;;
  esac
}
