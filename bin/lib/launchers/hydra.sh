# shellcheck shell=sh disable=SC2154,SC2034 # the files of this folder share their variables
# Hydra, the launcher of MPICH and its relatives, forwards the whole environment unless told otherwise, and has no
# exec agent. Where the environment won't do, the agent goes on its command line.

# _rl_hydra_option WORD: sets $_rl_expects to what follows it. Fails at an unknown option, such as -configfile: its
# value could be mistaken for the program.
_rl_hydra_option() {
  _rl_name=${1#-}
  _rl_name=${_rl_name#-}
  _rl_name=${_rl_name%%=*}
  case $_rl_name in
  envnone | envlist | genvnone | genvlist) _rl_is_blocked=yes ;;
  esac
  case $_rl_name in
  genvnone | genvall | envnone | envall | profile | prepend-rank | l | enable-x | disable-x | debug | v | verbose | \
    report-bindings | enable-auto-cleanup | disable-auto-cleanup | enable-hostname-propagation | \
    disable-hostname-propagation | hybrid-hosts | pmi-port | print-all-exitcodes | skip-launch-node) ;;
  env | genv)
    _rl_expects=variable
    case $1 in *=*) _rl_hydra_variable "${1#*=}" ;; esac
    ;;
  genvlist | envlist | n | np | f | hostfile | machinefile | machine | machines | machinelist | host | hosts | hostlist | \
    rankmap | ppn | output-from | prepend-pattern | outfile-pattern | errfile-pattern | outfile | errfile | wdir | \
    launcher | launcher-exec | bootstrap | bootstrap-exec | rmk | topolib | binding | bind-to | map-by | membind | demux | \
    g | gpus-per-proc | gpu-subdevs-per-proc | iface | localhost | nameserver | order-nodes | usize | memory-alloc-kinds)
    case $1 in *=*) ;; *) _rl_expects=value ;; esac
    ;;
  *) return 1 ;;
  esac
}

# Both `-env NAME=VALUE` and `-env NAME VALUE` are allowed.
_rl_hydra_variable() {
  [ "${1%%=*}" != LD_PRELOAD ] || _rl_is_blocked=yes
  case $1 in
  *=*) _rl_expects=option ;;
  *) _rl_expects=value ;;
  esac
}

# _rl_hook_hydra COMMAND...: puts the agent in front of each program of `a : b`. Fails if the command isn't Hydra's, can't
# be read with certainty, or is served by the environment.
_rl_hook_hydra() {
  [ "$_rl_mpirun_at" -gt 0 ] || return 1
  _rl_words='' _rl_at=0 _rl_expects=option _rl_is_blocked='' _rl_has_program=''
  case ${_rl_mpirun##*/} in
  *hydra*) [ -z "$_rl_is_node_local" ] && [ "${HYDRA_ENV-all}" = all ] || _rl_is_blocked=yes ;;
  esac
  # A quick look first: bash takes seconds to go through a few thousand words.
  case $_rl_is_blocked:$* in
  yes:* | *envnone* | *envlist* | *LD_PRELOAD*) ;;
  *) return 1 ;;
  esac
  for _rl_word; do
    _rl_at=$((_rl_at + 1))
    [ $_rl_at -le "$_rl_mpirun_at" ] || case $_rl_expects:$_rl_word in
    arguments:: | value:*) _rl_expects=option ;;
    arguments:*) ;;
    variable:*) _rl_hydra_variable "$_rl_word" ;;
    option::) return 1 ;;
    option:-?*) _rl_hydra_option "$_rl_word" || return 1 ;;
    *)
      _rl_expects=arguments _rl_has_program=yes
      _rl_words="$_rl_words \"\$_rl_root/bin/ranklens\" exec-agent $_rl_settings --"
      ;;
    esac
    _rl_words="$_rl_words \"\${$_rl_at}\""
  done
  [ -n "$_rl_has_program" ] && [ -n "$_rl_is_blocked" ] && _rl_line=$_rl_words
}
