# shellcheck shell=sh disable=SC2154,SC2034 # the files of this folder share their variables
# Open MPI forwards no plain environment to other nodes, and version 4 rejects `mca_base_env_list` beside the user's
# `-x`. Its exec agent, a command put in front of every rank, has neither problem.

# Sets $_rl_agent. Its path must be a plain word that other nodes can see: bin/ranklens itself, or a link in the user's
# cache. Never one in a temporary folder, since Open MPI aborts a job whose agent is missing.
_rl_make_agent() {
  _rl_path=$_rl_root/bin/ranklens
  if ! _rl_is_plain "$_rl_path"; then
    _rl_name=$(printf %s "$_rl_path" | command -p cksum)
    _rl_path=$_rl_cache/agent-${_rl_name%% *}
    _rl_is_plain "$_rl_path" || return 1
    { command -p mkdir -p -- "$_rl_cache" && command -p ln -s -- "$_rl_root/bin/ranklens" "$_rl_path"; } 2>/dev/null
    # shellcheck disable=SC3013 # -ef is in every Linux sh, and in POSIX since 2024
    [ "$_rl_path" -ef "$_rl_root/bin/ranklens" ] || return 1
  fi
  _rl_agent="$_rl_path exec-agent $_rl_settings --"
}

# _rl_chain_agent PREFIX PARAMETER FILE...: sets the parameter's variable to our agent, and then the user's own. The
# variable counts first, then the first file that sets the parameter, and within a file the last line.
_rl_chain_agent() {
  _rl_variable=$1$2 _rl_parameter=$2
  shift 2
  eval "_rl_own=\${$_rl_variable+=}\${$_rl_variable-}"
  for _rl_path; do
    if [ -n "$_rl_own" ] || [ ! -f "$_rl_path" ]; then continue; fi
    # shellcheck disable=SC2016 # sed's own
    _rl_own=$(LC_ALL=C command -p sed -n -e "/^[[:blank:]]*${_rl_parameter}[[:blank:]]*=[[:blank:]]*/{s///" \
      -e 's/[[:space:]]*$//;s/^"\(.*\)"$/\1/;s/^/=/;h;}' -e '${x;p;}' "$_rl_path" 2>/dev/null)
  done
  _rl_own=${_rl_own#=}
  export "$_rl_variable=$_rl_agent${_rl_own:+ $_rl_own}"
}

# An agent on the command line overrides the environment's, so ours goes in front of it there.
_rl_chain_command_line() {
  _rl_words='' _rl_at=0 _rl_last='' _rl_before_last=''
  for _rl_word; do
    _rl_at=$((_rl_at + 1))
    _rl_piece="\"\${$_rl_at}\""
    case ${_rl_before_last#-}:$_rl_last in
    *mca:orte_fork_agent | *mca:odls_base_exec_agent) _rl_piece="\"\$_rl_agent \"$_rl_piece" ;;
    esac
    case "$_rl_last $_rl_word" in
    *'-runtime-options exec-agent='* | *'-runtime-options=exec-agent='* | *-runtime-options[\ =]*,exec-agent=*)
      _rl_piece="\"\${$_rl_at%%exec-agent=*}exec-agent=\$_rl_agent \${$_rl_at#*exec-agent=}\""
      [ "${_rl_word#*exec-agent=}" != "$_rl_word" ] || _rl_piece="\"\${$_rl_at}\""
      ;;
    esac
    _rl_words="$_rl_words $_rl_piece" _rl_before_last=$_rl_last _rl_last=$_rl_word
  done
  _rl_line=$_rl_words
}

# _rl_hook_open_mpi COMMAND...: for versions 4 and 5.
_rl_hook_open_mpi() {
  _rl_make_agent || return 0
  _rl_site=${_rl_mpirun%/*/*}
  _rl_chain_agent OMPI_MCA_ orte_fork_agent "${HOME-}/.openmpi/mca-params.conf" \
    ${_rl_mpirun:+"$_rl_site/etc/openmpi-mca-params.conf" "$_rl_site/../etc/openmpi/openmpi-mca-params.conf"}
  _rl_chain_agent PRTE_MCA_ odls_base_exec_agent "${HOME-}/.prte/mca-params.conf" "${HOME-}/.openmpi/mca-params.conf" \
    ${_rl_mpirun:+"$_rl_site/etc/prte-mca-params.conf" "$_rl_site/etc/openmpi-mca-params.conf"}
  case $_rl_mpirun_at:$* in
  0:*) ;;
  *_agent* | *exec-agent=*) _rl_chain_command_line "$@" ;;
  esac
}
