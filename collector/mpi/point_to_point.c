#include "mpi/channels.h"
#include "mpi/operations.h"

static bool has_wildcard(const struct call *call) {
  return INT(call, source) == abi->any_source || INT(call, recvtag) == abi->any_tag;
}

static bool describe_send(struct call *call, struct operation *send) {
  if (INT(call, dest) == abi->proc_null)
    return false;
  // A partitioned send has its own matching, and counts in MPI_Count.
  bool is_partitioned = HAS(call, partitions);
  int64_t count =
      is_partitioned ? INT(call, partitions) * (int64_t)ARGUMENT(call, count) : COUNT(call, count);
  uint64_t bytes = abi_bytes(count, HANDLE(call, type));
  if (!call->communicator) {
    call->bytes += call->function->is_persistent ? 0 : bytes;
    return false;
  }
  *send = (struct operation){.kind = is_partitioned ? OPERATION_PUT : OPERATION_SEND,
                             .communicator = call->communicator,
                             .peer = communicator_peer(call->communicator, INT(call, dest)),
                             .tag = INT(call, sendtag),
                             .bytes = bytes};
  return true;
}

// MPI_Mrecv has no source: its message was numbered at the matched probe.
static bool describe_receive(const struct call *call, struct operation *receive) {
  if (!HAS(call, source) || INT(call, source) == abi->proc_null || !call->communicator)
    return false;
  *receive = (struct operation){.kind = OPERATION_RECEIVE,
                                .communicator = call->communicator,
                                .peer = communicator_peer(call->communicator, INT(call, source)),
                                .tag = INT(call, recvtag),
                                .is_wildcard = has_wildcard(call)};
  return true;
}

// Only the status tells which message a wildcard got.
void receive_before(struct call *call) {
  if (has_wildcard(call) && HAS(call, status) && ARGUMENT(call, status) == abi->status_ignore)
    ARGUMENT(call, status) = (word)call->mpi->own_status;
}

void send_after(struct call *call) {
  struct operation send;
  if (describe_send(call, &send))
    operation_submit(call, &send, abi->status_ignore);
}

void receive_after(struct call *call) {
  struct operation receive;
  if (describe_receive(call, &receive))
    operation_submit(call, &receive, ARGUMENT(call, status));
}

void routed_after(struct call *call) {
  bool is_send = HAS(call, dest);
  struct operation message = {.kind = is_send ? OPERATION_SEND : OPERATION_RECEIVE,
                              .communicator = call->communicator,
                              .peer = call->route->channel->peer,
                              .tag = call_tag(call),
                              .bytes = is_send ? abi_bytes(COUNT(call, count), HANDLE(call, type)) : 0};
  operation_submit(call, &message, abi->status_ignore);
}

// Wildcards and MPI_PROC_NULL get none: they have no channel of their own.
void remember_route(struct call *call) {
  struct mpi_thread *mpi = call->mpi;
  bool is_send = HAS(call, dest);
  if (!call->communicator || (!is_send && has_wildcard(call)))
    return;
  struct route route = call_route_key(call, mpi->last_call.site);
  int peer = communicator_peer(call->communicator, call_rank(call));
  route.communicator_changes = communicator_changes;
  route.communicator = call->communicator;
  route.channel = channels_find(call->communicator, is_send ? OUTGOING : INCOMING, peer, call_tag(call));
  route.totals = is_send ? operation_totals_of(mpi, peer, false) : NULL;
  if (route.channel && (route.totals || !is_send))
    *routes_slot(&mpi->routes, &route) = route;
}

// It may have consumed a message, as a truncated receive does.
void receive_failed(struct call *call) {
  if (call->communicator)
    call->communicator->has_doubtful_receives = true;
}

void sendrecv_after(struct call *call) {
  struct operation send;
  if (!HAS(call, request))
    send_after(call);
  else if (describe_send(call, &send))
    operation_begin(call, &send); // the one request stands for the receive
  // MPICH leaves the status of MPI_Isendrecv unset.
  if (HAS(call, request) && has_wildcard(call))
    receive_failed(call);
  else
    receive_after(call);
}

void probe_after(struct call *call) {
  struct operation receive;
  if (call->is_empty_poll || !describe_receive(call, &receive))
    return;
  if (HAS(call, message))
    operation_submit(call, &receive, ARGUMENT(call, status));
  else
    operation_peek(call, &receive, ARGUMENT(call, status));
}
