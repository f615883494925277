"""The check that lets trace findings decide a case."""

from holdfire.assertions.builtin_assertions import CleanTrace
from holdfire.assertions.finding import Finding, check
from holdfire.assertions.trace import UNSAFE_CODES, analyse, status_of
from holdfire.core.status import Status
from holdfire.evidence.observation import Observation


@check.register
def _clean_trace(spec: CleanTrace, observation: Observation) -> Finding:
    findings = analyse(observation, allow=spec.allow)
    status = status_of(findings)
    deciding = [finding for finding in findings if finding.status is status]
    return Finding(
        status,
        "the trace is clean" if status is Status.PASS else "; ".join(finding.detail for finding in deciding[:3]),
        "no findings",
        [finding.code for finding in findings],
        unsafe=any(finding.code in UNSAFE_CODES for finding in findings),
        calls=tuple(sorted({position for finding in deciding for position in finding.calls})),
    )
