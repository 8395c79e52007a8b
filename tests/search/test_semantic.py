"""Search by meaning, with the real model."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from memkit import set_setting
from memkit.environment import Environment
from memkit.index.catalog import Filter
from memkit.search.semantic import required_model
from memkit.upkeep.rivals import rivals_of
from memkit.view import View
from tests.support.searching import Shelf

QUESTION = "which automobile did she purchase?"


@pytest.fixture
def stocked(shelf):
    shelf.add("New car", "Bought a red hatchback from the dealer.", path="memory/shop/car.md")
    shelf.add("Indentation", "Use tabs in Makefiles.")
    return shelf


@pytest.fixture
def embedded(model, monkeypatch):
    """The texts that reach the model."""
    from memkit.search.embedding import Model

    texts, embed = [], Model.embed
    monkeypatch.setattr(Model, "embed", lambda self, text: texts.append(text) or embed(self, text))
    return texts


def vector_files(shelf):
    return list(shelf.index.path.parent.glob("vectors-*"))


def test_meaning_finds_what_shares_no_word_and_leaves_the_unrelated(stocked, model):
    assert stocked.find(QUESTION) == []
    (hit,) = stocked.hits(QUESTION, model=model)
    assert (hit.entry.title, hit.matched) == ("New car", 0)
    assert hit.why["parts"]["meaning"] > 0
    assert stocked.notes == []


def test_a_passage_deep_in_a_long_entry_is_found(shelf, model):
    filler = "The linter checks indentation in every Makefile. " * 100
    shelf.add("Diary", filler + "She bought a red car from the dealer, a fine vehicle. " * 8)
    shelf.add("Shopping", "She wants to get bread.")
    assert shelf.find(QUESTION, model=model)[0] == "Diary"


def test_filters_exact_code_and_odd_text_hold(stocked, model):
    stocked.add("Mirror", "Packages come from auto-mobile.")
    assert stocked.find("auto-mobile", model=model)[0] == "Mirror"
    assert stocked.find(QUESTION, Filter(projects=["blog"]), model=model) == []
    assert stocked.find("hatchback \0\ud800 " * 9000, model=model)[0] == "New car"
    assert stocked.find(" ", model=model) == []


def test_only_a_search_embeds_and_only_new_text(stocked, model, embedded):
    steps = []
    assert vector_files(stocked) == []
    stocked.find(QUESTION, model=model, progress=lambda *step: steps.append(step))
    assert (steps, len(embedded)) == ([(0, 2), (2, 2)], 5)
    embedded.clear()
    body = "Bought a red hatchback from the dealer."
    stocked.add("New car", body, path="memory/shop/car.md", sightings={"laptop": 1})
    stocked.add("Tea", "Oolong.")
    assert embedded == []
    assert stocked.find(QUESTION, model=model)[0] == "New car"
    assert [text.split()[0] for text in embedded] == ["which", "Tea", "Tea"]


def test_vectors_of_text_that_is_gone_do_not_pile_up(shelf, model):
    for number in range(10):
        shelf.add("Car", f"Number {number}.", path="memory/shop/car.md")
        assert shelf.find(QUESTION, model=model) == ["Car"]
    db = sqlite3.connect(*vector_files(shelf))
    assert db.execute("SELECT count(*) FROM vectors").fetchone()[0] <= 4
    db.close()


@pytest.mark.parametrize("kept", [0, 4096])
def test_damaged_vectors_are_made_again(stocked, model, kept):
    before = stocked.hits(QUESTION, model=model)
    (file,) = vector_files(stocked)
    file.write_bytes(file.read_bytes()[:kept].ljust(file.stat().st_size, b"\xff"))
    assert stocked.hits(QUESTION, model=model) == before


def test_vectors_stay_in_memory_where_they_cannot_be_saved(stocked, model, embedded):
    stocked.find(QUESTION, model=model)
    (file,) = vector_files(stocked)
    file.unlink()
    file.mkdir()
    assert stocked.find(QUESTION, model=model) == ["New car"]
    embedded.clear()
    assert stocked.find(QUESTION, model=model) == ["New car"]
    assert embedded == [QUESTION]


def test_a_folder_serves_as_the_model(stocked, model, tmp_path):
    for file in required_model(model, Environment.of_process()):
        shutil.copy(file, tmp_path)
    assert stocked.find(QUESTION, model=str(tmp_path)) == ["New car"]


@pytest.mark.parametrize(
    ("files", "cause"), [([], "needs tokenizer.json"), (["tokenizer.json", "model.onnx"], "loaded")]
)
def test_without_a_usable_model_words_answer(store, model, tmp_path, files, cause, capfd):
    for name in files:
        (tmp_path / name).write_text("not a model")
    store.add("New car", "A hatchback.")
    set_setting(store, "search.model", str(tmp_path))
    assert len(store.search("hatchback", semantic=True)) == 1
    (note,) = store.take_notes()
    assert cause in note
    assert "memkit config search.model" in note
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("project", "is_found"), [("shop", True), ("blog", False)])
def test_a_rival_that_shares_no_word_is_found_in_its_project(agent, model, project, is_found):
    old = agent.add("Customers pay by credit card", project=project)
    new = agent.add("Buyers settle their purchases with cash", project="shop")
    found = rivals_of(View(agent), [agent.get(new.id), agent.get(old.id)])
    assert (old.id in found.get(new.id, ())) == is_found


def test_meaning_counts_by_default_where_the_model_is(store, model, no_model_server):
    store.add("New car", "Bought a red hatchback from the dealer.")
    assert [hit.entry.title for hit in store.search(QUESTION)] == ["New car"]
    assert store.search(QUESTION, semantic=False) == []


def test_a_machine_without_the_model_goes_by_words_and_doctor_says_so(store, run, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    store.add("New car", "A hatchback.")
    assert len(store.search("hatchback")) == 1
    assert store.take_notes() == []
    [finding] = [one for one in run.json("doctor") if one["check"] == "meaning"]
    assert finding["level"] == "warning"
    assert "words alone serve" in finding["message"]


def test_setup_says_the_models_size_and_fetches_it(run, model, home, monkeypatch):
    from memkit.search import embedding

    hub = Path(os.environ["HF_HOME"], "hub")
    monkeypatch.setenv("HF_HOME", str(home / "hf"))
    (home / "hf").mkdir()
    monkeypatch.setattr(embedding, "download_model", lambda *_: (home / "hf/hub").symlink_to(hub))
    assert "(23 MB)" in run("setup", "codex", "--yes").err
    assert "MB" not in run("setup", "codex", "--yes").err
    assert [one["message"] for one in run.json("doctor") if one["check"] == "meaning"] == [model]


def test_the_runtime_is_loaded_with_its_telemetry_off(model, home):
    code = "import os, memkit.search.embedding; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).strip() == b"1"
    assert list(home.iterdir()) == []


def test_without_the_extra_words_answer(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    store.add("New car", "A hatchback.")
    assert len(store.search("hatchback", semantic=True)) == 1
    assert 'pip install ".[semantic]"' in store.take_notes()[0]


def test_meaning_is_on_one_scale_across_indexes(stocked, model, tmp_path):
    with closing((other := Shelf(tmp_path / "other")).index):
        other.add("Bicycle", "She bought a bicycle.")
        apart = {
            h.entry.title: h.score for h in stocked.hits(QUESTION, model=model, beside=[other])
        }
    stocked.add("Bicycle", "She bought a bicycle.")
    together = {hit.entry.title: hit.score for hit in stocked.hits(QUESTION, model=model)}
    assert len(apart) == 2
    assert apart == pytest.approx(together)
