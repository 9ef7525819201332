"""The disk fills up, a sync fails or the process is killed, while files are written."""

import signal

import pytest
from injection import IS_THOROUGH, Fault, Job, job_lines


def sizes_to_try(job):
    for content in job.clean.files.values():
        step = 512 if IS_THOROUGH else len(content) // 2 + 1
        yield from [*range(0, len(content), step), len(content) - 1]


@pytest.mark.parametrize("line", job_lines())
def test_a_failed_write_is_reported_and_old_files_stay(inputs, line):
    with Job(line, inputs) as job:
        for size in set(sizes_to_try(job)):
            run = job.run(Fault.FULL_DISK, size)
            assert run.status == 1, (size, run.message)
            assert not job.flaw(run, "cannot .*: File too large"), size
        for number in range(job.clean.n_syncs):
            assert not job.flaw(job.run(Fault.FAILED_SYNC, number), "cannot write .*: No space")
            run = job.run(Fault.KILL, number)
            assert run.status == -signal.SIGKILL and not job.broken_file(run)
            assert not [name for name in run.files if name.startswith(".")]
        assert job.clean.n_syncs or all(name.startswith("live.") for name in job.clean.files)
        if job.clean.output and line.startswith("plexa"):
            run = job.run(Fault.FULL_OUTPUT)
            assert run.status == 1
            assert not job.flaw(run, "cannot .*: (No space|standard output refused)")
