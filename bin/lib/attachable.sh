# shellcheck shell=sh
# Tells the programs that the loader will not put the collector in.

# _rl_check_attachable PROGRAM: names any obstacle in one line, and returns as _rl_find_obstacle does.
_rl_check_attachable() {
  _rl_find_obstacle "$1"
  set -- $?
  [ -z "$_rl_obstacle" ] || _rl_name_obstacle
  return "$1"
}

_rl_name_obstacle() {
  _rl_say "not recording $_rl_file: $_rl_obstacle."
}

# _rl_find_obstacle PROGRAM: sets $_rl_obstacle, which is empty if there is none. Returns 1 if the loader would also
# complain itself; otherwise the program's children can still be recorded.
_rl_find_obstacle() {
  _rl_obstacle=
  case $1 in
  */ld-*.so*) return 0 ;; # the loader, run by hand
  */*) _rl_file=$1 ;;
  *) _rl_file=$(command -v -- "$1") ;;
  esac
  # shellcheck disable=SC3067 # dash, bash and busybox all have -O and -G
  if { [ -u "$_rl_file" ] && [ ! -O "$_rl_file" ]; } || { [ -g "$_rl_file" ] && [ ! -G "$_rl_file" ]; }; then
    _rl_obstacle='it is setuid or setgid. Record a copy that is not'
    return 0
  fi
  # shellcheck disable=SC2046 # numbers, one a word
  _rl_check_elf $(command -p od -An -v -tu4 -N1024 -- "$_rl_file" 2>/dev/null)
}

# Takes the start of a file as 32-bit words. A dynamic program has a header of type 3, which names its loader.
_rl_check_elf() {
  [ $# -ge 16 ] && [ "$1" = 1179403647 ] || return 0
  if [ $(($2 & 255)) = 1 ]; then
    _rl_obstacle='it is a 32-bit program. Build it for 64 bits'
    return 1
  fi
  _rl_headers=$((${15} & 65535)) _rl_skip=$(($9 / 4))
  while [ "$_rl_headers" -gt 0 ]; do
    [ $# -gt "$_rl_skip" ] || return 0
    shift "$_rl_skip"
    [ "$1" != 3 ] || return 0
    _rl_headers=$((_rl_headers - 1)) _rl_skip=14
  done
  _rl_obstacle='it is linked statically. Link it without -static'
}
