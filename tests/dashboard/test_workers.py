import os
import time

import psutil
import pytest

from dashboard.workflows.workers import Workers
from tests.support.running import eventually
from tests.support.tasks import slow_to_receive

pytestmark = pytest.mark.usefixtures("spawned_workers")


def test_cancelling_a_task_that_has_just_finished_does_not_lose_the_next(tmp_path):
    with Workers(1) as workers:
        unwanted, wanted = workers.submit(slow_to_receive, tmp_path / "mark"), workers.submit(time.sleep, 1)
        eventually((tmp_path / "mark").exists)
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
