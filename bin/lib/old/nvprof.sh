# shellcheck shell=sh disable=SC2154,SC2034 # the files of this folder share their variables
# nvprof and pgprof, with the options of nvprof 12.9.

_rl_help="Usage: ranklens $_rl_tool [OPTION...] PROGRAM [ARGUMENT...]
       ranklens $_rl_tool [OPTION...] -i PATH...

Records with ranklens, which measures CPU time, MPI, OpenMP and GPU work.
Without -o, prints the report to standard error at the end.

  -o, --export-profile NAME    record in the folder NAME, with %p, %h, %q{VARIABLE} and %% replaced
  -i, --import-profile PATH    show a recording, or another profiler's file
  -f, --force-overwrite        move a file that is at NAME to NAME.old
  -s, --print-summary          print the report even with -o
  --cpu-profiling-mode flat|top-down|bottom-up
  --cpu-profiling-scope function|instruction
  --cpu-profiling-frequency HZ
  --print-gpu-trace, --print-gpu-summary, --print-api-summary, --print-openacc-summary
  --csv
  --log-file NAME              the report's file; %1 is standard output and %2 standard error"

_rl_force='' _rl_mode='' _rl_scope='' _rl_gpu_flags='' _rl_gpu_views='' _rl_has_children=''

# _rl_choose CHOICE...: takes a value, which must be one of these.
_rl_choose() {
  _rl_take
  for _rl_choice; do
    [ "$_rl_value" != "$_rl_choice" ] || return 0
  done
  _rl_usage "$_rl_option takes one of '$*', not '$_rl_value'"
}

# Whether these views are shown depends on -i, -o and -s, which may come later.
_rl_ask_gpu_views() {
  _rl_gpu_flags="$_rl_gpu_flags $_rl_option" _rl_gpu_views="$_rl_gpu_views $*"
}

_rl_apply() {
  case $1 in
  -h | --help) _rl_show_help ;;
  -V | --version) _rl_show_version ;;
  -o | --export-profile | --output-profile) _rl_take_path output && _rl_output=$_rl_value ;;
  -fo) _rl_take_path output && _rl_output=$_rl_value _rl_force=yes ;;
  -o?*)
    [ "$_rl_source" != attached ] || set -- "$1=$_rl_value"
    _rl_option=-o _rl_value=${1#-o} _rl_source=attached
    _rl_take_path output && _rl_output=$_rl_value
    ;;
  -i | --import-profile) _rl_take_path input && _rl_input=$_rl_value ;;
  -f | --force-overwrite) _rl_force=yes ;;
  -s | --print-summary) _rl_prints=yes && _rl_add_view summary ;;
  --log-file) _rl_take_log ;;
  --csv) _rl_format=csv ;;
  --cpu-profiling-mode) _rl_choose flat top-down bottom-up && _rl_once mode && _rl_mode=$_rl_value ;;
  --cpu-profiling-scope) _rl_choose function instruction && _rl_once scope && _rl_scope=$_rl_value ;;
  --cpu-profiling-frequency) _rl_take && _rl_set_rate "${_rl_value%[Hh]z}" Hz ;;
  --print-openmp-summary) _rl_add_view regions ;;
  --print-gpu-trace | --print-gpu-summary) _rl_ask_gpu_views kernels transfers ;;
  --print-summary-per-gpu) _rl_ask_gpu_views gpus ;;
  --print-api-summary | --print-api-trace) _rl_ask_gpu_views gpu-api ;;
  --print-openacc-summary | --print-openacc-trace | --print-openacc-constructs) _rl_ask_gpu_views openacc ;;

  # What ranklens does anyway, or never does.
  --quiet) ;;
  --profile-child-processes) _rl_has_children=yes ;;
  --annotate-mpi | --unified-memory-profiling) _rl_skip_value ;;
  --cpu-profiling | --cpu-profiling-unwind-stack | --openmp-profiling | --demangling | --profile-from-start)
    _rl_choose on off
    [ "$_rl_value" = on ] || _rl_ignore "$1 off"
    ;;
  --openacc-profiling | --concurrent-kernels | --profile-api-trace)
    _rl_take
    case $_rl_value in off | none) _rl_ignore "$1 $_rl_value" ;; esac
    ;;
  --system-profiling | --track-memory-allocations | --kernel-latency-timestamps)
    _rl_take
    [ "$_rl_value" = off ] || _rl_ignore_gpu
    ;;

  --profile-all-processes) _rl_refuse_attaching ;;
  -t | --timeout) _rl_skip_value && _rl_ignore_timing ;;
  --analysis-metrics | --dependency-analysis | --print-dependency-analysis-trace | --query-events | --query-metrics | \
    --print-nvlink-topology | --print-pci-topology)
    _rl_ignore_gpu
    ;;
  -e | --events | -m | --metrics | -a | --source-level-analysis | --kernels | --devices | --trace | --aggregate-mode | \
    --continuous-sampling-interval | --device-buffer-size | --device-cdp-buffer-size | --event-collection-mode | \
    --pc-sampling-period | --profiling-semaphore-pool-size | --replay-mode | --skip-kernel-replay-save-restore | \
    --openacc-summary-mode | --context-name | --stream-name)
    _rl_skip_value && _rl_ignore_gpu
    ;;
  -u | --normalized-time-unit | --process-name | --cpu-thread-tracing | --cpu-profiling-*) _rl_skip_value && _rl_ignore ;;
  *) _rl_ignore_unknown ;;
  esac
  _rl_refuse_spare_value
}

# _rl_expand NAME: sets $_rl_name. A rank's variable is unset outside the launcher, where one name serves all.
_rl_expand() {
  _rl_name='' _rl_rest=$1
  while [ "${_rl_rest#*%}" != "$_rl_rest" ]; do
    _rl_name=$_rl_name${_rl_rest%%\%*} _rl_rest=${_rl_rest#*%}
    case $_rl_rest in
    p*) _rl_piece=$$ ;;
    h*) _rl_piece=$(command -p uname -n) ;;
    %*) _rl_piece=% ;;
    q\{?*\}*)
      _rl_rest=${_rl_rest#q?}
      _rl_variable=${_rl_rest%%\}*}
      _rl_rest=${_rl_rest#"$_rl_variable"}
      if ! _rl_piece=$(command -p printenv -- "$_rl_variable"); then
        [ -n "$_rl_has_children" ] || _rl_usage "$1 names the variable $_rl_variable, which is not set"
        _rl_piece=all
      fi
      ;;
    *) _rl_usage "in $1, % must start %p, %h, %q{VARIABLE} or %%" ;;
    esac
    _rl_name=$_rl_name$_rl_piece _rl_rest=${_rl_rest#?}
  done
  _rl_name=$_rl_name$_rl_rest
}

# _rl_choose_output COMMAND...
_rl_choose_output() {
  if [ -z "$_rl_output" ]; then
    _rl_prints=yes
    return
  fi
  _rl_expand "$_rl_output"
  # Rank 0's own folder would make a report with all other ranks missing.
  [ -z "$_rl_rank" ] || [ "$_rl_name" = "$_rl_output" ] || _rl_prints=
  _rl_output=$_rl_name
  if [ -f "$_rl_output" ]; then
    _rl_spare_inputs "$_rl_output" "$@"
    [ -n "$_rl_force" ] || _rl_fail 1 "the file $_rl_output already exists. Add -f to replace it, or choose another name."
    ! _rl_can_start "$1" || _rl_move_aside "$_rl_output"
  fi
}

# With -o there is no report, but a script may expect the log. Every rank may do this, so it only ever appends, and
# only to an empty file or one with such lines.
_rl_log_recording() {
  _rl_line="Recording in $(_rl_printable "$_rl_output"). Open it with ranklens report."
  case $_rl_log in
  %1) printf '%s\n' "$_rl_line"; return ;;
  %2) printf '%s\n' "$_rl_line" >&2; return ;;
  esac
  if [ -f "$_rl_log" ]; then
    if command -p grep -qv '^Recording in .* ranklens report\.$' -- "$_rl_log" 2>/dev/null; then
      _rl_note "$_rl_log is left as it is, since with -o there is no report to put there."
      return
    fi
    ! command -p grep -qxF -e "$_rl_line" -- "$_rl_log" 2>/dev/null || return 0
  fi
  (printf '%s\n' "$_rl_line" >>"$_rl_log") 2>/dev/null || _rl_note "can't write $_rl_log. Name another file."
}

# shellcheck disable=SC2086 # lists of views and flags
_rl_act() {
  ! _rl_is_launcher "${1-}" || _rl_has_children=yes
  case $_rl_log in
  %1 | %2) ;;
  *) _rl_expand "$_rl_log" && _rl_log=$_rl_name ;;
  esac
  [ "$_rl_mode$_rl_scope" = flatinstruction ] || _rl_add_view $_rl_mode
  [ "$_rl_scope" != instruction ] || _rl_add_view lines

  # A new recording may hold no GPU work, and its report must still say something.
  [ -n "$_rl_input$_rl_views" ] || _rl_add_view summary
  _rl_add_view $_rl_gpu_views
  if [ -n "$_rl_input" ]; then
    [ -z "$_rl_output" ] || _rl_ignore '-o with -i'
    _rl_report "$_rl_input" "$@"
  fi
  [ $# -gt 0 ] || _rl_usage "$_rl_tool needs a program to run"
  _rl_spare_inputs "$_rl_log" "$@"
  _rl_choose_output "$@"
  if [ -z "$_rl_prints" ]; then
    for _rl_flag in $_rl_gpu_flags; do _rl_ignore "$_rl_flag with -o" 'give it with -i afterwards'; done
  fi
  if [ -z "$_rl_prints" ] && [ -n "$_rl_log" ] && _rl_can_start "$1"; then _rl_log_recording; fi
  _rl_start "$@"
}
