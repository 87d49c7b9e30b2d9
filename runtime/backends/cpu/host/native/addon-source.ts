// The project's only hand-written C: a Node.js addon that loads libraries, calls into them and keeps threads.
// It is a string so that bundlers keep it, and it declares the few Node-API functions it uses, so it needs no headers.

import { functionTableName } from './addon.ts';

export const addonSource = `
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

typedef void *Env, *Js, *CallInfo;
typedef Js (*Callback)(Env, CallInfo);
int napi_get_cb_info(Env, CallInfo, size_t *count, Js *arguments, Js *self, void **data);
int napi_get_value_int64(Env, Js, int64_t *);
int napi_get_value_string_utf8(Env, Js, char *, size_t capacity, size_t *length);
int napi_get_arraybuffer_info(Env, Js, void **data, size_t *length);
int napi_create_int64(Env, int64_t, Js *);
int napi_create_string_utf8(Env, const char *, size_t length, Js *);
int napi_create_function(Env, const char *name, size_t length, Callback, void *data, Js *);
int napi_set_named_property(Env, Js object, const char *name, Js);
int napi_throw_error(Env, const char *code, const char *message);
int napi_add_env_cleanup_hook(Env, void (*)(void *), void *);
int napi_remove_env_cleanup_hook(Env, void (*)(void *), void *);
#define UNTIL_NUL SIZE_MAX

typedef intptr_t (*Compiled)(intptr_t, intptr_t, intptr_t, intptr_t);
typedef intptr_t (*Work)(intptr_t pool, intptr_t thread, intptr_t codeVersion);

enum { MOST_ARGUMENTS = 5 };

static void getIntegers(Env env, CallInfo info, int64_t integers[MOST_ARGUMENTS]) {
  Js arguments[MOST_ARGUMENTS];
  size_t count = MOST_ARGUMENTS;
  napi_get_cb_info(env, info, &count, arguments, NULL, NULL);
  for (size_t i = 0; i < MOST_ARGUMENTS; i++) {
    integers[i] = 0;
    if (i < count) napi_get_value_int64(env, arguments[i], &integers[i]);
  }
}

static Js getFirst(Env env, CallInfo info) {
  Js argument;
  size_t count = 1;
  napi_get_cb_info(env, info, &count, &argument, NULL, NULL);
  return argument;
}

static void *getPointer(Env env, CallInfo info) {
  int64_t address = 0;
  napi_get_value_int64(env, getFirst(env, info), &address);
  return (void *)(intptr_t)address;
}

static Js integer(Env env, intptr_t value) {
  Js result;
  napi_create_int64(env, value, &result);
  return result;
}

static Js throwError(Env env, const char *message) {
  napi_throw_error(env, NULL, message);
  return NULL;
}

static const char *bestTargetName(void) {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return "generic";
  if (!__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq")) return "avx2";
  if (!__builtin_cpu_supports("avx512vnni")) return "avx512";
  return __builtin_cpu_is("amd") ? "avx512-zen" : "avx512-vnni";
#elif defined(__aarch64__) && defined(__linux__)
  return getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? "neon-dot" : "neon";
#elif defined(__aarch64__) && defined(__APPLE__)
  return "neon-dot";
#elif defined(__aarch64__)
  return "neon";
#else
  return "generic";
#endif
}

static Js bestTarget(Env env, CallInfo info) {
  (void)info;
  Js result;
  napi_create_string_utf8(env, bestTargetName(), UNTIL_NUL, &result);
  return result;
}

static Js addressOf(Env env, CallInfo info) {
  void *data = NULL;
  napi_get_arraybuffer_info(env, getFirst(env, info), &data, NULL);
  return integer(env, (intptr_t)data);
}

/* Gives advice on the whole pages between an address and a length. */
static Js advise(Env env, CallInfo info, int advice) {
  int64_t in[MOST_ARGUMENTS], page = sysconf(_SC_PAGESIZE);
  getIntegers(env, info, in);
  int64_t start = (in[0] + page - 1) / page * page, end = (in[0] + in[1]) / page * page;
  if (end > start) madvise((void *)(intptr_t)start, end - start, advice);
  return NULL;
}

#ifndef MADV_HUGEPAGE
#define MADV_HUGEPAGE MADV_NORMAL
#endif
static Js useHugePages(Env env, CallInfo info) { return advise(env, info, MADV_HUGEPAGE); }
static Js discardPages(Env env, CallInfo info) { return advise(env, info, MADV_DONTNEED); }

static Js openLibrary(Env env, CallInfo info) {
  char path[4096];
  napi_get_value_string_utf8(env, getFirst(env, info), path, sizeof path, NULL);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  return library ? integer(env, (intptr_t)library) : throwError(env, dlerror());
}

static Js functionAddress(Env env, CallInfo info) {
  int64_t in[MOST_ARGUMENTS];
  getIntegers(env, info, in);
  intptr_t *table = dlsym((void *)(intptr_t)in[0], "${functionTableName}");
  return table ? integer(env, table[in[1]]) : throwError(env, "The library has no table of functions.");
}

static Js closeLibrary(Env env, CallInfo info) {
  dlclose(getPointer(env, info));
  return NULL;
}

static Js call(Env env, CallInfo info) {
  int64_t in[MOST_ARGUMENTS];
  getIntegers(env, info, in);
  return integer(env, ((Compiled)(intptr_t)in[0])(in[1], in[2], in[3], in[4]));
}

typedef struct {
  Work work;
  intptr_t pool;
  pthread_mutex_t mutex;
  pthread_cond_t woken;
  unsigned wakeUps;
  int stopping, numbered, count;
  pthread_t threads[];
} Workers;

static void *serve(void *argument) {
  Workers *workers = argument;
  pthread_mutex_lock(&workers->mutex);
  int thread = ++workers->numbered;
  while (!workers->stopping) {
    unsigned wakeUps = workers->wakeUps;
    pthread_mutex_unlock(&workers->mutex);
    workers->work(workers->pool, thread, 0);
    pthread_mutex_lock(&workers->mutex);
    while (workers->wakeUps == wakeUps) pthread_cond_wait(&workers->woken, &workers->mutex);
  }
  pthread_mutex_unlock(&workers->mutex);
  return NULL;
}

static void wake(Workers *workers, int stopping) {
  pthread_mutex_lock(&workers->mutex);
  workers->wakeUps++;
  workers->stopping = stopping;
  pthread_mutex_unlock(&workers->mutex);
  pthread_cond_broadcast(&workers->woken);
}

static void stop(void *argument) {
  Workers *workers = argument;
  wake(workers, 1);
  for (int i = 0; i < workers->count; i++) pthread_join(workers->threads[i], NULL);
  pthread_cond_destroy(&workers->woken);
  pthread_mutex_destroy(&workers->mutex);
  free(workers);
}

/* A thread that cannot be started is left out: the others take over its share. */
static Js startWorkers(Env env, CallInfo info) {
  int64_t in[MOST_ARGUMENTS];
  getIntegers(env, info, in);
  Workers *workers = calloc(1, sizeof(Workers) + in[2] * sizeof(pthread_t));
  if (!workers) return throwError(env, "There is no memory for threads.");
  workers->work = (Work)(intptr_t)in[0];
  workers->pool = in[1];
  pthread_mutex_init(&workers->mutex, NULL);
  pthread_cond_init(&workers->woken, NULL);
  while (workers->count < in[2] && !pthread_create(&workers->threads[workers->count], NULL, serve, workers)) workers->count++;
  napi_add_env_cleanup_hook(env, stop, workers);
  return integer(env, (intptr_t)workers);
}

static Js wakeWorkers(Env env, CallInfo info) {
  wake(getPointer(env, info), 0);
  return NULL;
}

static Js stopWorkers(Env env, CallInfo info) {
  Workers *workers = getPointer(env, info);
  napi_remove_env_cleanup_hook(env, stop, workers);
  stop(workers);
  return NULL;
}

static void exportFunction(Env env, Js exports, const char *name, Callback callback) {
  Js function;
  napi_create_function(env, name, UNTIL_NUL, callback, NULL, &function);
  napi_set_named_property(env, exports, name, function);
}

#define EXPORT(name) exportFunction(env, exports, #name, name)

Js napi_register_module_v1(Env env, Js exports) {
  EXPORT(bestTarget);
  EXPORT(addressOf);
  EXPORT(useHugePages);
  EXPORT(discardPages);
  EXPORT(openLibrary);
  EXPORT(functionAddress);
  EXPORT(closeLibrary);
  EXPORT(call);
  EXPORT(startWorkers);
  EXPORT(wakeWorkers);
  EXPORT(stopWorkers);
  return exports;
}
`;
