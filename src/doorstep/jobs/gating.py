"""The stages of the marketplace gate."""

from functools import partial

from doorstep.collect.landing import Collector
from doorstep.gate.deciding import prepare_judging
from doorstep.gate.submitting import JUDGE
from doorstep.gate.telling import TELL, prepare_telling
from doorstep.jobs.stage import Stage


def gate_stages(collector: Collector) -> list[Stage]:
    home = collector.home
    return [
        Stage(JUDGE, partial(prepare_judging, home), batch=20),
        Stage(TELL, partial(prepare_telling, home, collector.client), workers=4, grace=3),
    ]
