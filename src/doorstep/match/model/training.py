"""The model in use: the default one, or that refitted from people's own judgements."""

from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import Connection, select

from doorstep.match.evidence import Levels
from doorstep.match.explanation import stored_evidence
from doorstep.match.model.weights import Model, default_model, model_text, read_model
from doorstep.model import DoorstepError, Remedy
from doorstep.store.schema.match import judgements, trained_models

FEWEST_OF_EACH = 5
# People judge the hard pairs, so their answers are a skewed sample, and the default model pulls back hard.
PULL = 5.0

_TRAINED = select(trained_models.c.weights)


@dataclass(frozen=True)
class Training:
    same: int
    different: int
    right_before: int  # of those judgements, how many the default model gets right at even odds
    right_after: int
    model: Model


def current_model(connection: Connection) -> Model:
    weights = connection.scalar(_TRAINED)
    return _trained(weights) if weights else default_model()


def train(connection: Connection) -> Training:
    """Fit a model to the stored rulings.

    It always starts from the default model, so training twice changes nothing.
    """

    from doorstep.match.model.fit import fit  # numpy, which matching itself does without

    default = default_model()
    examples = _examples(connection, default)
    same = sum(answer for _, answer in examples)
    different = len(examples) - same
    if min(same, different) < FEWEST_OF_EACH:
        raise DoorstepError(
            f"Training needs {FEWEST_OF_EACH} pairs judged the same and {FEWEST_OF_EACH} judged different; "
            f"there are {same} and {different}.",
            Remedy("Review more pairs.", in_terminal="Judge more with `doorstep duplicates review`."),
        )
    # Rivals only ever count against a pair, which lets matching skip those that are weak without them.
    model = fit(default, examples, pull=PULL, fixed=[key for key in default.weights if key[0] == "rivals"])
    forget_training(connection)
    connection.execute(
        trained_models.insert(), {"weights": model_text(model, "Trained on this installation.")}
    )
    before, after = (
        sum((one.log_odds(levels) > 0) == answer for levels, answer in examples) for one in (default, model)
    )
    return Training(same, different, before, after, model)


def forget_training(connection: Connection) -> None:
    connection.execute(trained_models.delete())


@lru_cache(maxsize=1)
def _trained(weights: str) -> Model:
    trained = read_model(weights)
    return Model(trained.start, default_model().weights | trained.weights)  # a newer release may add levels


def _examples(connection: Connection, model: Model) -> list[tuple[Levels, bool]]:
    """The evidence and the latest ruling for each pair. One with a contradiction has nothing to weigh."""
    by_people = select(judgements).where(judgements.c.decision_id.is_not(None)).order_by(judgements.c.id)
    latest = {(row.listing_a, row.listing_b): row for row in connection.execute(by_people)}
    examples = []
    for row in latest.values():
        evidence = stored_evidence(row.evidence)
        if all(found.weight is not None and found[:2] in model.weights for found in evidence):
            examples.append(({found.field: found.level for found in evidence}, row.verdict == "same"))
    return examples
