"""Tasks for worker processes, which must be able to import them."""

import time


class SlowToReceive:
    """As a task's result, it marks its arrival and then holds up the parent, as a busy server would."""

    def __init__(self, mark):
        self.mark = mark

    def __reduce__(self):
        return _arrive, (self.mark,)


def slow_to_receive(mark):
    return SlowToReceive(mark)


def _arrive(mark):
    mark.touch()
    time.sleep(1)
