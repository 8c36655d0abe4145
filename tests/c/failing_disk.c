/* Preloaded, it fails the FAIL_AT-th change to the files under FAIL_UNDER, as a full disk would.
 * With FAIL_AGAIN set, it also fails each one that comes as many changes later. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int fails(const char *path) {
    static atomic_int count;
    const char *under = getenv("FAIL_UNDER");
    if (strncmp(path, under, strlen(under)) || ++count != atoi(getenv("FAIL_AT"))) return 0;
    if (getenv("FAIL_AGAIN")) count = 0;
    dprintf(2, "FAILED %s\n", path);
    errno = ENOSPC;
    return 1;
}

static int fails_on(int descriptor) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && fails(path);
}

ssize_t write(int descriptor, const void *data, size_t size) {
    return fails_on(descriptor) ? -1 : REAL(write)(descriptor, data, size);
}

int fsync(int descriptor) { return fails_on(descriptor) ? -1 : REAL(fsync)(descriptor); }

int rename(const char *old, const char *new) { return fails(old) ? -1 : REAL(rename)(old, new); }

int mkdir(const char *path, mode_t mode) { return fails(path) ? -1 : REAL(mkdir)(path, mode); }

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return (flags & O_CREAT) && fails(path) ? -1 : REAL(open64)(path, flags, mode);
}
