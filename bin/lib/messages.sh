# shellcheck shell=sh
# What the shell scripts say.

# _rl_printable TEXT: prints it with a question mark for each control character: C0, C1, and those that reorder text.
_rl_printable() {
  case $1 in
  *[!\ -~]*)
    printf %s "$1" |
      LC_ALL=C command -p sed -z 's/[[:cntrl:]]\|\xc2[\x80-\x9f]\|\xd8\x9c\|\xe2\x80[\x8e\x8f\xa8-\xae]\|\xe2\x81[\xa6-\xa9]/?/g'
    ;;
  *) printf %s "$1" ;;
  esac
}

# _rl_say MESSAGE: one line on standard error.
_rl_say() {
  printf 'ranklens: %s\n' "$(_rl_printable "$1")" >&2
}

# _rl_fail STATUS MESSAGE: also for the mark of _rl_mark_attempt.
_rl_fail() {
  trap - EXIT
  [ -z "${_rl_attempt-}" ] || { echo "exit $1" >"$_rl_attempt"; } 2>/dev/null
  _rl_say "$2"
  exit "$1"
}

# _rl_quoted WORD: prints it so that a shell reads it back unchanged.
_rl_quoted() {
  case $1 in
  *[!A-Za-z0-9_./+@%=:,-]*) printf "'%s'" "$(printf '%s\n' "$1" | LC_ALL=C command -p sed "s/'/'\\\\''/g")" ;;
  *) printf %s "$1" ;;
  esac
}
