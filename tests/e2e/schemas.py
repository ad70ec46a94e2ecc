"""Checks documents against docs/schemas."""

import json

from jsonschema import Draft202012Validator

from product import ROOT

SCHEMAS = ROOT / "docs" / "schemas"


def schema(name):
    return json.loads((SCHEMAS / f"{name}.schema.json").read_text())


def violations(name, document):
    """Where and how a document departs from the schema of a workload, a result or a manifest."""
    return [f"{'.'.join(map(str, error.absolute_path))}: {error.message[:200]}"
            for error in Draft202012Validator(schema(name)).iter_errors(document)]
