"""What a program's author may expect of the public names."""

import inspect
import re
import typing

import pytest

import memkit
from memkit.agents.mcp.memory_tools import memory_add, memory_update
from memkit.cli.commands import add, edit
from memkit.model.fields import TRIGGER_FIELDS, Trigger
from tests.support.room import make_repository, write_files


def test_the_type_of_every_result_is_public():
    functions = (getattr(memkit, name) for name in memkit.__all__)
    results = (str(f.__annotations__["return"]) for f in functions if inspect.isfunction(f))
    names = {name for result in results for name in re.findall(r"\b[A-Z]\w+", result)}
    assert names - {*memkit.__all__} == {"Any", "None"}


def test_a_misspelt_filter_is_an_error(store):
    for read in (store.list, lambda **scope: store.search("tea", **scope)):
        with pytest.raises(TypeError, match="unexpected argument 'tag'"):
            read(tag="drink")


def test_one_text_is_a_list_of_one(store, agent, open_store, home):
    shop = open_store(folder=make_repository(home / "shop"))
    assert list(shop.add("Tea", "", files="README.md").entries[0].files) == ["README.md"]
    memkit.start_job(shop, "billing", cues="invoice")
    assert memkit.list_jobs(shop)[0].cues == ["invoice"]
    write_files(store.path, {"memory/hand.md": "# Hand\n"})
    assert memkit.save(store, "memory").path == "memory/hand.md"
    seen = agent.add("Coffee", "").entries[0]
    assert memkit.mark_reviewed(store, seen.id, versions={seen.id: seen.version}).commit


def test_every_front_end_takes_every_field_of_a_trigger(store, run):
    assert Trigger.__annotations__.keys() == TRIGGER_FIELDS.keys()
    for command in (add.command, edit.command):
        assert {*TRIGGER_FIELDS} <= {option.name for option in command.params}
    for tool in (memory_add, memory_update):
        assert {*TRIGGER_FIELDS} <= {*inspect.signature(tool).parameters}
    store.add("Stop", kind="rule", paths="./gen/**", commands="make", enforce="ask")
    run.ok("edit", "Stop", "--enforce", "block")
    assert store.get("Stop").trigger == {
        "paths": ["gen/**"],
        "commands": ["make"],
        "enforce": "block",
    }
    with pytest.raises(TypeError, match="unexpected argument 'command'"):
        store.edit("Stop", command="make")


def test_every_public_function_has_hints_that_resolve():
    public = [getattr(memkit, name) for name in memkit.__all__]
    methods = [
        member
        for one in filter(inspect.isclass, public)
        for name, member in inspect.getmembers(one)
        if not name.startswith("_") and (inspect.isfunction(member) or inspect.ismethod(member))
    ]
    functions = [*filter(inspect.isfunction, public), *methods]
    assert {memkit.approve, memkit.Store.add, memkit.Store.open} <= {*functions}
    for function in functions:
        assert "return" in typing.get_type_hints(function)
