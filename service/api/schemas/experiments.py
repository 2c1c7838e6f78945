"""What questions about an experiment take, and what they answer."""

from typing import Any

from marshmallow import Schema, ValidationError, validates_schema

from service.api.schemas import fields
from service.api.schemas.answers import INTEGER, NUMBER_OR_NULL, Answer, each, optional
from service.api.schemas.fields import (
    BOOLEAN,
    NULL,
    NUMBER,
    PROBABILITY,
    TEXT,
    VALUE,
    Custom,
    Strict,
    array,
    described,
    one_of,
)
from service.api.schemas.questions import level, seed
from service.api.schemas.tables import source
from service.probability.questions.experiments.betas import LEAST_SHAPE
from service.probability.values.notation import read_fraction

GREATEST_PRIOR = 10**15
ARM = one_of(TEXT, NUMBER, BOOLEAN, NULL)


def _a_shape(value: Any) -> float:
    shape = read_fraction(value)
    if shape > GREATEST_PRIOR or float(shape) < LEAST_SHAPE:
        raise ValidationError(f"Each number of a prior must be from {LEAST_SHAPE:f} to {GREATEST_PRIOR:.0e}.")
    return float(shape)


def _a_prior(value: Any) -> tuple[float, ...]:
    if type(value) is not list or len(value) != 2:
        raise ValidationError("A prior is two numbers: the cases with the event, and the others, such as [1, 99].")
    return tuple(fields.list_of(_a_shape)(value))


class ArmsQuestion(Strict):
    source = source("One table with counts, stored or inline.")
    by = fields.variable("The variable whose values are the arms. By default, the table's only given variable.")
    given = fields.event("Only these cases count: a segment.")
    prior = Custom(
        _a_prior,
        array(PROBABILITY, minItems=2, maxItems=2),
        "What is added to each arm's cases with the event, and to its others. By default `[1, 1]`.",
    )
    best = fields.choice("Which rate or mean wins. By default the highest.", ["highest", "lowest"])


class CompareQuestion(ArmsQuestion):
    event = fields.event("Compare the rates of this event.")
    value = fields.text("In place of `event`: compare the means of this expression.")
    baseline = Custom(lambda value: value, VALUE, "The arm that the others are measured against. By default the first.")
    interval = level("The probability inside each interval. By default 0.9.")

    @validates_schema
    def one_measure(self, data: dict[str, Any], **_: Any) -> None:
        if ("event" in data) == ("value" in data):
            raise ValidationError("Give either an event, to compare rates, or a value, to compare means.")
        if "value" in data and "prior" in data:
            raise ValidationError("It goes with an event. A mean has no prior.", "prior")


class ChooseQuestion(ArmsQuestion):
    event = fields.event("The event whose rate is to be best.", required=True)
    size = fields.whole("How many choices. By default 1.")
    seed = seed()


LIFT = {
    "type": "object",
    "properties": {"median": NUMBER_OR_NULL, "interval": array(NUMBER_OR_NULL)},
    "required": ["median", "interval"],
}


class Arm(Schema):
    arm = described(ARM, "Null if the whole table is one arm.")
    cases = described(one_of(NUMBER, TEXT), "It is a fraction, as text, if no decimal holds it.")
    mean = described(NUMBER)
    interval = described(array(NUMBER), "`[low, high]`, with equal tails.")
    probability_best = described(NUMBER)
    expected_loss = described(NUMBER, "The mean gap to the best arm.")
    probability_better = optional(NUMBER, "Than the baseline, which has none.")
    lift = optional(
        one_of(LIFT, NULL),
        "Of arm / baseline - 1. Null if the baseline's sign is in doubt. A figure too large for a double is null.",
    )


class ComparisonAnswer(Answer):
    arms = each(Arm)


class ChoicesAnswer(Answer):
    choices = described(array(ARM))
    seed = described(INTEGER)
