/* A library for LD_PRELOAD that runs a program again and again, each time with one fault. It stops
 * the program before main, and forks a run for each request on the socket that FAULT_SOCKET names.
 * injection.py is the other end. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef UNDER_ASAN
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif
void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);
void *REAL(realloc)(void *block, size_t size);
void REAL(free)(void *block);

#define EXPORTED __attribute__((visibility("default")))

enum { SURVEY, ONE_ALLOCATION, ALL_ALLOCATIONS, FULL_DISK, FAILED_SYNC, KILL, FULL_OUTPUT };
enum { STACK_DEPTH = 24, MAX_SECONDS = 60 };

static struct { int64_t fault, at; } request;

/* Shared with the run. */
static struct report { _Atomic int64_t status, n_allocations, n_blocks, n_syncs; } * report;

static bool is_running;
static __thread __attribute__((tls_model("initial-exec"))) bool is_exempt;
static int stacks;

static bool is_refused(void) {
    if (!is_running || is_exempt) return false;
    int64_t number = report->n_allocations++;
    if (request.fault == SURVEY) {
        void *stack[STACK_DEPTH] = {0};
        backtrace(stack, STACK_DEPTH);
        if (pwrite(stacks, stack, sizeof stack, number * (off_t)sizeof stack) < 0) abort();
    }
    bool refuses = (request.fault == ONE_ALLOCATION && number == request.at) ||
                   (request.fault == ALL_ALLOCATIONS && number >= request.at);
    if (refuses) errno = ENOMEM;
    return refuses;
}

static void *counted(void *block) {
    if (block && is_running) report->n_blocks++;
    return block;
}

EXPORTED void *malloc(size_t size) { return is_refused() ? NULL : counted(REAL(malloc)(size)); }

EXPORTED void *calloc(size_t count, size_t size) {
    return is_refused() ? NULL : counted(REAL(calloc)(count, size));
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
    return is_refused() ? NULL : counted(REAL(memalign)(alignment, size));
}

EXPORTED void *realloc(void *block, size_t size) {
    if (is_refused()) return NULL;
    void *moved = REAL(realloc)(block, size);
    return block ? moved : counted(moved);
}

EXPORTED void free(void *block) {
    if (block && is_running) report->n_blocks--;
    REAL(free)(block);
}

EXPORTED void *mmap(void *at, size_t size, int access, int flags, int file, off_t offset) {
    void *(*real)(void *, size_t, int, int, int, off_t) = dlsym(RTLD_NEXT, "mmap64");
    return is_refused() ? MAP_FAILED : real(at, size, access, flags, file, offset);
}

/* These do not report a failed allocation of their own, so they get none. */
#define EXEMPT(type, name, parameters, arguments)                                                  \
    EXPORTED type name parameters {                                                                \
        __typeof__(name) *real = dlsym(RTLD_NEXT, #name);                                          \
        is_exempt = true;                                                                          \
        type result = real arguments;                                                              \
        is_exempt = false;                                                                         \
        return result;                                                                             \
    }
void *iconv_open(const char *to, const char *from);
void *newlocale(int mask, const char *name, void *base);
void *json_loadb(const char *text, size_t length, size_t flags, void *error);
size_t mbrtowc(wchar_t *letter, const char *text, size_t size, void *state);
int pthread_getattr_np(pthread_t thread, pthread_attr_t *about); /* ASan calls it for each thread */
EXEMPT(int, pthread_getattr_np, (pthread_t thread, pthread_attr_t *about), (thread, about))
EXEMPT(size_t, mbrtowc, (wchar_t * letter, const char *text, size_t size, void *state),
       (letter, text, size, state))
EXEMPT(void *, iconv_open, (const char *to, const char *from), (to, from))
EXEMPT(void *, newlocale, (int mask, const char *name, void *base), (mask, name, base))
EXEMPT(void *, json_loadb, (const char *text, size_t length, size_t flags, void *error),
       (text, length, flags, error))

/* Nothing is synced, which also makes the runs quick. */
EXPORTED int fsync(int file) {
    (void)file;
    if (!is_running || report->n_syncs++ != request.at) return 0;
    if (request.fault == KILL) raise(SIGKILL);
    if (request.fault != FAILED_SYNC) return 0;
    errno = ENOSPC;
    return -1;
}

static void begin_run(void) {
    rlim_t size = (rlim_t)request.at;
    if (request.fault == FULL_DISK) setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, size});
    if (request.fault == FULL_OUTPUT) dup2(open("/dev/full", O_WRONLY), STDOUT_FILENO);
    alarm(MAX_SECONDS);
    is_running = true;
}

__attribute__((constructor)) static void serve(void) {
    const char *numbers = getenv("FAULT_SOCKET");
    if (!numbers) return;
    char *rest;
    int socket = (int)strtol(numbers, &rest, 10);
    stacks = (int)strtol(rest, NULL, 10);
    report = mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    /* Streams get their buffers now, so that no run keeps one more block than another. */
    static char buffers[2][BUFSIZ];
    setvbuf(stdout, buffers[0], _IOFBF, BUFSIZ);
    setvbuf(stderr, buffers[1], _IOLBF, BUFSIZ);
    backtrace(&(void *){NULL}, 1); /* its first call allocates */
    while (read(socket, &request, sizeof request) == sizeof request) {
        *report = (struct report){0};
        pid_t run = fork();
        if (!run) {
            begin_run();
            return;
        }
        int status;
        if (waitpid(run, &status, 0) != run) break;
        report->status = status;
        if (write(socket, report, sizeof *report) < 0) break;
    }
    _exit(0);
}
