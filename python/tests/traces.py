"""Synthetic PyTorch traces of a data-parallel job."""

import json
import random

STEP_US = 2000


def event(category, name, start, duration, **arguments):
    return {
        "ph": "X",
        "cat": category,
        "name": name,
        "pid": 9,
        "tid": 9,
        "ts": start,
        "dur": duration,
        "args": arguments,
    }


def rank_trace(rank=0, ranks=1, *, straggler=None, slowdown=1.0, steps=3):
    """In each step a rank runs eight GEMMs, and then waits in an all-reduce until the step's end."""
    noise = random.Random(rank)
    events = []
    for step in range(steps):
        now = begin = 1000 + step * STEP_US * slowdown
        end = begin + STEP_US * slowdown
        events.append(event("user_annotation", f"ProfilerStep#{step + 1}", begin, end - begin))
        for launch in range(9):
            correlation = step * 10 + launch + 1
            name, operator = ("gemm", "aten::mm") if launch < 8 else ("ncclDevKernel_AllReduce", "c10d::allreduce_")
            compute = noise.uniform(80, 120) * slowdown * (1.8 if rank == straggler else 1)
            duration = round(compute if launch < 8 else end - now - 10, 3)
            events.append(event("cpu_op", operator, begin + launch * 4 + 1, 3))
            events.append(event("cuda_runtime", "cudaLaunchKernel", begin + launch * 4 + 2, 1, correlation=correlation))
            events.append(
                event("kernel", name, round(now + 5, 3), duration, device=0, stream=7, correlation=correlation)
            )
            now += duration
    return json.dumps(
        {"schemaVersion": 1, "distributedInfo": {"rank": rank, "world_size": ranks}, "traceEvents": events}
    )


def write_job(folder, ranks, **options):
    folder.mkdir(parents=True, exist_ok=True)
    for rank in range(ranks):
        (folder / f"rank-{rank}.json").write_text(rank_trace(rank, ranks, **options))
    return folder
