#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/cores.h"
#include "runtime/pool.h"
#include "support/models.h"

enum { LANES = 7, MAX_TASKS = 40 };

typedef struct tally {
    int runs[MAX_TASKS];
    atomic_int on_worker[LANES], clashes;
} tally;

static void count_run(void *context, size_t task, size_t lane) {
    tally *seen = context;
    seen->clashes += seen->on_worker[lane]++ != 0;
    seen->runs[task]++;
    seen->on_worker[lane]--;
}

static bool runs_each_task_once(plx_pool *pool, size_t count) {
    tally seen = {0};
    plx_parallel_for(pool, count, count_run, &seen);
    for (size_t task = 0; task < MAX_TASKS; task++)
        if (seen.runs[task] != (task < count)) return false;
    return !seen.clashes;
}

static void each_task_runs_once(void **state) {
    (void)state;
    for (int64_t threads = 1; threads <= LANES; threads += 2) {
        plx_pool *pool;
        assert_ok(plx_pool_create(&pool, threads, &err));
        assert_int_equal(plx_pool_workers(pool), threads);
        for (size_t round = 0; round < 3000; round++) {
            assert_true(runs_each_task_once(pool, round % (MAX_TASKS + 1)));
            if (round % 1000 == 0) usleep(20000); /* so that the workers fall asleep */
        }
        plx_pool_destroy(pool);
    }
}

typedef struct nest {
    int depth;
    atomic_int n_leaves, n_faults;
} nest;

static void run_nested(void *context, size_t task, size_t worker, plx_pool *branch) {
    nest *outer = context, inner = {.depth = outer->depth - 1};
    outer->n_faults += worker >= LANES;
    for (size_t round = 0; round <= task % 4; round++)
        outer->n_faults += !runs_each_task_once(branch, (7 * task + round) % (MAX_TASKS + 1));
    if (inner.depth) plx_parallel_nest(branch, 3, (plx_nested_job){run_nested, NULL, &inner});
    outer->n_faults += inner.n_faults;
    outer->n_leaves += inner.depth ? inner.n_leaves : 1;
}

static void nested_tasks_run_once_each(void **state) {
    (void)state;
    for (int64_t threads = 1; threads <= LANES; threads += 2) {
        plx_pool *pool;
        assert_ok(plx_pool_create(&pool, threads, &err));
        for (int round = 0; round < 90; round++) {
            nest all = {.depth = 1 + round % 3};
            plx_parallel_nest(pool, (size_t)round % 10, (plx_nested_job){run_nested, NULL, &all});
            assert_int_equal(all.n_faults, 0);
            assert_int_equal(all.n_leaves, round % 10 * ((int[]){1, 3, 9})[round % 3]);
            assert_true(runs_each_task_once(pool, 9));
        }
        plx_pool_destroy(pool);
    }
}

static void wait_for_helper(void *context, size_t task, size_t worker, plx_pool *branch) {
    (void)worker;
    while (!task && plx_pool_width(branch) < 3) usleep(100);
    if (!task) *(bool *)context = runs_each_task_once(branch, 30);
}

static void idle_workers_join_the_last_task(void **state) {
    (void)state;
    plx_pool *pool;
    bool has_run = false;
    assert_ok(plx_pool_create(&pool, 3, &err));
    plx_parallel_nest(pool, 2, (plx_nested_job){wait_for_helper, NULL, &has_run});
    assert_true(has_run);
    plx_pool_destroy(pool);
}

static void put_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

/* The files are as the kernel's cgroup-v2.rst and sched-bwc.rst describe them. */
static void a_quota_is_the_least_on_the_way_up(void **state) {
    (void)state;
    static const char *const folders[] = {"q",
                                          "q/proc",
                                          "q/proc/self",
                                          "q/sys",
                                          "q/sys/fs",
                                          "q/sys/fs/cgroup",
                                          "q/sys/fs/cgroup/a",
                                          "q/sys/fs/cgroup/a/b",
                                          "q/sys/fs/cgroup/cpu"};
    for (size_t i = 0; i < PLX_COUNT_OF(folders); i++) mkdir(folders[i], 0700);
    put_file("q/proc/self/cgroup", "0::/a/b\n");
    put_file("q/sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
    put_file("q/sys/fs/cgroup/a/cpu.max", "max 100000\n");
    assert_int_equal(plx_cpu_quota("q"), SIZE_MAX);
    put_file("q/sys/fs/cgroup/a/cpu.max", "250000 100000\n");
    assert_int_equal(plx_cpu_quota("q"), 3);
    put_file("q/sys/fs/cgroup/a/b/cpu.max", "400000 50000\n");
    assert_int_equal(plx_cpu_quota("q"), 3);
    put_file("q/proc/self/cgroup", "5:cpuset:/a\n3:cpu,cpuacct:/docker/f00\n");
    put_file("q/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    put_file("q/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(plx_cpu_quota("q"), SIZE_MAX);
    put_file("q/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
    assert_int_equal(plx_cpu_quota("q"), 1);
    assert_int_equal(plx_cpu_quota("nowhere"), SIZE_MAX);
}

static void a_forked_child_can_use_the_pool(void **state) {
    (void)state;
    plx_pool *pool;
    assert_ok(plx_pool_create(&pool, 3, &err));
    assert_true(runs_each_task_once(pool, 20));
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        bool works = runs_each_task_once(pool, 20);
        plx_pool_destroy(pool);
        _exit(!works);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    plx_pool_destroy(pool);
}

static void an_absurd_count_is_refused(void **state) {
    (void)state;
    plx_pool *pool;
    assert_fails(plx_pool_create(&pool, 1000000, &err), PLX_ERR_ARGUMENT, "1 to 1024");
    assert_fails(plx_pool_create(&pool, -2, &err), PLX_ERR_ARGUMENT, "1 to 1024");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_task_runs_once),
                                       cmocka_unit_test(nested_tasks_run_once_each),
                                       cmocka_unit_test(idle_workers_join_the_last_task),
                                       cmocka_unit_test(a_quota_is_the_least_on_the_way_up),
                                       cmocka_unit_test(a_forked_child_can_use_the_pool),
                                       cmocka_unit_test(an_absurd_count_is_refused)};
    return cmocka_run_group_tests(tests, enter_model_folder, leave_model_folder);
}
