# shellcheck shell=sh disable=SC2154,SC2034 # it shares variables with bin/ranklens and the files that it sources
# `ranklens record` and `ranklens run`: their options, and what each then does.

# shellcheck source=bin/lib/collector.sh
. "$_rl_root/bin/lib/collector.sh"
# shellcheck source=bin/lib/attachable.sh
. "$_rl_root/bin/lib/attachable.sh"

_rl_shared_help="  --rate N          samples a second of CPU time, for each thread, 1 to $_rl_max_rate (default: 200)
  --budget MB       timeline size for each process, 1 to $_rl_max_budget (default: 32)"

_rl_record_help="Usage: ranklens record [-o DIR] [--rate N] [--budget MB] [--] PROGRAM [ARGUMENT...]

Records one process and exits as it does. Put it after the launcher:

  mpirun -np 4 ranklens record -o results -- ./app
  ranklens report results

Options:
  -o, --output DIR  folder that all ranks write to (default: ./ranklens-recording)
$_rl_shared_help
  -h, --help        show this help"

_rl_run_help="Usage: ranklens run [OPTION...] [--] COMMAND...

Records a whole command, with its launcher, and ends as it does. Prints the
report to standard error, and writes it as a page:

  ranklens run -- mpirun -np 4 ./app

Options:
  -o, --output DIR  folder for the recording and report.html (default: ranklens-DATE-TIME)
$_rl_shared_help
  --source          put the text of the costly source lines in the page
  --no-report       only record, and leave the report and its page to 'ranklens report'
  --no-doctor       make no checks before the launch, and don't read the command's error output
  -h, --help        show this help"

_rl_usage() {
  _rl_fail 2 "$1. See ranklens $_rl_command --help."
}

# _rl_check_range MAXIMUM
_rl_check_range() {
  _rl_is_in_range "$_rl_value" "$1" || _rl_usage "$_rl_option takes a whole number from 1 to $1, not '$_rl_value'"
}

# _rl_set_option OPTION VALUE
_rl_set_option() {
  _rl_option=$1 _rl_value=$2
  [ "$_rl_option" != --output ] || _rl_option=-o
  case $_rl_given in
  *" $_rl_option "*) _rl_usage "$_rl_option is given twice" ;;
  esac
  _rl_given="$_rl_given $_rl_option "
  case $_rl_option in
  --rate) _rl_check_range "$_rl_max_rate" && export RANKLENS_RATE="$_rl_value" ;;
  --budget) _rl_check_range "$_rl_max_budget" && export RANKLENS_BUDGET_MB="$_rl_value" ;;
  *)
    case $_rl_value in
    '') _rl_usage '-o needs a folder. Is a shell variable unset' ;;
    -*) _rl_usage "-o needs a folder, not '$_rl_value'. For a folder of that name, write ./$_rl_value" ;;
    esac
    _rl_output=$_rl_value
    ;;
  esac
}

_rl_output='' _rl_given='' _rl_reports=yes _rl_diagnoses=yes _rl_shows_source=''
while [ $# -gt 0 ]; do
  case $_rl_command:$1 in
  run:--no-report) _rl_reports= ;;
  run:--no-doctor) _rl_diagnoses= ;;
  run:--source) _rl_shows_source=yes ;;
  run:--no-source) _rl_shows_source= ;;
  "$_rl_command":-h | "$_rl_command":--help)
    trap - EXIT
    if [ "$_rl_command" = run ]; then printf '%s\n' "$_rl_run_help"; else printf '%s\n' "$_rl_record_help"; fi
    exit 0
    ;;
  "$_rl_command":--) shift && break ;;
  "$_rl_command":-o?*) _rl_set_option -o "${1#-o}" ;;
  "$_rl_command":-*)
    _rl_takes_value "${1%%=*}" || _rl_usage "$_rl_command has no option $1"
    case $1 in
    *=*) _rl_set_option "${1%%=*}" "${1#*=}" ;;
    *)
      [ $# -ge 2 ] || _rl_usage "$1 needs a value"
      _rl_set_option "$1" "$2"
      shift
      ;;
    esac
    ;;
  *) break ;;
  esac
  shift
done
[ $# -gt 0 ] || _rl_usage "$_rl_command needs a program to run"

_rl_record() {
  _rl_find "$1"
  shift
  _rl_check_attachable "$_rl_program" && _rl_prepare && _rl_attach "$_rl_output" && _rl_name_launch
  _rl_exec "$_rl_program" "$@"
}

_rl_run() {
  # shellcheck source=bin/lib/job.sh
  . "$_rl_root/bin/lib/job.sh"
  _rl_find "$1"
  shift
  # A static launcher's ranks can still be recorded, so only a program that can't be started with the collector is named.
  _rl_find_obstacle "$_rl_program" || {
    _rl_name_obstacle
    _rl_exec "$_rl_program" "$@"
  }
  _rl_prepare || _rl_exec "$_rl_program" "$@"
  [ -z "$_rl_diagnoses" ] || _rl_check_launch "$_rl_program" "$@"
  _rl_open_folder || _rl_exec "$_rl_program" "$@"
  export RANKLENS_JOB_REPORTS="$_rl_reports" RANKLENS_JOB_DIAGNOSES="$_rl_diagnoses" RANKLENS_JOB_SOURCE="$_rl_shows_source"
  _rl_flags=${_rl_diagnoses:+w} _rl_after=$_rl_root/bin/lib/after.sh
  _rl_hook_launchers _rl_supervise "$_rl_program" "$@"
}

# Inside `ranklens run`, the run's folder is the default.
[ "$_rl_command" = run ] || _rl_output=${_rl_output:-${RANKLENS_DIR:-ranklens-recording}}
_rl_check_variables
_rl_mark_attempt "$_rl_output"
"_rl_$_rl_command" "$@"
