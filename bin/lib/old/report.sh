# shellcheck shell=sh disable=SC2154 # the files of this folder share their variables
# Runs `ranklens report` as the old command line asked.

# _rl_print_views [OPTION...] -- PATH...: once Node is found.
_rl_print_views() {
  _rl_view_options=
  for _rl_view in $_rl_views; do _rl_view_options="$_rl_view_options --view $_rl_view"; done
  # shellcheck disable=SC2086 # a list of plain words
  (_rl_exec_command report $_rl_view_options --format "$_rl_format" \
    ${_rl_limit:+--limit "$_rl_limit"} ${_rl_from:+--from "$_rl_from"} ${_rl_to:+--to "$_rl_to"} "$@" </dev/null)
}

# _rl_to_log _rl_print_views ARGUMENT...: sends the report to $_rl_log, which is %1, %2 or a file. A file is left to
# `report -o`, which spares inputs and writes all or nothing; the shell's > would do neither.
_rl_to_log() {
  case $_rl_log in
  '' | %1) "$@" ;;
  %2) "$@" >&2 ;;
  *)
    _rl_printer=$1
    shift
    "$_rl_printer" -o "$_rl_log" "$@"
    ;;
  esac
}

# _rl_report PATH...: never returns.
_rl_report() {
  _rl_find_node_quickly || _rl_fail_without_node
  _rl_to_log _rl_print_views -- "$@"
  exit
}
