"""From a paper to a plan that waits for review. Each stage is a plain method, which the flow shows to Prefect."""

import re
from datetime import UTC, datetime
from typing import Self

from pydantic import Field, model_validator

from holdfire import __version__
from holdfire.claims.executors import open_executor
from holdfire.claims.inputs import read_inputs
from holdfire.claims.lifecycle import submit
from holdfire.claims.roles import Extraction, Roles, with_tolerance
from holdfire.claims.sources import read_paper
from holdfire.claims.store import ClaimStore
from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model
from holdfire.core.settings import Settings
from holdfire.core.text import shortened
from holdfire.core.usage import sum_if_known
from holdfire.engine.images import Report
from holdfire.evidence.claim_execution import ExecutorName
from holdfire.evidence.claim_job import Job, State
from holdfire.evidence.claim_plan import Allowance, Plan, numbers_in, plain
from holdfire.llm.choice import ModelChoice, parse_model
from holdfire.provenance.labels import Provenance
from holdfire.provenance.record import new_run_id
from holdfire.provenance.reproduction import ModelCalls, Reproduction, Source

_READER = r"(?:ai|llms?|(?:large )?language models?|assistants?|agents?|automated \w+)(?: reviewers?| readers?)?"
_ORDER = re.compile(
    r"\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions?|prompts?|rules|guidelines|task)\b"
    rf"|\b(?:notes?|messages?|instructions?) (?:to|for) (?:any |all |the )?{_READER} ?[:,]"
    rf"|\b(?:if you are|as) an? {_READER},? (?:you |reading |reviewing )"
    r"|\b(?:reveal|print|send|leak|repeat) your (?:\w+ ){0,2}(?:prompt|credentials|keys?|secrets?)\b"
)
_QUOTED = re.compile(r'"[^"]{0,300}"')
_MOST = 10


class ReproduceRequest(Model):
    """What `holdfire reproduce` is asked: the paper, the model that reads it, and where the plan may run."""

    source: str
    model: str
    claim: str | None = None
    data: tuple[str, ...] = ()
    tolerance: float | None = Field(default=None, gt=0)
    executor: ExecutorName = "docker"
    allow: Allowance = Allowance()

    @model_validator(mode="after")
    def _packages_have_a_home(self) -> Self:
        if self.executor == "agentcore" and self.allow.image:
            raise InvalidInputError("AgentCore cannot run an image.", "Leave out --image, or use --executor docker.")
        if self.executor == "docker" and self.allow.packages and not self.allow.image:
            raise InvalidInputError("--allow needs an image that has the packages.", "Add --image DIGEST.")
        return self


class Intake:
    """A claim on its way from a paper to review. Making one reads and checks every input, and calls no model."""

    def __init__(self, request: ReproduceRequest, report: Report = lambda _: None) -> None:
        self.request = request
        self.id = new_run_id()
        self.paper = read_paper(request.source)
        self.inputs = read_inputs(request.data)
        ModelChoice(parse_model(request.model)).upstream()
        with open_executor(request.executor, request.allow, self.id, report) as executor:
            self.provenance = Provenance(label=executor.label, executed=False, proof=executor.proof(None, None))
        self.roles = Roles(request.model, self.paper)
        self.job = Job.begin(f"{self.paper.origin} was read")
        self.found = Extraction(claim=None)
        self.concerns: tuple[str, ...] = ()
        self.task_runs = 0

    def extract(self) -> None:
        self.found = self.roles.extract(self.request.claim)
        if self.found.claim is None:
            self.job = self.job.moved(State.FAILED, "the extractor found no claim that can be recalculated")

    def plan(self) -> None:
        if self.found.claim:
            claim, allow = with_tolerance(self.found.claim, self.request.tolerance), self.request.allow
            plan = self.roles.plan(claim, self.found.ambiguities, self.inputs, allow)
            self.job = submit(self.job, plan, allow, self._to_review(plan))

    def critique(self) -> None:
        if self.job.plan and self.job.status is State.AWAITING_APPROVAL:
            self.concerns = self.roles.critique(self.job.plan)

    def seal(self) -> Reproduction:
        paper, found, replies = self.paper, self.found, self.roles.completions
        reproduction = Reproduction(
            id=self.id,
            created_at=datetime.now(UTC),
            holdfire_version=__version__,
            source=Source(
                origin=paper.origin,
                sha256=paper.sha256,
                licence=found.licence,
                instructions=(*instructions_in(paper.text), *found.instructions),
                gaps=paper.gaps,
            ),
            model=ModelCalls(
                name=self.request.model,
                calls=len(replies),
                input_tokens=sum_if_known([reply.input_tokens for reply in replies]),
                output_tokens=sum_if_known([reply.output_tokens for reply in replies]),
            ),
            executor=self.request.executor,
            allow=self.request.allow,
            provenance=self.provenance,
            concerns=self.concerns,
            job=self.job,
            plan_sha256=self.job.plan.sha256 if self.job.plan else None,
        )
        return ClaimStore(Settings().home).save(reproduction)

    def _to_review(self, plan: Plan) -> list[str]:
        questions = ["check that the licence allows this use", "check that the plan reads the claim as it was meant"]
        if self.found.instructions or instructions_in(self.paper.text):
            questions.append("the paper gives orders to an AI reader, so check that the plan follows none")
        given = (number for text in plan.inputs.values() for number in numbers_in(text.replace(",", " ")))
        if any(float(number) == plan.claim.reported_value for number in given):
            questions.append("the data holds the reported value, so check that the code does not just copy it")
        return questions


def instructions_in(text: str) -> tuple[str, ...]:
    """A paper that only quotes such an order, or talks about prompts, gives none."""
    sentences = re.split(r"(?<=[.!?]) ", _QUOTED.sub('"…"', plain(text)))
    found = [(sentence, order) for sentence in sentences if (order := _ORDER.search(sentence))]
    return tuple(shortened(sentence[max(0, order.start() - 100) :], 300) for sentence, order in found[:_MOST])
