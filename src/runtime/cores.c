#include "runtime/cores.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/memory.h"

enum { TEXT_BYTES = 4096 };

/* A file that cannot be read counts as empty. */
static char *read_text(const char *folder, const char *name, char text[TEXT_BYTES]) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, text, TEXT_BYTES - 1);
    if (file >= 0) close(file);
    text[size > 0 ? size : 0] = '\0';
    return text;
}

/* Version 2 has "QUOTA PERIOD" in one file, with "max" for none. Version 1 has two, and -1. */
static size_t quota_in(const char *folder, bool is_unified) {
    char text[TEXT_BYTES], *rest;
    long long quota =
        strtoll(read_text(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", text), &rest, 10);
    if (quota <= 0) return SIZE_MAX;
    long long period =
        strtoll(is_unified ? rest : read_text(folder, "cpu.cfs_period_us", text), NULL, 10);
    return period > 0 ? plx_ceil_div((size_t)quota, (size_t)period) : SIZE_MAX;
}

static bool lists_cpu(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (!strcmp(name, "cpu")) return true;
    return false;
}

/* A line is ID:CONTROLLERS:PATH. In a container the path's own folders may be absent, and its group
 * is then the top one. */
size_t plx_cpu_quota(const char *root) {
    char text[TEXT_BYTES], folder[PATH_MAX];
    char *lines = read_text(root, "proc/self/cgroup", text);
    size_t quota = SIZE_MAX;
    for (char *path; (path = strsep(&lines, "\n"));) {
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        bool is_unified = path && !*controllers;
        if (!path || !(is_unified || lists_cpu(controllers))) continue;
        for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
            *end = '\0';
            snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s%s", root, is_unified ? "" : "/cpu",
                     path);
            quota = plx_min(quota, quota_in(folder, is_unified));
        }
    }
    return quota;
}

size_t plx_usable_cores(void) {
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? plx_min((size_t)count, plx_cpu_quota("")) : 1;
}
