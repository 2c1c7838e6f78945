"""Explanations and decisions: their requests and answers."""

from marshmallow import Schema

from service.api.schemas import questions
from service.api.schemas.answers import NUMBER_OR_NULL, Answer, each
from service.api.schemas.fields import OBSERVED, PROBABILITY, TEXT, Custom, described, expect


class ExplainQuestion(questions.EventQuestion):
    given = Custom(
        expect(dict, 'an object, such as {"Test": "positive"}, so that each finding can be left out'),
        OBSERVED,
        "The findings: for each variable, a value or a list of values.",
        required=True,
    )

    class Meta:
        exclude = ("soft",)


class Weight(Schema):
    variable = described(TEXT)
    without = described(PROBABILITY, "The event's probability, had this not been observed.")
    bits = described(NUMBER_OR_NULL, "Log2 of the odds with it over the odds without. Null if infinite or undefined.")
    expected = described(PROBABILITY, "Its own probability, given the other findings.")


class Explanation(Answer):
    probability = described(PROBABILITY)
    prior = described(PROBABILITY, "With nothing given.")
    findings = each(Weight)
