"""Allocations fail in turn: by default one for each chain of callers, and with PLEXA_ALL_FAULTS=1
every one, alone and with all that follow it."""

import re

import pytest
from injection import IS_SANITIZED, IS_THOROUGH, Fault, Job, job_lines

# These libraries do not all survive a failed allocation, and that is not ours to mend.
FOREIGN = re.compile(r"lib(cairo|pixman|fontconfig|freetype|expat|openblas)")
CAUSE = "out of memory|Cannot allocate memory"
CALLERS = 2 if IS_SANITIZED else 3
tried = set()


def chosen(job):
    for number, stack in enumerate(job.stacks()):
        own = [frame for frame in stack[:12] if frame[0] == job.program]
        chain = (stack[0], *own[:CALLERS])
        if IS_THOROUGH or chain not in tried:
            tried.add(chain)
            if not FOREIGN.search(" ".join(file for file, _ in stack)):
                yield number, stack


@pytest.mark.parametrize("line", job_lines())
def test_a_failed_allocation_is_reported_or_does_no_harm(inputs, line):
    faults = [Fault.ONE_ALLOCATION] + [Fault.ALL_ALLOCATIONS] * IS_THOROUGH
    flaws = {}
    with Job(line, inputs) as job:
        for number, stack in chosen(job):
            for fault in faults:
                if flaw := job.flaw(job.run(fault, number), CAUSE):
                    flaws.setdefault(stack[:6], (f"{fault.name} {number}", stack, flaw))
        told = [f"{run} in {job.name_callers(at)}: {flaw}" for run, at, flaw in flaws.values()]
    assert not told, "\n".join(told)


def test_the_faults_do_reach_the_command(inputs):
    with Job("plexa info ../penguins.csv", inputs) as job:
        runs = [job.run(Fault.ONE_ALLOCATION, number) for number in range(len(job.stacks()))]
    assert sum(run.status == 1 for run in runs) > len(runs) / 2 > 10
