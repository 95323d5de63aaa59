# shellcheck shell=sh disable=SC2154,SC2034 # the files of this folder share their variables
# AMDuProfCLI, with the options of uProf 4 and 5.

_rl_help="Usage: ranklens AMDuProfCLI collect|profile [OPTION...] PROGRAM [ARGUMENT...]
       ranklens AMDuProfCLI report -i DIR [OPTION...]
       ranklens AMDuProfCLI info --system

collect records with ranklens; profile also prints the report, to standard error.
  -o, --output-dir DIR     where the session's folder goes (default: here)
  --config NAME            names the session; CPU time, stacks, MPI and OpenMP are always recorded
  --mpi, --trace mpi       all ranks share one session
  --timer-interval MS
  -w, --working-dir DIR
  --affinity CPUS
  --env-var NAME=VALUE[:NAME=VALUE...]

report shows a recording, or uProf's own results, on standard output.
  -i, --input-dir DIR
  --detail, -g, --cutoff ROWS
  --report-output PATH     write CSV there"

_rl_action='' _rl_kind='' _rl_traced='' _rl_is_mpi=$_rl_rank
case ${1--} in
-*) ;;
collect | profile | report | translate | info) _rl_action=$1 && shift ;;
*) _rl_usage "AMDuProfCLI $1 has no equivalent" ;;
esac

_rl_apply_config() {
  case $_rl_value in
  tbp) _rl_kind=TBP ;;
  hotspots) _rl_kind=Hotspots ;;
  threading) _rl_kind=Threading ;;
  overview) _rl_kind=Overview ;;
  *)
    _rl_kind=EBP
    [ "$_rl_value" != ibs ] || _rl_kind=IBS
    _rl_ignore "--config $_rl_value" 'ranklens samples by time, as --config tbp does'
    ;;
  esac
}

_rl_apply_trace() {
  case $_rl_value in
  mpi*) _rl_is_mpi=yes _rl_traced=HPC ;;
  openmp*) _rl_traced=${_rl_traced:-Custom} ;;
  gpu*) _rl_ignore_gpu "--trace $_rl_value" ;;
  *) _rl_ignore "--trace $_rl_value" ;;
  esac
}

# A colon that no NAME= follows is part of a value, as in a search path.
_rl_apply_variables() {
  _rl_rest=$_rl_value: _rl_setting=
  while [ -n "$_rl_rest" ]; do
    _rl_piece=${_rl_rest%%:*} _rl_rest=${_rl_rest#*:}
    case ${_rl_piece%%=*} in
    "$_rl_piece" | '' | [0-9]* | *[!A-Za-z0-9_]*) _rl_setting=${_rl_setting:+$_rl_setting:$_rl_piece} ;;
    *) _rl_setting=$_rl_piece ;;
    esac
    case $_rl_setting in
    '') _rl_usage "$_rl_option takes NAME=VALUE, not '$_rl_value'" ;;
    LD_PRELOAD=*) _rl_preload=${_rl_setting#*=} ;;
    *) export "${_rl_setting?}" ;;
    esac
  done
}

_rl_apply() {
  case $1 in
  -h | --help) _rl_show_help ;;
  -v | --version) _rl_show_version ;;
  -o | --output-dir | --output) _rl_take_path output && _rl_output=$_rl_value ;;
  -i | --input-dir | --input) _rl_take_path input && _rl_input=$_rl_value ;;
  --config) _rl_take && _rl_apply_config ;;
  --trace) _rl_take && _rl_apply_trace ;;
  --mpi) _rl_is_mpi=yes ;;
  -t | --timer-interval) _rl_take && _rl_set_rate "$_rl_value" ms ;;
  -w | --working-dir) _rl_take_path workdir && _rl_workdir=$_rl_value ;;
  --affinity) _rl_take_once cpus && _rl_cpus=$_rl_value ;;
  --env-var) _rl_take && _rl_apply_variables ;;
  --detail) _rl_add_view summary flat ;;
  -g) [ "$_rl_action" != report ] || _rl_add_view top-down ;;
  --cutoff) _rl_take_count limit && _rl_limit=$_rl_value ;;
  --report-output) _rl_take_log && _rl_format=csv ;;

  # What ranklens does anyway.
  --system | --omp | --inline | --stdout | --show-percentage) ;;
  --call-graph | --call-graph-* | --mpi-impl | --mpi-scope | --openmp-impl | --openmp-scope) _rl_skip_value ;;

  -p | --pid | --tid) if [ "$_rl_action" = report ]; then _rl_skip_value && _rl_ignore; else _rl_refuse_attaching; fi ;;
  -d | --duration | --start-delay) _rl_skip_value && _rl_ignore_timing ;;
  --start-paused | -b | --terminate) _rl_ignore_timing ;;
  -a | --system-wide | --no-inherit | --imix | --disasm | --show-sys-src | --enable-log) _rl_ignore ;;
  -e | --event | --interval | -c | --cpu | -m | --mmap-pages | --data-buffer-count | -s | --sort-by | --view | --group-by | \
    --list | --metric | --thread | --log-path | --bin-path | --src-path | --symbol-* | --profiling-signal | --osrt-* | --func*)
    _rl_skip_value && _rl_ignore
    ;;
  *) _rl_ignore_unknown ;;
  esac
  _rl_refuse_spare_value
}

# Sets $_rl_output to the folder that uProf would make, so that a script's next line finds it.
_rl_name_session() {
  _rl_name=${1##*/} _rl_when=MPI
  [ -n "$_rl_is_mpi" ] || _rl_when=$(LC_ALL=C command -p date +%b-%d-%Y_%H-%M-%S)
  _rl_name=AMDuProf-${_rl_name%.*}-${_rl_kind:-${_rl_traced:-TBP}}_$_rl_when
  _rl_parent=${_rl_output:+${_rl_output%/}/}
  _rl_output=$_rl_parent$_rl_name
  if [ -z "$_rl_is_mpi" ] && _rl_can_start "$1"; then
    _rl_count=1
    until _rl_claim "$_rl_output"; do
      _rl_count=$((_rl_count + 1))
      _rl_output=$_rl_parent${_rl_name}_$_rl_count
    done
  fi
  [ -n "$_rl_parent" ] || _rl_note "recording in $_rl_output"
}

# --report-output names a .csv file or a folder. The user does not name the report.csv in a folder, so it is replaced
# only if it starts with the heading of one of our tables. In uProf's own result it would be read as uProf's.
_rl_name_report() {
  case $_rl_log in '' | %1 | %2 | *.csv | /dev/stdout | /dev/stderr | /dev/fd/*) return 0 ;; esac
  [ -d "$_rl_log" ] || [ ! -e "$_rl_log" ] || return 0
  _rl_parent=${_rl_log%/} _rl_log=${_rl_log%/}/report.csv
  if [ -e "$_rl_parent/session.uprof" ] || [ -e "$_rl_parent/cpu.db" ]; then
    _rl_fail 2 "$_rl_log would be part of the uProf result in $_rl_parent. Name another folder with --report-output."
  fi
  if [ -e "$_rl_log" ] || [ -L "$_rl_log" ]; then
    _rl_line=
    [ ! -f "$_rl_log" ] || [ -L "$_rl_log" ] || { read -r _rl_line <"$_rl_log"; } 2>/dev/null
    case $_rl_line in
    name,module,selfS* | depth,name,module,kind,total*) ;;
    *) _rl_fail 2 "$_rl_log was not written by ranklens, and would be lost. Move it, or name another folder." ;;
    esac
  fi
  command -p mkdir -p -- "$_rl_parent" 2>/dev/null
}

_rl_act() {
  # One file holds one table.
  [ "$_rl_format" != csv ] || _rl_views=${_rl_views##* }
  case $_rl_action in
  collect | profile)
    [ $# -gt 0 ] || _rl_usage "$_rl_action needs a program to run"
    if [ "$_rl_action" = profile ] && _rl_can_start "$1"; then
      _rl_prints=yes
      _rl_name_report
      _rl_spare_inputs "$_rl_log" "$@"
    fi
    _rl_name_session "$1"
    _rl_start "$@"
    ;;
  report)
    [ -n "$_rl_input" ] || _rl_usage 'report needs --input-dir'
    [ -z "$_rl_output" ] || _rl_ignore '-o with report' 'use --report-output'
    [ ! -e "$_rl_input" ] || _rl_name_report
    _rl_report "$_rl_input" "$@"
    ;;
  translate) _rl_note 'a ranklens recording needs no translation, so nothing was done.' ;;
  info)
    # shellcheck source=bin/lib/old/system.sh
    . "$_rl_root/bin/lib/old/system.sh"
    ;;
  *) _rl_usage 'AMDuProfCLI needs a command: collect, profile, report or info' ;;
  esac
}
