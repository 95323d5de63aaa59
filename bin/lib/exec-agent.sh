# shellcheck shell=sh disable=SC2154 # _rl_root and _rl_program come from bin/ranklens and exec.sh
# `ranklens exec-agent [NAME VALUE]... -- PROGRAM [ARGUMENT...]`: the form of `record` that `ranklens run`
# puts in front of programs. It needs nothing from the environment, which a launcher may not forward.

# shellcheck source=bin/lib/collector.sh
. "$_rl_root/bin/lib/collector.sh"
# shellcheck source=bin/lib/settings.sh
. "$_rl_root/bin/lib/settings.sh"

while [ $# -ge 2 ] && [ "$1" != -- ]; do
  _rl_setting "$1" "$2"
  shift 2
done
if [ $# -lt 2 ] || [ -z "${RANKLENS_DIR-}" ]; then
  _rl_fail 2 'exec-agent is for ranklens run alone. See ranklens record --help.'
fi
_rl_guard_job

_rl_record() {
  _rl_find "$2"
  shift 2
  _rl_prepare && _rl_attach "$RANKLENS_DIR" && _rl_name_launch
  _rl_exec "$_rl_program" "$@"
}
_rl_record "$@"
