# shellcheck shell=sh disable=SC2154,SC2034 # it shares variables with the script that sources it
# A job that is recorded from outside its launcher, by `run` or an old command line.

# shellcheck source=bin/lib/launchers/hooks.sh
. "$_rl_root/bin/lib/launchers/hooks.sh"
# shellcheck source=bin/lib/node.sh
. "$_rl_root/bin/lib/node.sh"

# _rl_check_launch COMMAND...: the doctor's warnings. If Node fails or hangs, the job starts without them.
_rl_check_launch() {
  _rl_try_node 15 "$_rl_root/dist/cli/before-run.js" "$@" 3>&2 >&3 2>/dev/null 3>&-
}

# After _rl_prepare, attaches the collector for the folder $_rl_output. If that is empty, makes one that no other run has.
_rl_open_folder() {
  if [ -z "$_rl_output" ]; then
    _rl_name=ranklens-$(command -p date +%Y%m%d-%H%M%S) _rl_count=1
    _rl_output=$_rl_name
    until command -p mkdir -- "$_rl_output" 2>/dev/null || [ ! -e "$_rl_output" ]; do
      _rl_count=$((_rl_count + 1))
      _rl_output=$_rl_name-$_rl_count
    done
    export RANKLENS_JOB_IS_NEW_FOLDER=yes
  fi
  _rl_user_preload=$_rl_preload
  _rl_attach "$_rl_output" && _rl_name_launch
}

# _rl_supervise COMMAND...: never returns. The starter runs the job and then the script $_rl_after; see
# collector/starter/run.h for $_rl_flags. A command with a run id gets a launch file, by which a report knows of a job that
# failed or recorded nothing.
_rl_supervise() {
  _rl_launch_file=
  if [ -n "${_rl_run_id-}" ]; then
    _rl_launch_file=$RANKLENS_DIR/$(command -p date +%s%N).$_rl_run_id.launch
    { true >"$_rl_launch_file"; } 2>/dev/null
    [ -z "${_rl_attempt-}" ] || command -p rm -f -- "$_rl_attempt"
  fi
  export RANKLENS_JOB_FOLDER="$_rl_output" RANKLENS_JOB_LAUNCH_FILE="$_rl_launch_file" \
    RANKLENS_JOB_PRELOAD="$_rl_user_preload" RANKLENS_JOB_STARTER="$_rl_starter"
  _rl_hand_over run "$_rl_flags" "$_rl_launch_file" "$_rl_after" "$@"
}
