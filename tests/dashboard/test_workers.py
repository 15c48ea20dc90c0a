import os
import time
from contextlib import closing
from functools import partial

import psutil
import pytest

from dashboard.workflows.workers import Workers
from dashboard.workflows.workers.local_pool import LocalPool
from tests.support.running import eventually
from tests.support.tasks import slow_to_receive

pytestmark = pytest.mark.usefixtures("spawned_workers")


def test_cancelling_a_task_that_has_just_finished_does_not_lose_the_next(tmp_path):
    with closing(LocalPool(1)) as pool:
        unwanted = pool.start(partial(slow_to_receive, tmp_path / "mark"))
        eventually((tmp_path / "mark").exists)
        wanted = pool.start(partial(time.sleep, 1))
        time.sleep(0.2)
        unwanted.cancel()
        assert wanted.result(20) is None


def test_cancelling_ends_the_tasks_process_and_no_other():
    with Workers(2) as workers:
        staying = workers.submit(time.sleep, 600)
        process = workers.submit(os.getpid).result(20)
        workers.submit(time.sleep, 600).cancel()
        eventually(lambda: not psutil.pid_exists(process), 20)
        assert workers.submit(os.getpid).result(20) != process
        assert not staying.done()
