"""A verification's result for a CI server."""

from pathlib import Path
from xml.etree import ElementTree

from bitpond.model.base.files import write_file
from bitpond.sim.equivalence import Comparison


def write_junit(path: Path, name: str, outcome: Comparison | Exception, seconds: float) -> None:
    """One test case, as JUnit XML. A mismatch is a failure, and a run that broke off an error."""
    broke = isinstance(outcome, Exception)
    problem = outcome if isinstance(outcome, Exception) else outcome.first
    counts = {"failures": str(int(bool(problem) and not broke)), "errors": str(int(broke))}
    suites, time = ElementTree.Element("testsuites"), f"{seconds:.3f}"
    suite = ElementTree.SubElement(
        suites, "testsuite", counts, name="bitpond", tests="1", time=time
    )
    case = ElementTree.SubElement(
        suite, "testcase", classname="bitpond.verify", name=_legal(name), time=time
    )
    if problem:
        ElementTree.SubElement(case, "error" if broke else "failure", message=_legal(problem))
    if isinstance(outcome, Comparison):
        samples = outcome.samples + outcome.generated
        summary = f"{outcome.mismatches} mismatches in {samples} samples"
        ElementTree.SubElement(case, "system-out").text = summary
    write_file(path, ElementTree.tostring(suites, "utf-8", xml_declaration=True))


def _legal(text: object) -> str:
    return "".join(c if c.isprintable() else " " for c in str(text))
