"""Tables for the examples in the OpenAPI document. Inline, so that each example runs on an empty service."""

DISEASE = {"variables": ["Disease"], "rows": [["yes", 0.01], ["no", 0.99]]}
TEST = {
    "given": ["Disease"],
    "variables": ["Test"],
    "rows": [
        ["yes", "positive", "99%"],
        ["yes", "negative", "1%"],
        ["no", "positive", "1/200"],
        ["no", "negative", "199/200"],
    ],
}
SCREENING = [DISEASE, TEST]
POSITIVE = {"Test": "positive"}
DICE = {
    "variables": ["First", "Second"],
    "values": {name: {"start": 1, "stop": 6, "step": 1} for name in ("First", "Second")},
    "weight": "1",
}
CHECKOUT = {
    "given": ["Arm"],
    "variables": ["Bought"],
    "counts": [["A", True, 120], ["A", False, 880], ["B", True, 145], ["B", False, 855]],
}
