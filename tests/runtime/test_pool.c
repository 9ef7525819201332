#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/pool.h"
#include "support/check.h"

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
                                       cmocka_unit_test(a_forked_child_can_use_the_pool),
                                       cmocka_unit_test(an_absurd_count_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
