# shellcheck shell=sh
# The settings that `ranklens run` sends to other nodes: names and values in turn, as words that no launcher alters.

# _rl_is_plain WORD: whether it arrives unchanged through Open MPI, which splits its agent on spaces, commas and equals
# signs, and hands it to a remote shell.
_rl_is_plain() {
  case $1 in
  '' | *[!A-Za-z0-9_./+@-]*) return 1 ;;
  esac
}

# _rl_add_setting NAME VALUE: adds them to $_rl_settings, unless the value is empty.
_rl_add_setting() {
  [ -n "$2" ] || return 0
  _rl_value=$2
  _rl_is_plain "$2" || _rl_value=$(printf %s "$2" | command -p od -An -v -to1 | command -p tr -d '\n' | command -p tr ' ' %)
  _rl_settings="${_rl_settings:+$_rl_settings }$1 $_rl_value"
}

# _rl_setting NAME VALUE: exports RANKLENS_<NAME>. In VALUE, % and three octal digits stand for a byte.
_rl_setting() {
  _rl_rest=$2 _rl_value=
  while [ "${_rl_rest#*%}" != "$_rl_rest" ]; do
    _rl_value="$_rl_value${_rl_rest%%\%*}\\0"
    _rl_rest=${_rl_rest#*%}
  done
  if [ -n "$_rl_value" ]; then
    # The dot keeps trailing newlines.
    _rl_value=$(printf '%b.' "$_rl_value$_rl_rest")
    _rl_rest=${_rl_value%.}
  fi
  export "RANKLENS_$1=$_rl_rest"
}
