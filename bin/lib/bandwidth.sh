# shellcheck shell=sh disable=SC2154 # _rl_root, _rl_starter and _rl_size are set by the scripts around this one
# `ranklens bandwidth`: measures this node's memory, and keeps the figures for later recordings on nodes of its kind.

# shellcheck source=bin/lib/collector.sh
. "$_rl_root/bin/lib/collector.sh"

case ${2-} in
-h | --help)
  echo "Usage: ranklens bandwidth

Measures the memory bandwidth of one core, and of all the cores that it may use.
That loads the node's memory for about 2 s, so give it a node of its own:

  srun -N 1 -n 1 --exclusive --cpu-bind=none ranklens bandwidth

Later recordings on nodes of the same kind carry the figures, and their reports
predict the gains of loops from them."
  exit 0
  ;;
esac
[ $# = 1 ] || _rl_fail 2 "bandwidth takes no arguments, but was given $2. See ranklens bandwidth --help."

_rl_find_rank
[ "${_rl_size:-1}" = 1 ] ||
  _rl_fail 2 "bandwidth was started as $_rl_size tasks, which would slow one another. Start one task, with all of a node's cores."
_rl_find_collector || exit 1
_rl_figures=$("$_rl_starter" bandwidth) ||
  _rl_fail 1 "the bandwidth was not measured: a process could not start, or have its memory. It needs 6 times the node's caches, and at least 50 MB a core. Check ulimit -u and -v, and the job's memory limit."
read -r _rl_kind _rl_cores _rl_node_cores _rl_one _rl_all _rl_own_percent <<END
$_rl_figures
END

# _rl_print_rate LABEL MB/S
_rl_print_rate() {
  printf '%-10s %4d.%d GB/s\n' "$1" $(($2 / 1000)) $(($2 % 1000 / 100))
}
_rl_print_rate '1 core' "$_rl_one"
[ "$_rl_cores" = 1 ] || _rl_print_rate "$_rl_cores cores" "$_rl_all"
[ "$_rl_cores" -ge "$_rl_node_cores" ] ||
  echo "Only $_rl_cores of the node's $_rl_node_cores cores could be used. For the whole node's figure, run it unbound on a whole node."

# A file for each number of cores, so that a part of a node never replaces the figure of the whole.
_rl_entry=$_rl_kind:$_rl_cores:$_rl_one:$_rl_all
# Figures that are too low would make every later loop look limited by memory.
[ "$_rl_own_percent" -ge 90 ] ||
  _rl_fail 1 "other programs took $((100 - _rl_own_percent))% of the cores' time, so these figures are too low, and were not kept. Run it again on an idle node. To use them all the same, export RANKLENS_BANDWIDTH=$_rl_entry before recording."
_rl_path=$_rl_bandwidths/$_rl_kind.$_rl_cores
{ command -p mkdir -p -- "$_rl_bandwidths" && echo "$_rl_entry" >"$_rl_path"; } 2>/dev/null ||
  _rl_fail 1 "can't write $_rl_path. To use the figures all the same, export RANKLENS_BANDWIDTH=$_rl_entry before recording."
printf 'Kept in %s, for recordings on nodes of this kind.\n' "$(_rl_printable "$_rl_path")"
