#include "python/script.h"

#include <stdbool.h>
#include <string.h>

// CPython's options that take no value. With any other, a word could be a value or the user's own argument.
static const char plain_options[] = "bBdEiIOPqRsStuvx3";

struct words {
  const char *next, *end;
};

// NULL at the end, and for a word that was cut short.
static const char *take_word(struct words *words) {
  const char *word = words->next;
  const char *zero = word < words->end ? memchr(word, '\0', (size_t)(words->end - word)) : NULL;
  words->next = zero ? zero + 1 : words->end;
  return zero ? word : NULL;
}

// A folder or a zip file with a __main__.py can be run too.
static const char *name_of_path(const char *path) {
  return path && *basename(path) ? basename(path) : NULL;
}

// `python -m mpi4py solve.py` is how mpi4py advises starting a script, so that an exception ends all ranks.
static const char *name_of_module(const char *module, struct words *words) {
  bool is_runner = module && (strcmp(module, "mpi4py") == 0 || strcmp(module, "mpi4py.run") == 0 ||
                              strcmp(module, "mpi4py.futures") == 0);
  const char *word = is_runner ? take_word(words) : NULL;
  if (word && strcmp(word, "-m") == 0)
    return take_word(words);
  return word && word[0] != '-' ? name_of_path(word) : module;
}

const char *script_name(const char *text, size_t size) {
  struct words words = {text, text + size};
  for (const char *word = NULL; (word = take_word(&words));) {
    if (word[0] != '-')
      return name_of_path(word);
    if (strcmp(word, "--") == 0) {
      word = take_word(&words);
      return word && strcmp(word, "-") != 0 ? name_of_path(word) : NULL;
    }
    if (strcmp(word, "--check-hash-based-pycs") == 0) {
      take_word(&words);
      continue;
    }
    // Letters can be joined, as in -um, and a value can follow its letter directly.
    const char *letter = word + 1 + strspn(word + 1, plain_options);
    if (!word[1] || (*letter && !strchr("mWX", *letter)))
      return NULL;
    const char *value = *letter && !letter[1] ? take_word(&words) : letter + 1;
    if (*letter == 'm')
      return name_of_module(value, &words);
  }
  return NULL;
}
