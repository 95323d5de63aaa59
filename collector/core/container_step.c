// Keeps ranklens out of a Slurm step that runs in a container. Slurm runs the task prolog inside the
// container, where ours is missing, and that fails every task; the collector is missing there too. The
// collector is preloaded into srun, so it can take both out of srun's environment before srun reads it.
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "core/compiler.h"
#include "core/warn.h"

static bool ends_with(const char *text, size_t length, const char *end) {
  return length >= strlen(end) && memcmp(text + length - strlen(end), end, strlen(end)) == 0;
}

// Slurm's own and pyxis's. Slurm passes the options of sbatch and salloc on to srun as variables.
static bool variable_asks_for_container(void) {
  static const char *const names[] = {"SRUN_CONTAINER",
                                      "SRUN_CONTAINER_ID",
                                      "SLURM_CONTAINER",
                                      "PYXIS_CONTAINER_IMAGE",
                                      "PYXIS_CONTAINER_NAME",
                                      "_SLURM_SPANK_OPTION_pyxis_container_image",
                                      "_SLURM_SPANK_OPTION_pyxis_container_name",
                                      "SLURM_SPANK__SLURM_SPANK_OPTION_pyxis_container_image",
                                      "SLURM_SPANK__SLURM_SPANK_OPTION_pyxis_container_name"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    const char *value = getenv(names[i]);
    if (value && value[0])
      return true;
  }
  return false;
}

// srun accepts any start of a long option that no other option has.
static bool is_container_option(const char *word) {
  static const char *const options[] = {"--container-image", "--container-name", "--container-id"};
  size_t length = strcspn(word, "=");
  for (size_t i = 0; i < COUNT_OF(options); i++)
    if (length >= strlen("--container") && strncmp(word, options[i], length) == 0)
      return true;
  return false;
}

// Plug-ins add options, so which take a value is not known. In doubt, the next word counts as a value: a
// step that is not recorded is better than one that fails.
static bool may_take_next_word(const char *option) {
  return option[1] == '-' ? option[2] && !strchr(option, '=') : !strpbrk(option, "0123456789");
}

// A program's own arguments don't count. After ":" come the options of a heterogeneous step's next part.
static bool option_asks_for_container(char **words) {
  bool is_in_command = false;
  bool may_be_value = false;
  for (; *words; words++) {
    bool is_option = (*words)[0] == '-';
    if (!is_in_command && is_container_option(*words))
      return true;
    is_in_command = strcmp(*words, ":") != 0 && (is_in_command || (!is_option && !may_be_value));
    may_be_value = is_option && may_take_next_word(*words);
  }
  return false;
}

static bool is_collector(const char *path, size_t length) {
  return ends_with(path, length, "/libranklens.so");
}

static void remove_collector_from(const char *variable) {
  const char *rest = getenv(variable);
  if (!rest || !strstr(rest, "/libranklens.so"))
    return;
  char kept[strlen(rest) + 1];
  size_t kept_length = 0;
  for (rest += strspn(rest, ": "); *rest; rest += strspn(rest, ": ")) {
    size_t length = strcspn(rest, ": ");
    if (!is_collector(rest, length)) {
      memcpy(kept + kept_length, rest, length);
      kept_length += length;
      kept[kept_length++] = ':';
    }
    rest += length;
  }
  if (kept_length == 0) {
    unsetenv(variable);
    return;
  }
  kept[kept_length - 1] = '\0';
  setenv(variable, kept, true);
}

static void give_back_prolog(void) {
  const char *prolog = getenv("SLURM_TASK_PROLOG");
  if (!prolog || !ends_with(prolog, strlen(prolog), "/bin/lib/task-prolog"))
    return;
  const char *users = getenv("SLURM_RANKLENS_USER_PROLOG");
  if (users && users[0])
    setenv("SLURM_TASK_PROLOG", users, true);
  else
    unsetenv("SLURM_TASK_PROLOG");
  unsetenv("SLURM_RANKLENS_USER_PROLOG");
  unsetenv("SLURM_RANKLENS_SETTINGS");
}

static bool records_itself(char **words) {
  for (; words[0] && words[1]; words++)
    if (strcmp(basename(words[0]), "ranklens") == 0 && strcmp(words[1], "record") == 0)
      return true;
  return false;
}

static void leave_container_step(int count, char **words) {
  if (count < 1 || strcmp(basename(words[0]), "srun") != 0 || !getenv("RANKLENS_DIR"))
    return;
  if (!variable_asks_for_container() && !option_asks_for_container(words + 1))
    return;
  give_back_prolog();
  remove_collector_from("LD_PRELOAD");
  remove_collector_from("CUDA_INJECTION64_PATH");
  remove_collector_from("NVTX_INJECTION64_PATH");
  if (!records_itself(words))
    warn_always("not recording this srun step: it runs in a container. To record it, mount ranklens and the "
                "output folder there, and put 'ranklens record -o FOLDER' in front of the program.");
}

// glibc gives these the arguments of main. Link-time optimisation would drop them from a plain constructor.
__attribute__((section(".init_array"), used)) static void (*at_load)(int, char **) = leave_container_step;
