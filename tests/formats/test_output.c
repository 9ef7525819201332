/* Atomic writes. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/output.h"
#include "support/models.h"

static void assert_holds(const char *path, const char *text) {
    file_bytes file = slurp_file(path);
    assert_string_equal((char *)file.at, text);
    free(file.at);
    glob_t found;
    assert_int_equal(glob(".plexa-*", 0, NULL, &found), GLOB_NOMATCH);
    globfree(&found);
}

static plx_status write_text(const char *path, const char *text, plx_status status) {
    plx_output_file out;
    assert_ok(plx_output_open(&out, path, &err));
    fputs(text, out.stream);
    return plx_output_finish(&out, status, &err);
}

static void a_failure_leaves_the_old_file(void **state) {
    (void)state;
    assert_ok(write_text("file", "old", PLX_OK));
    assert_int_equal(write_text("file", "new", PLX_ERR_DATA), PLX_ERR_DATA);
    assert_holds("file", "old");
}

/* A limit on file sizes stands in for a full disk. */
static void a_full_disk_leaves_the_old_file(void **state) {
    (void)state;
    static char long_text[100000];
    memset(long_text, 'x', sizeof long_text - 1);
    assert_ok(write_text("file", "old", PLX_OK));
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max}), 0);
    plx_status status = write_text("file", long_text, PLX_OK);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_fails(status, PLX_ERR_IO, "cannot write file: File too large");
    assert_holds("file", "old");
}

static void modes_and_links_survive(void **state) {
    (void)state;
    struct stat file;
    umask(022);
    assert_ok(write_text("real", "old", PLX_OK));
    assert_int_equal(stat("real", &file), 0);
    assert_int_equal(file.st_mode & 0777, 0644);
    assert_int_equal(chmod("real", 0640) || symlink("real", "link"), 0);
    assert_ok(write_text("link", "new", PLX_OK));
    assert_holds("real", "new");
    assert_int_equal(stat("real", &file), 0);
    assert_int_equal(file.st_mode & 0777, 0640);
}

static void checking_changes_nothing(void **state) {
    (void)state;
    assert_ok(write_text("file", "old", PLX_OK));
    assert_ok(plx_check_writable("file", &err));
    assert_ok(plx_check_writable("absent", &err));
    assert_int_not_equal(access("absent", F_OK), 0);
    assert_fails(plx_check_writable("nowhere/file", &err), PLX_ERR_IO, "No such file");
    assert_fails(plx_check_writable("file/below", &err), PLX_ERR_IO, "Not a directory");
    assert_fails(plx_check_writable(".", &err), PLX_ERR_IO, "Is a directory");
    assert_fails(plx_check_writable("", &err), PLX_ERR_IO, "cannot write");
    assert_holds("file", "old");
}

static void a_kill_leaves_nothing_behind(void **state) {
    (void)state;
    int unnamed = open(".", O_WRONLY | O_TMPFILE, 0600), status;
    if (unnamed < 0) {
        print_message("this file system has no unnamed files\n");
        skip();
    }
    close(unnamed);
    assert_ok(write_text("file", "old", PLX_OK));
    pid_t child = fork();
    if (!child) {
        plx_output_file out;
        if (plx_output_open(&out, "file", NULL) != PLX_OK) _exit(1);
        fputs("new", out.stream);
        fflush(out.stream);
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_holds("file", "old");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_leaves_the_old_file),
        cmocka_unit_test(a_full_disk_leaves_the_old_file),
        cmocka_unit_test(a_kill_leaves_nothing_behind),
        cmocka_unit_test(modes_and_links_survive),
        cmocka_unit_test(checking_changes_nothing),
    };
    return cmocka_run_group_tests(tests, enter_model_folder, leave_model_folder);
}
