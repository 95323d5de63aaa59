# shellcheck shell=sh disable=SC2154 # the files of this folder share their variables
# The files and folders that are made before a program starts, where there may be no Node.

# _rl_can_start PROGRAM: false if _rl_start will refuse it, and so nothing should be made or moved.
_rl_can_start() {
  (
    if [ -n "$_rl_workdir" ]; then
      case $1 in /*) ;; */*) [ ! -e "$1" ] || set -- "$PWD/$1" ;; esac
      CDPATH='' cd -- "$_rl_workdir" || exit
    fi
    _rl_find "$1"
  ) 2>/dev/null
}

# _rl_spare_inputs FILE COMMAND...: refuses a FILE that is a program, or that the command is given.
_rl_spare_inputs() {
  _rl_file=$1
  shift
  [ -f "$_rl_file" ] || return 0
  case $_rl_file in /dev/stdout | /dev/stderr | /dev/fd/*) return 0 ;; esac
  case $(command -p od -An -N4 -tx1 -- "$_rl_file" 2>/dev/null) in
  ' 7f 45 4c 46' | ' 23 21'*) _rl_fail 2 "$_rl_file is a program, and would be lost. Name another file." ;;
  esac
  for _rl_word in /dev/stdin "$@"; do
    # shellcheck disable=SC3013 # -ef is in every Linux sh, and in POSIX since 2024
    if [ "$_rl_word" -ef "$_rl_file" ] || [ "${_rl_word#*=}" -ef "$_rl_file" ]; then
      _rl_fail 2 "$_rl_file is an input of this command, and would be lost. Name another file."
    fi
  done
}

# _rl_move_aside FILE: to FILE.old, or FILE.old2 and so on. The new name is first taken by an empty file, onto which
# mv can't move the folder that a quicker rank has made at FILE.
_rl_move_aside() {
  _rl_aside=$1.old _rl_count=1
  until [ ! -e "$_rl_aside" ] && (set -C && : >"$_rl_aside") 2>/dev/null; do
    _rl_count=$((_rl_count + 1))
    _rl_aside=$1.old$_rl_count
    [ -f "$1" ] && [ "$_rl_count" -lt 100 ] || return 0
  done
  if command -p mv -fT -- "$1" "$_rl_aside" 2>/dev/null; then
    _rl_say "the file $1 is now $_rl_aside."
  else
    command -p rm -f -- "$_rl_aside"
  fi
}

# Sets $_rl_launch to what all ranks of this launch have in common, as in src/model/launcher.ts. Hydra gives nothing.
_rl_find_launch() {
  if [ -n "${OMPI_COMM_WORLD_RANK-}" ]; then
    _rl_launch=${PMIX_NAMESPACE-}${OMPI_MCA_ess_base_jobid-}
  elif [ -n "${MPI_LOCALRANKID-}" ]; then
    _rl_launch=
  else
    _rl_launch=${PALS_APID:-${SLURM_STEP_ID:+${SLURM_JOB_ID-}.$SLURM_STEP_ID}}
  fi
  case $_rl_launch in */*) _rl_launch= ;; esac
}

# _rl_claim FOLDER: makes the folder, and is false if another collection has it. mkdir and rename are atomic, on
# shared file systems too. A launch's folder appears with the launch's name inside, by which its other ranks know it.
_rl_claim() {
  command -p mkdir -p -- "$(command -p dirname -- "$1")" 2>/dev/null
  if [ -z "$_rl_rank" ]; then
    command -p mkdir -- "$1" 2>/dev/null && return
  else
    _rl_draft=$(command -p dirname -- "$1")/.ranklens-$_rl_launch.$_rl_rank.$$
    if [ ! -e "$1" ] && command -p mkdir -- "$_rl_draft" 2>/dev/null; then
      { (: >"$_rl_draft/.launch-$_rl_launch") && command -p mv -T -- "$_rl_draft" "$1"; } 2>/dev/null ||
        command -p rm -rf -- "$_rl_draft"
    fi
    [ ! -e "$1/.launch-$_rl_launch" ] || return 0
  fi
  # Where nothing can be made, no other name would do better, and _rl_start says so.
  [ ! -e "$1" ] && [ ! -L "$1" ]
}
