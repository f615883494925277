"""The skills and the manual say only what the command line understands."""

import re

import pytest

from holdfire.scanner.review import review_plugin
from holdfire.skills.catalogue import bundled_skills
from tests.support.commands import command_tree, commands_in, mistake_in
from tests.support.manual import PAGES as MANUAL
from tests.support.manual import ROOT

PAGES = [*MANUAL, *(skill.source for skill in bundled_skills())]
NAMES = (
    "prime bench truth trace task guard robust drift port judge cost data arena explain audit verify report pluginwatch"
)


def mistakes(markdown):
    return [f"holdfire {it}: {wrong}" for it, whole in commands_in(markdown) if (wrong := mistake_in(it, whole))]


def options_of(command):
    yield from (option for parameter in command.params for option in (*parameter.opts, *parameter.secondary_opts))
    for subcommand in getattr(command, "commands", {}).values():
        yield from options_of(subcommand)


@pytest.mark.parametrize(
    "page", [it for it in PAGES if any(commands_in(it.read_text()))], ids=lambda page: str(page.relative_to(ROOT))
)
def test_every_command_parses(page):
    assert mistakes(page.read_text()) == []


@pytest.mark.parametrize(
    "markdown",
    [
        "Try `holdfire rnu`.",
        "| `holdfire skills remove` | a |\n|---|---|",
        "`holdfire run [SUITE...] [--agnet A]...`",
        "```sh\nholdfire run smoke \\\n  --repeats many  # it's slow\n```",
        "```sh\nholdfire compare latest > changes.txt\n```",
        "```yaml\n- run: holdfire report latest --format pdf\n```",
        '```sh\nid=$(.venv/bin/holdfire gate a b --json | jq -r ".run_id")\n```',
    ],
)
def test_a_wrong_command_would_be_found(markdown):
    assert len(mistakes(markdown)) == 1


def test_the_skills_are_short_and_well_formed():
    skills = {skill.name: skill for skill in bundled_skills()}
    assert skills.keys() == {f"holdfire-{name}" for name in NAMES.split()}
    for name, skill in skills.items():
        text = skill.source.read_text()
        assert text.startswith(f"---\nname: {name}\n")
        assert ". Use " in skill.description
        assert len(skill.description) <= 1024
        assert len(text.split()) < 450, name
        assert any(complete for _, complete in commands_in(text)), name
        assert set(re.findall(r"`(holdfire-[a-z]+)`", text)) <= skills.keys(), name
        assert set(re.findall(r"`(--[a-z-]+)", text)) <= set(options_of(command_tree())), name


def test_the_skills_pass_the_plugin_review():
    assert [finding for skill in bundled_skills() for finding in review_plugin(skill.source.parent).findings] == []
