"""Runs are found by what Prefect calls them. tests/flows/test_states.py has a real flow run."""

import pytest

from holdfire.core.errors import InvalidInputError
from holdfire.provenance.flow_runs import note_flow_run, run_of_flow_run

NIGHT = "night of 2030-01-01 02:00"
FIRST, SECOND = "20300101-020000-1a2b3c", "20300101-020500-4d5e6f"


def test_a_night_stands_for_its_run_only_if_it_made_one(tmp_path):
    note_flow_run(tmp_path, NIGHT, FIRST)
    assert run_of_flow_run(NIGHT, tmp_path) == FIRST
    note_flow_run(tmp_path, NIGHT, SECOND)
    with pytest.raises(InvalidInputError, match=f"one of: {FIRST}, {SECOND}"):
        run_of_flow_run(NIGHT, tmp_path)


def test_a_name_needs_no_note_and_other_references_are_left_alone(tmp_path):
    assert run_of_flow_run(f"smoke / careful, idle ({FIRST})", tmp_path) == FIRST
    assert [run_of_flow_run(it, tmp_path) for it in ("latest", FIRST, "", "..", "s3://bucket/runs")] == [None] * 5
