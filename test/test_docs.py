"""The manual's links lead somewhere, and its commands exist. test/nodes/test_guides.py runs the guides."""

import ast
import re

import pytest
from manual import PAGES, ROOT, agrees, anchors, links, prose, steps

from attention_nodes import Attention
from attention_nodes.cli.arguments import build_parser
from attention_nodes.nodes.bringup.plan import plan_processes

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    assert [link for link in links(page) if "://" not in link and not leads_somewhere(page, link)] == []


def test_the_readme_lists_each_page_and_each_picture_is_shown():
    assert [one.name for one in ROOT.glob("docs/*.md") if f"docs/{one.name}" not in links(ROOT / "README.md")] == []
    linked = {(page.parent / link.partition("#")[0]).resolve() for page in PAGES for link in links(page)}
    assert [one.name for one in ROOT.glob("docs/*.*") if one.resolve() not in linked] == []


def test_the_pages_that_the_code_names_exist():
    patterns = "attention_nodes/**/*.py", "benchmarks/*.py", "examples/*.py", "config/*", "*.txt", ".ci/check*"
    files = [file for pattern in patterns for file in ROOT.glob(pattern)]
    named = {(file.name, page) for file in files for page in re.findall(r"docs/\w+\.md", file.read_text())}
    assert named
    assert [(name, page) for name, page in named if not (ROOT / page).exists()] == []


@each_page
def test_commands_have_options_and_launch_arguments_that_exist(page):
    for step in steps(page.read_text()):
        match step.words:
            case ["attention", "up", *given] | ["ros2", "launch", "task_attention", "attention.launch.py", *given]:
                plan_processes(dict(one.split(":=") for one in given))
            case ["attention", *arguments]:
                build_parser().parse_args(arguments)
            case ["python", "-c", code]:
                ast.parse(code)
            case ["python", script, *_]:
                assert (ROOT / script).is_file()


def test_the_reference_names_every_command_service_action_and_method():
    def missing(names, page):
        return [name for name in names if not re.search(rf"`(NODE/)?{name}[`(]", prose(ROOT / "docs" / page))]

    commands = re.findall(r"^    ([a-z-]+)", build_parser().format_help(), re.MULTILINE)
    types = [one.stem for one in (*ROOT.glob("srv/*"), *ROOT.glob("action/*")) if not one.stem.startswith("Internal")]
    methods = [name for name, value in vars(Attention).items() if callable(value) and not name.startswith("_")]
    assert ("teach" in commands, "Teach" in types, "teach" in methods) == (True, True, True)
    assert missing(commands, "command.md") == []
    assert missing([re.sub(r"\B(?=[A-Z])", "_", one).lower() for one in types], "ros.md") == []
    assert missing(methods, "python.md") == []


def test_the_checks_notice_what_is_wrong():
    readme = ROOT / "README.md"
    assert leads_somewhere(readme, "#try-it")
    assert not leads_somewhere(readme, "#try-that")
    assert not leads_somewhere(readme, "docs/nothing.md")
    assert agrees(["...", "cup  id 1"], "looking\ncup\tid 23\n")
    assert agrees(["cup ... id 1", "..."], "cup unconfirmed id 2\n")
    assert not agrees(["cup id 1"], "looking\ncup id 1\n")
    assert not agrees(["...", "cup id 1"], "mug id 1\n")
