# shellcheck shell=sh disable=SC2154,SC2034 # the files of this folder share their variables
# vtune and amplxe-cl. An option takes one dash or two, and its value after a space or an equals sign.

_rl_help="Usage: ranklens $_rl_tool -collect TYPE [OPTION...] [--] PROGRAM [ARGUMENT...]
       ranklens $_rl_tool -report summary|hotspots|top-down|callstacks|hw-events|affinity [OPTION...]

-collect records with ranklens. Every type records CPU time, stacks, MPI and OpenMP.
  -r, -result-dir DIR      the recording's folder (default: r@@@{at}, such as r000hs)
  -user-data-dir DIR       what a relative -result-dir starts from
  -data-limit MB           shared among the ranks' timelines; totals stay exact beyond it
  -knob sampling-interval=MS
  -app-working-dir DIR

-report shows a recording, or a report that VTune saved, on standard output.
  -r, -result-dir DIR      (default: the last r@@@{at})
  -group-by function|source-line|process|thread
  -format text|csv, -report-output FILE, -limit ROWS, -time-filter FROM:TO"

_rl_action='' _rl_initials='' _rl_base='' _rl_grouped='' _rl_launch=''
_rl_output='r@@@{at}'

_rl_apply_collect() {
  [ "$_rl_action" != report ] || _rl_usage 'give -collect or -report, not both'
  _rl_action=collect
  case $_rl_value in
  hotspots) _rl_initials=hs ;;
  advanced-hotspots) _rl_initials=ah ;;
  hpc-performance) _rl_initials=hpc ;;
  performance-snapshot) _rl_initials='ps' ;;
  threading) _rl_initials='tr' ;;
  concurrency) _rl_initials=cc ;;
  locksandwaits) _rl_initials=lw ;;
  gpu-* | xpu-*) _rl_ignore_gpu "$_rl_option $_rl_value" ;;
  *)
    case $_rl_value in
    uarch-exploration) _rl_initials=ue ;;
    general-exploration) _rl_initials=ge ;;
    memory-access) _rl_initials=macc ;;
    esac
    _rl_ignore "$_rl_option $_rl_value" 'ranklens samples by time, as -collect hotspots does'
    ;;
  esac
}

_rl_apply_report() {
  [ "$_rl_action" != collect ] || _rl_usage 'give -collect or -report, not both'
  _rl_action=report
  case $_rl_value in
  summary | top-down) _rl_views=$_rl_value ;;
  hotspots) _rl_views=flat ;;
  callstacks | gprof-cc) _rl_views=bottom-up ;;
  hw-events) _rl_views=counters ;;
  affinity) _rl_views=threads ;;
  *) _rl_ignore "$_rl_option $_rl_value" 'this is the summary' ;;
  esac
}

_rl_apply_grouping() {
  case $_rl_value in
  function) ;;
  *source-line*) _rl_grouped=lines ;;
  process) _rl_grouped=ranks ;;
  thread) _rl_grouped=threads ;;
  *) _rl_ignore "$_rl_option $_rl_value" ;;
  esac
}

_rl_apply_knob() {
  case $_rl_value in
  sampling-interval=*) _rl_set_rate "${_rl_value#*=}" ms ;;
  sampling-mode=sw | enable-stack-collection=true | analyze-openmp=true) ;;
  *) _rl_ignore "$_rl_option $_rl_value" ;;
  esac
}

# VTune stops recording at the limit, so people raise it. ranklens thins its timeline instead, and needs no more.
_rl_apply_data_limit() {
  _rl_share=$((_rl_value / ${_rl_size:-1}))
  if [ "$_rl_value" != 0 ] && [ $_rl_share -lt 32 ]; then
    export RANKLENS_BUDGET_MB=$((_rl_share > 0 ? _rl_share : 1))
  fi
}

_rl_apply() {
  _rl_name=${1#-}
  case ${_rl_name#-} in
  h | help) _rl_show_help ;;
  V | version) _rl_show_version ;;
  c | collect | collect-with) _rl_take_once collect && _rl_apply_collect ;;
  R | report) _rl_take_once report && _rl_apply_report ;;
  I | finalize) _rl_action=finalize ;;
  r | result-dir) _rl_take_path output && _rl_output=$_rl_value ;;
  user-data-dir) _rl_take_path base && _rl_base=$_rl_value/ ;;
  app-working-dir) _rl_take_path workdir && _rl_workdir=$_rl_value ;;
  data-limit) _rl_take_count data && _rl_apply_data_limit ;;
  k | knob) _rl_take && _rl_apply_knob ;;
  group-by) _rl_take_once grouping && _rl_apply_grouping ;;
  format) _rl_take_once format && _rl_format=$_rl_value ;;
  report-output) _rl_take_log ;;
  limit) _rl_take_count limit && _rl_limit=$_rl_value ;;
  time-filter) _rl_take_once span && _rl_from=${_rl_value%%:*} _rl_to=${_rl_value#"${_rl_value%%:*}"} _rl_to=${_rl_to#:} ;;
  csv-delimiter)
    _rl_take
    case $_rl_value in comma | ,) ;; *) _rl_ignore "$1 $_rl_value" 'the delimiter is a comma' ;; esac
    ;;

  # What ranklens does anyway, or never does.
  q | quiet | trace-mpi | no-trace-mpi | follow-child | return-app-exitcode | no-summary | no-auto-finalize | \
    no-analyze-* | no-allow-multiple-runs | no-discard-raw-data) ;;
  finalization-mode | target-duration-type | mrte-mode) _rl_skip_value ;;

  target-pid | target-process | target-system | C | command) _rl_refuse_attaching ;;
  import | archive) _rl_usage "$1 has no equivalent" ;;
  d | duration | resume-after | ring-buffer) _rl_skip_value && _rl_ignore_timing ;;
  start-paused) _rl_ignore_timing ;;
  v | verbose | summary | no-* | analyze-* | allow-multiple-runs | discard-raw-data) _rl_ignore ;;
  call-stack-mode | column | cpu-mask | cumulative-threshold-percent | custom-collector | filter | inline-mode | \
    loop-mode | report-knob | report-width | search-dir | source-search-dir | show-as | s | S | sort-asc | sort-desc | \
    source-object | strategy | target-install-dir | target-tmp-dir | slow-frames-threshold | fast-frames-threshold)
    _rl_skip_value && _rl_ignore
    ;;
  *) _rl_ignore_unknown ;;
  esac
  _rl_refuse_spare_value
}

# Finds the results that are named like $_rl_output, with a number for its run of @. Sets $_rl_last to the last, and
# $_rl_next to the number after it, or to that of the one that another rank of this launch has made.
_rl_find_results() {
  _rl_head=${_rl_output%%@@*}
  _rl_rest=${_rl_output#"$_rl_head"}
  _rl_marks=${_rl_rest%%[!@]*}
  _rl_rest=${_rl_rest#"$_rl_marks"}
  _rl_next=0 _rl_last=
  for _rl_path in "$_rl_head"[0-9]*; do
    _rl_digits=${_rl_path#"$_rl_head"}
    _rl_digits=${_rl_digits%%[!0-9]*}
    if [ ${#_rl_digits} != ${#_rl_marks} ] || [ ! -d "$_rl_path" ] || [ -L "$_rl_path" ]; then continue; fi
    # The leading 1 keeps the shell from reading octal.
    _rl_last=$_rl_path _rl_next=$((1$_rl_digits - 1$(printf "%0${#_rl_marks}d" 0) + 1))
    if [ -n "$_rl_launch" ] && [ -e "$_rl_path/.launch-$_rl_launch" ]; then
      _rl_next=$((_rl_next - 1))
      break
    fi
  done
}

# _rl_number_result PROGRAM: takes the next free number for a new result.
_rl_number_result() {
  [ -z "$_rl_rank" ] || _rl_find_launch
  _rl_find_results
  # Ranks that can't know each other share number 0, whose newest run is the one that opens.
  _rl_is_shared=${_rl_rank:+yes}
  [ -z "$_rl_launch" ] || _rl_is_shared=
  [ -z "$_rl_is_shared" ] || _rl_next=0
  while :; do
    _rl_output=$_rl_head$(printf "%0${#_rl_marks}d" $_rl_next)$_rl_rest
    if [ -n "$_rl_is_shared" ] || ! _rl_can_start "$1" || _rl_claim "$_rl_output"; then break; fi
    _rl_next=$((_rl_next + 1))
  done
}

# _rl_name_result [PROGRAM]
_rl_name_result() {
  case $_rl_output in
  /*) ;;
  *) _rl_output=$_rl_base$_rl_output ;;
  esac
  case $_rl_output in
  *'{at}'*) _rl_output=${_rl_output%%\{at\}*}${_rl_initials:-hs}${_rl_output#*\{at\}} ;;
  esac
  case $_rl_output in
  *@@*) ;;
  *) return 0 ;;
  esac
  if [ "$_rl_action" = collect ]; then
    _rl_number_result "$1"
    _rl_note "recording in $_rl_output"
  else
    _rl_find_results
    _rl_output=${_rl_last:-}
    [ -n "$_rl_output" ] || _rl_fail 1 "there is no result named like $_rl_head$_rl_marks. Name one with -result-dir."
  fi
}

# Under a launcher VTune adds the host's name to the folder's, and scripts count on that.
_rl_link_host_name() {
  _rl_output=${_rl_output%/}
  command -p mkdir -p -- "$_rl_output" 2>/dev/null &&
    command -p ln -sT -- "${_rl_output##*/}" "$_rl_output.$(command -p uname -n)" 2>/dev/null
}

_rl_act() {
  case $_rl_action in
  collect)
    [ $# -gt 0 ] || _rl_usage '-collect needs a program to run'
    _rl_name_result "$1"
    [ -z "$_rl_rank" ] || ! _rl_can_start "$1" || _rl_link_host_name
    _rl_start "$@"
    ;;
  report)
    _rl_name_result
    _rl_views=${_rl_grouped:-$_rl_views}
    _rl_report "$_rl_output" "$@"
    ;;
  finalize) _rl_note 'a ranklens recording needs no finalization, so nothing was done.' ;;
  *) _rl_usage "$_rl_tool needs -collect or -report" ;;
  esac
}
