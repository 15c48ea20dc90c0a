"""Fetching a model from the Hugging Face hub, without ever waiting long for a network that is not there."""

import hashlib
import logging
import os
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Event, Thread

_ANSWER_SECONDS = 8
_DOWNLOAD_SECONDS = 120


@dataclass(frozen=True)
class HubModel:
    """A file on the hub, and what to tell the user if it cannot be had."""

    repository: str
    file: str
    revision: str
    sha256: str
    notice: str


@cache
def fetch(model: HubModel) -> Path | None:
    """Return the file, which is downloaded once. If it cannot be had, or is not the right one, say so and give None."""
    # The client's own time-outs can be set to hours, and a firewall that drops packets would use them all.
    answered, download = Event(), Future[Path | None]()
    Thread(target=lambda: download.set_result(_download(model, answered)), daemon=True).start()
    try:
        path = download.result(_DOWNLOAD_SECONDS) if answered.wait(_ANSWER_SECONDS) else None
    except TimeoutError:
        path = None
    if path is None:
        logging.getLogger("vvad").warning(model.notice)
    return path


def _download(model: HubModel, answered: Event) -> Path | None:
    for chatter in ("TELEMETRY", "PROGRESS_BARS", "SYMLINKS_WARNING"):  # Windows would give the last.
        os.environ.setdefault(f"HF_HUB_DISABLE_{chatter}", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    try:
        import huggingface_hub as hub

        path = hub.try_to_load_from_cache(model.repository, model.file, revision=model.revision)
        if not isinstance(path, str):
            address = hub.hf_hub_url(model.repository, model.file, revision=model.revision)
            hub.get_hf_file_metadata(address, token=False)
            answered.set()
            path = hub.hf_hub_download(model.repository, model.file, revision=model.revision, token=False)
        return Path(path) if hashlib.sha256(Path(path).read_bytes()).hexdigest() == model.sha256 else None
    except Exception:  # noqa: BLE001 - Its network faults share no base class, and each means the same here.
        return None
    finally:
        answered.set()
