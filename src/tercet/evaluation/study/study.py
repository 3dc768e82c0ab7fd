"""The public `Study`: create one, give out its jobs, and report on it."""

from collections.abc import Mapping
from pathlib import Path
from time import time
from typing import Any

from tercet.errors import InputError
from tercet.evaluation.study import jobs
from tercet.evaluation.study.database import FILE, read_facts, transaction
from tercet.evaluation.study.design import Design
from tercet.evaluation.study.jobs import Answer, Standing
from tercet.evaluation.study.results import Results, read_results
from tercet.index import FilePath, Index


class Study:
    """A study in a folder. Once created it needs no index, and threads may share it."""

    def __init__(self, folder: FilePath) -> None:
        self.folder = Path(folder).expanduser().absolute()
        if not (self.folder / FILE).is_file():
            raise InputError(f"{folder} holds no study. Make one with: tercet study create")
        with transaction(self.folder) as db:
            facts = read_facts(db)
            if not facts.get("ready"):
                raise InputError(
                    f"The study in {folder} is unfinished. Repeat its `tercet study create`, "
                    "which resumes where it stopped."
                )
            self.queries = dict(db.execute("SELECT topic, text FROM queries ORDER BY number"))
        self.design = Design(**facts["design"])
        self.generator: str = facts["generator"]
        self.left_out: list[str] = [topic for topic in facts["topics"] if topic not in self.queries]
        """Topics that could not give four clouds."""
        self.id: str = facts["id"]
        self.token: str = facts["token"]
        """Admits raters from other machines. It is kept, so that their link outlives a restart."""

    @classmethod
    def open(cls, folder: FilePath) -> "Study":
        return cls(folder)

    @classmethod
    def create(
        cls,
        folder: FilePath,
        index: Index | FilePath,
        topics: FilePath | Mapping[str, str],
        qrels: FilePath | Mapping[str, Mapping[str, int]],
        *,
        generator: str | None = None,
        seed: int = 0,
        device: str | None = None,
        topic_field: str = "title",
        encoding: str = "utf-8",
        **design: Any,
    ) -> "Study":
        """Make four clouds for each topic. Called again, it resumes where it stopped.

        `design` takes `queries_per_job`, `raters`, `min_seconds`, `hold_minutes` and `full_clouds`.
        """
        from tercet.evaluation.study.creation import create
        from tercet.formats.qrels import read_qrels
        from tercet.formats.topics import read_topics
        from tercet.synthesis.generators import generator_named

        create(
            Path(folder).expanduser().absolute(),
            index if isinstance(index, Index) else Index.open(index),
            topics if isinstance(topics, Mapping) else read_topics(topics, topic_field, encoding),
            qrels if isinstance(qrels, Mapping) else read_qrels(qrels, encoding),
            Design(**design),
            generator_named(generator, seed, device),
        )
        return cls(folder)

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def standing(self, rater: str) -> Standing:
        """The rater's next task, if they have a job. Asking reserves nothing."""
        with transaction(self.folder) as db:
            return jobs.standing(db, rater, time())

    def start_job(self, rater: str) -> Standing:
        """Give the rater a job of queries that are new to them, unless they have one."""
        with transaction(self.folder, writing=True) as db:
            jobs.start_job(db, self.design, rater, time())
        return self.standing(rater)

    def answer(self, rater: str, task: str, answer: Answer) -> Standing:
        """When this returns, the answer is on the disk."""
        with transaction(self.folder, writing=True) as db:
            jobs.record(db, self.design, rater, task, answer, time())
        return self.standing(rater)

    def results(self) -> Results:
        """The answers so far."""
        with transaction(self.folder) as db:
            return read_results(db)

    def report(self, output: FilePath | None = None) -> Results:
        """Write the page, figures and CSV files to `output`, or else to the study's `report`."""
        from tercet.evaluation.study.report import write_report

        results = self.results()
        write_report(results, Path(output or self.folder / "report").expanduser())
        return results
