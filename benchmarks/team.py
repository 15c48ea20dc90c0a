"""Ten annotators in one video for a minute, each making two or four edits a second and asking for its state after each.

Give the URL of an empty PostgreSQL database to measure that too.
"""

import random
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from uuid import uuid4

import httpx
import numpy as np

from benchmarks.measuring import DATA, print_table
from dashboard.server.credentials import invitation
from dashboard.workflows.project import Project
from tests.support.running import VVAD, Server, query, vvad_process

PEOPLE, SECONDS, RATES = 10, 60, (2, 4)


def annotate(link: str, seconds: float, rate: int) -> dict[str, float]:
    """Edit as an invited person, at random moments, and return the time that each edit took, by its key."""
    draw, waits = random.Random(link), {}
    with httpx.Client(base_url=link.partition("/join")[0], trust_env=False, timeout=30) as client:
        client.get(link)
        state = client.get("/api/videos/1").json()
        frames, tracks = state["video"]["frames"], [lane["id"] for lane in state["tracks"]]
        due = end = time.perf_counter()
        while (due := due + draw.expovariate(rate)) < end + seconds:
            time.sleep(max(due - time.perf_counter(), 0))
            start, key = draw.randrange(frames - 10), uuid4().hex
            stroke = (start, start + draw.randint(1, 10), draw.choice(["speaking", "silent"]))
            edit = {
                "type": "paint",
                "key": key,
                "video": 1,
                "track": draw.choice(tracks),
                "strokes": [stroke],
            }
            began = time.perf_counter()
            (answer,) = client.post("/api/edits", json={"project": state["project"], "edits": [edit]}).json()
            assert answer["saved"], answer
            waits[key] = time.perf_counter() - began
            state = client.get("/api/videos/1", params={"since": state["revision"]}).json()
    return waits


def measure(folder: Path, database: str | None) -> Iterator[list[object]]:
    """Yield, for each rate, how many acknowledged edits were stored and how long they took."""
    video = DATA / "unlabelled/several-faces/visualvoice-interview.mp4"
    vvad_process("add", video, "--project", folder).check_returncode()
    project, waits_by_rate = Project(folder, database=database), {}
    with Server(folder, "serve", "--public-url", "http://127.0.0.1", program=VVAD) as server:
        project.set_setting("address", server.url)
        links = [invitation(project, f"annotator {n}", blind=True) for n in range(PEOPLE)]
        alone = np.percentile(list(annotate(links[0], 10, max(RATES)).values()), 95)
        with ThreadPoolExecutor(PEOPLE) as threads:
            for rate in RATES:
                everyone = threads.map(partial(annotate, seconds=SECONDS, rate=rate), links)
                waits_by_rate[rate] = {key: wait for of_person in everyone for key, wait in of_person.items()}
        server.kill()
    stored = {key for (key,) in query(folder, "SELECT key FROM changes")}
    for rate, waits in waits_by_rate.items():
        middle, high = np.percentile(list(waits.values()), [50, 95])
        kept = f"{len(waits.keys() & stored):,} of {len(waits):,}"
        yield [rate, kept, f"{1000 * middle:.0f} ms", f"{1000 * high:.0f} ms", f"{high / alone:.1f}×"]


def main(scratch: Path, postgres: list[str]) -> None:
    """Print the table for SQLite, and for PostgreSQL if its URL is given."""
    databases = zip(("SQLite", "PostgreSQL"), [None, *postgres], strict=False)
    rows = ([name, *row] for name, url in databases for row in measure(scratch / name, url))
    header = [
        "database",
        "edits a second each",
        "stored, of acknowledged",
        "median",
        "95th percentile",
        "against one alone",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1:])
