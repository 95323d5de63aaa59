# shellcheck shell=sh disable=SC2154 # the files of this folder share their variables
# Runs `ranklens report` as the old command line asked.

# _rl_print_views [OPTION...] -- PATH...
_rl_print_views() {
  _rl_is_first=yes
  for _rl_view in ${_rl_views:-summary}; do
    [ -n "$_rl_is_first" ] || echo
    _rl_is_first=
    /bin/sh "$_rl_root/bin/ranklens" report --view "$_rl_view" --format "$_rl_format" \
      ${_rl_limit:+--limit "$_rl_limit"} ${_rl_from:+--from "$_rl_from"} ${_rl_to:+--to "$_rl_to"} "$@" </dev/null ||
      return
  done
}

# _rl_to_log COMMAND...: sends its output to $_rl_log, which is %1, %2 or a file.
_rl_to_log() {
  case $_rl_log in
  '' | %1) "$@" ;;
  %2) "$@" >&2 ;;
  *)
    if ! (: >>"$_rl_log") 2>/dev/null; then
      printf "ranklens: can't write %s. Choose another file.\n" "$_rl_log" >&2
      return 1
    fi
    "$@" >"$_rl_log"
    ;;
  esac
}

# _rl_report PATH...: never returns.
_rl_report() {
  for _rl_path; do
    # shellcheck disable=SC3013 # -ef is in every Linux sh, and in POSIX since 2024
    [ ! "$_rl_path" -ef "$_rl_log" ] || _rl_usage "the report would overwrite its input, $_rl_path"
  done
  _rl_to_log _rl_print_views -- "$@"
  exit
}
