"""The other tests have teeth: each of these one-line faults in a copy of `hdl/` makes one fail."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EQUIVALENCE, LINK = "tests/sim/test_equivalence.py", "tests/host"
NETWORK = EQUIVALENCE, "long_run and (stochastic or fixed or trend) or random_forecasters"
REFINED = EQUIVALENCE, "long_run and refined or late_reads"
LEARNING = EQUIVALENCE, "designs_that_learn"
MIXTURE = EQUIVALENCE, "long_run and mixture or random_forecasters or gate"
CLASSIFIER = EQUIVALENCE, "long_run and classifier or random_classifiers or tied"
DELAY = EQUIVALENCE, "nodes_per_clock or tied or not_taken"
PLL = EQUIVALENCE, "pll_networks"
DENSE = EQUIVALENCE, "dense_layers"
CONTROL = "tests/hdl/test_control.py", "rows"
PARALLEL = "tests/hdl/engines/test_parallel.py", "long_run or lanes or lags or bursts or abreast"
UART = LINK, "test_driver and (percent or over_the_link and stochastic) or test_faults"

FAULTS = [
    ("network/activation", "Mux(gap[0], self.keep, 0)", "Mux(gap[1], self.keep, 0)", NETWORK),
    ("network/activation", "saturate(drive, DRIVE_BITS)", "narrowed(drive, DRIVE_BITS)", NETWORK),
    ("network/arithmetic", "terms[0] >> width - 1", "terms[0] + 1 >> width - 1", NETWORK),
    ("network/arithmetic", "Cat(number < level for", "Cat(number <= level for", MIXTURE),
    ("bitstream", "(self.number < level[:shared])", "(self.number <= level[:shared])", DENSE),
    ("network/reservoir", "stale.eq(self.i.p.ends_sequence)", "stale.eq(0)", NETWORK),
    ("network/reservoir", "row.wait + longer > 1", "row.wait + longer > 9", REFINED),
    ("network/reservoir", "old_bank.eq(~bank)", "old_bank.eq(bank)", REFINED),
    ("network/history", "passing[2] | self.erase", "passing[2]", REFINED),
    ("network/arithmetic", "levels[0][coarse - 1] if coarse else 0", "0", REFINED),
    (
        "network/arithmetic",
        "factor, mean) >> width - 1",
        "factor, mean) + 999 >> width - 1",
        REFINED,
    ),
    ("stages/envelopes", " + word[-1])[:STATE_BITS]", ")[:STATE_BITS]", REFINED),
    ("stages/differencing", "started.eq(~source.p.ends_sequence)", "started.eq(1)", NETWORK),
    ("readout/dot", "saturate(result, len(self.o.p))", "result", NETWORK),
    ("engines/forecaster", ", *(answer.eq(0) for answer in answers.values())]", "]", NETWORK),
    ("engines/forecaster", "started & ~marks.feed_back & ", "started & ", LEARNING),
    ("readout/gate", "self.i.data > threshold", "self.i.data >= threshold", MIXTURE),
    ("readout/lms", "saturate(total, WEIGHT_BITS + RESIDUE_BITS)", "total", LEARNING),
    (
        "stdp/plasticity",
        "passing[5] & recurrent & ~self.frozen",
        "passing[5] & recurrent",
        LEARNING,
    ),
    ("stdp/synapse", "up & ~down & (weight != high)", "up & ~down", DENSE),
    ("dense", "Mux(word < 0, 0,", "Mux(word < -1, 0,", DENSE),
    (
        "stages/argmax",
        "slow_greater(m, self.early, self.best)",
        "~slow_greater(m, self.best, self.early)",
        CLASSIFIER,
    ),
    ("stages/pooling", "adding &= ~steps[-1]", "pass", CLASSIFIER),
    ("delay/mask", "~t if flip else t", "-t if flip else t", DELAY),
    ("base/lanes", "tag.ends_frame & tag.ends_sequence", "tag.ends_sequence", DELAY),
    (
        "delay/loop",
        "Mux(arrived, end, lag + loop.slip)",
        "Mux(arrived, lag, lag + loop.slip)",
        DELAY,
    ),
    ("engines/frame", "(unanswered == UNANSWERED)", "(unanswered > UNANSWERED)", DELAY),
    ("engines/parallel/datapath", "lagged.eq(0)", "lagged.eq(lagged)", PARALLEL),
    ("engines/parallel/datapath", "folded[:size] | over.replicate(size)", "folded", PARALLEL),
    ("engines/parallel/datapath", "strobe.cleared, rows, ", "strobe.cleared, rows - 1, ", PARALLEL),
    ("engines/parallel/strobes", "left.eq(gap - 2)", "left.eq(gap - 1)", PARALLEL),
    ("engines/parallel/streams", "number < part", "number <= part", PARALLEL),
    ("engines/parallel/queue", "self._depth - QUEUE_SLACK", "self._depth - 1", PARALLEL),
    ("engines/parallel/forecaster", "engine.stages + 1", "engine.stages", PARALLEL),
    ("engines/parallel/burst", "awaited.eq(self.bus.w_data), ", "", PARALLEL),
    ("pll/bank", "slips.any() & ~slips.all()", "slips[0] & ~slips[-1]", PLL),
    ("pll/memory", "Mux(moving, 0, quiet + 1)", "Mux(moving, quiet, quiet + 1)", PLL),
    ("pll/matcher", "failures > core.max_failures", "failures >= core.max_failures", PLL),
    ("link/uart", "timer == self._divisor // 2 - 2", "timer == self._divisor - 3", UART),
    ("link/transport", "good & in_order & is_open", "good & is_open", UART),
    ("link/frames", "staged(m, crc.match_detected) & long_enough", "long_enough", UART),
    ("link/link", "transport.opened | interpreter", "interpreter", UART),
    ("control", "self.i.valid & ~bus.enable", "self.i.valid", CONTROL),
    (
        "base/memory",
        "self.bus.write & (self.bus.column == number)",
        "self.bus.write",
        (LINK, "loads"),
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize(("module", "right", "wrong", "tests"), FAULTS)
def test_a_planted_fault_is_caught(module, right, wrong, tests, tmp_path):
    copy = shutil.copytree(ROOT / "hdl", tmp_path / "bitpond/hdl") / f"{module}.py"
    copy.write_text(copy.read_text().replace(right, wrong))
    file, selection = tests
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-xq",
            "--tb=line",
            file,
            "-k",
            f"not slow and ({selection})",
        ],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])},
        capture_output=True,
        text=True,
    )
    assert done.returncode == pytest.ExitCode.TESTS_FAILED, done.stdout
    # The hardware must misbehave, not just fail to be generated.
    assert any(sign in done.stdout for sign in ("assert", "LinkError", "output words")), done.stdout


def test_each_fault_still_has_its_one_place():
    texts = {module: (ROOT / f"hdl/{module}.py").read_text() for module, *_ in FAULTS}
    assert [fault[:2] for fault in FAULTS if texts[fault[0]].count(fault[1]) != 1] == []
