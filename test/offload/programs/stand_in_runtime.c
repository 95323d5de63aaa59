// Behaves as NVIDIA's OpenACC runtime does towards tools, with the types of a real acc_prof.h. It finds them
// by ACC_PROFLIB, or with -DBY_NAME by calling the first acc_register_library in the process. With
// -DOVER_CUDA it hands its work to the stand-in for CUDA.
#include <acc_prof.h>
#include <dlfcn.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "offload/acc_prof_abi.h"

#ifdef OVER_CUDA
#include "../../cuda/programs/runtime.h"
#else
#define cudaMemcpy(...)
#define cudaLaunchNamed(...)
#endif

#define SAME_FIELD(ours, our_field, real, field)                                                             \
  _Static_assert(offsetof(struct ours, our_field) == offsetof(real, field) &&                                \
                     sizeof(((struct ours *)0)->our_field) == sizeof(((real *)0)->field),                    \
                 #field)
#define SAME_EVENT(ours, real)                                                                               \
  _Static_assert((int)ours == acc_ev_##real##_start && ours + 1 == acc_ev_##real##_end, #real)

SAME_FIELD(acc_place, event, acc_prof_info, event_type);
SAME_FIELD(acc_place, valid_bytes, acc_prof_info, valid_bytes);
SAME_FIELD(acc_place, device_type, acc_prof_info, device_type);
SAME_FIELD(acc_place, device_number, acc_prof_info, device_number);
SAME_FIELD(acc_place, file, acc_prof_info, src_file);
SAME_FIELD(acc_place, function, acc_prof_info, func_name);
SAME_FIELD(acc_place, line, acc_prof_info, line_no);
SAME_FIELD(acc_details, valid_bytes, acc_data_event_info, valid_bytes);
SAME_FIELD(acc_details, is_implicit, acc_data_event_info, implicit);
SAME_FIELD(acc_details, name, acc_data_event_info, var_name);
SAME_FIELD(acc_details, name, acc_launch_event_info, kernel_name);
SAME_FIELD(acc_details, bytes, acc_data_event_info, bytes);
SAME_EVENT(ACC_ENTER_DATA, enter_data);
SAME_EVENT(ACC_EXIT_DATA, exit_data);
SAME_EVENT(ACC_UPDATE, update);
SAME_EVENT(ACC_COMPUTE_CONSTRUCT, compute_construct);
SAME_EVENT(ACC_ENQUEUE_LAUNCH, enqueue_launch);
SAME_EVENT(ACC_ENQUEUE_UPLOAD, enqueue_upload);
SAME_EVENT(ACC_ENQUEUE_DOWNLOAD, enqueue_download);
SAME_EVENT(ACC_WAIT, wait);
_Static_assert((int)ACC_DEVICE_HOST == acc_device_host && (int)ACC_REGISTER == acc_reg, "constants");

enum { MAX_TOOLS = 4, NVIDIA = 4, LARGEST_COPY = 16 << 20 };

static acc_prof_callback callbacks[acc_ev_last][MAX_TOOLS];

static void enrol(acc_event_t event, acc_prof_callback callback, acc_register_t how) {
  acc_prof_callback *free_place = callbacks[event];
  while (*free_place)
    free_place++;
  *free_place = callback;
}

void acc_init(acc_device_t type) {
#ifdef BY_NAME
  acc_register_library(enrol, NULL, NULL);
#else
  char *list = strdup(getenv("ACC_PROFLIB") ? getenv("ACC_PROFLIB") : "");
  for (char *path = strtok(list, ";"); path; path = strtok(NULL, ";"))
    ((__typeof__(&acc_register_library))dlsym(dlopen(path, RTLD_NOW), "acc_register_library"))(enrol, NULL,
                                                                                               NULL);
#endif
}

acc_device_t acc_get_device_type(void) {
  return getenv("ACC_DEVICE_TYPE") ? acc_device_host : NVIDIA;
}

static void tell(acc_event_t event, int line, acc_event_info details) {
  acc_prof_info place = {event,
                         _ACC_PROF_INFO_VALID_BYTES,
                         .device_type = acc_get_device_type(),
                         .device_number = 1,
                         .src_file = "/src/laplace.f90",
                         .func_name = "relax",
                         .line_no = line};
  details.event_type = event;
  for (acc_prof_callback *callback = callbacks[event]; *callback; callback++)
    (*callback)(&place, &details, &(acc_api_info){0});
}

static void mark(acc_event_t event, int line) {
  tell(event, line, (acc_event_info){.other_event.valid_bytes = _ACC_OTHER_EVENT_INFO_VALID_BYTES});
}

// In pieces that take some time, and with the name in a buffer that does not last.
static void copy(acc_event_t start, int line, const char *variable, size_t bytes, int is_implicit) {
  static char name[32], from[LARGEST_COPY / 4], to[LARGEST_COPY / 4];
  for (size_t piece; (piece = bytes < LARGEST_COPY ? bytes : LARGEST_COPY); bytes -= piece) {
    acc_event_info details = {.data_event = {.valid_bytes = _ACC_DATA_EVENT_INFO_VALID_BYTES,
                                             .implicit = is_implicit,
                                             .var_name = strcpy(name, variable),
                                             .bytes = piece}};
    tell(start, line, details);
    __asm__ volatile("" : : "r"(memcpy(to, from, piece / 4)), "r"(from) : "memory");
    cudaMemcpy(to, from, piece,
               start == acc_ev_enqueue_upload_start ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost);
    tell(start + 1, line, details);
    memset(name, 0, sizeof name);
  }
}

void *acc_copyin(void *start, size_t bytes) {
  if (acc_get_device_type() != acc_device_host)
    copy(acc_ev_enqueue_upload_start, 10, "input(:)", bytes, 0);
  return start;
}

// A compute region that copies `bytes` of one array in, and of another out.
void stand_in_region(int line, size_t bytes) {
  mark(acc_ev_compute_construct_start, line);
  if (acc_get_device_type() != acc_device_host) {
    mark(acc_ev_enter_data_start, line);
    copy(acc_ev_enqueue_upload_start, line, "a(:,:)", bytes, 1);
    mark(acc_ev_enter_data_end, line);
    acc_event_info launch = {
        .launch_event = {.valid_bytes = _ACC_LAUNCH_EVENT_INFO_VALID_BYTES, .kernel_name = "relax_76_gpu"}};
    tell(acc_ev_enqueue_launch_start, line + 1, launch);
    cudaLaunchNamed("relax_76_gpu", 80, 128, 100 * 1000);
    tell(acc_ev_enqueue_launch_end, line + 1, launch);
    mark(acc_ev_exit_data_start, line);
    copy(acc_ev_enqueue_download_start, line, "anew(:,:)", bytes, 0);
    mark(acc_ev_exit_data_end, line);
  }
  mark(acc_ev_compute_construct_end, line);
}
