"""Runs each job in a process of its own, a few at a time across all the server's workers."""

import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress

from filelock import Timeout

from clickworth.config import Config
from clickworth.web.forms import Form
from clickworth.web.jobs import INTERRUPTED, Job
from clickworth.web.limits import LONG_JOBS_AT_ONCE, MOST_JOB_HOURS, SHORT_JOBS_AT_ONCE
from clickworth.web.processes import ALLOW_PRIVATE_URLS, STORE_VARIABLE, kill_process_tree, lower_priority
from clickworth.web.records import Completion
from clickworth.web.store import JobStore

_POLL_SECONDS, _QUEUE_SECONDS = 0.1, 0.3
# Nothing is imported from the folder of uploads.
_ENVIRONMENT = {"PYTHONSAFEPATH": "1"}
_CHAT_KEYS = ("CLICKWORTH_CHAT_KEY", "OPENAI_API_KEY")
_DIED = (
    "The work stopped without saying why, as it does when the machine runs out of memory. "
    "Close other programs or give a smaller file, and run it again."
)
_TOO_LONG = f"This was stopped after {MOST_JOB_HOURS} hours. Give a smaller file, and run it again."


class Runner:
    def __init__(self, store: JobStore, config: Config) -> None:
        self._store = store
        self._options = [ALLOW_PRIVATE_URLS] if config.allow_private_urls else []
        self._beside_bids = bool(config.campaign)
        self._environment = _ENVIRONMENT | {STORE_VARIABLE: config.store}
        self._stopping = threading.Event()
        self._threads: set[threading.Thread] = set()

    def submit(self, form: Form) -> Job:
        held = ExitStack()
        job = held.enter_context(self._store.new_job(form))
        thread = threading.Thread(target=self._supervise, args=(job, form, held), daemon=True)
        self._threads.add(thread)
        thread.start()
        return job

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads.copy():
            thread.join()

    def _supervise(self, job: Job, form: Form, held: ExitStack) -> None:
        with held:
            while not self._take_slot(job, form.is_long(), held) and self._is_wanted(job, _QUEUE_SECONDS):
                pass
            if self._is_wanted(job, pause=0):
                self._run(job, form)
            job.end(Completion(state="interrupted", error=INTERRUPTED))
            job.clean_up()
        if not job.exists():  # deleted while it was still writing
            self._store.clear(job)
        self._threads.discard(threading.current_thread())

    def _take_slot(self, job: Job, is_long: bool, held: ExitStack) -> bool:
        lane, places = ("long", LONG_JOBS_AT_ONCE) if is_long else ("short", SHORT_JOBS_AT_ONCE)
        for place in range(places):
            with suppress(Timeout, FileNotFoundError), ExitStack() as turn:
                turn.enter_context(self._store.lock(f"{lane}-{place}").acquire(blocking=False))
                if self._store.is_next(job):
                    job.notes_path.touch()
                    held.enter_context(turn.pop_all())
                    return True
        return False

    def _is_wanted(self, job: Job, pause: float = _POLL_SECONDS) -> bool:
        """Any worker cancels a job by giving it a completion, or deleting it."""
        return not self._stopping.wait(pause) and not job.is_over()

    def _run(self, job: Job, form: Form) -> None:
        # The server's keys must never reach an address that a user of the page typed.
        withheld = _CHAT_KEYS if getattr(form, "chat_url", None) else ()
        inherited = {name: value for name, value in os.environ.items() if name not in withheld}
        deadline = time.monotonic() + MOST_JOB_HOURS * 3600
        arguments = [str(job.data), job.id, str(os.getpid()), *self._options]
        with subprocess.Popen(
            [sys.executable, "-m", "clickworth.web.worker", *arguments],
            stdin=subprocess.DEVNULL,
            # Not a new session: Linux shares the cores evenly between sessions, whatever their priority.
            process_group=0,
            env=inherited | self._environment,
        ) as process:
            try:
                lower_priority(process.pid, beside_bids=self._beside_bids)
                while self._is_wanted(job):
                    if process.poll() is not None:
                        job.end(Completion(state="failed", error=_DIED))
                    elif time.monotonic() > deadline:
                        job.end(Completion(state="failed", error=_TOO_LONG))
            finally:
                kill_process_tree(process.pid)
