"""Short runs of the simulation, whose long run is a benchmark."""

import os
import shutil

import pytest

from benchmarks.simulation import WEIGHTS, Simulation, git, seeded_ids
from memkit.sync import merge_main

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="it kills forked children")


@pytest.mark.long
@pytest.mark.parametrize(("seed", "signed"), [(2, False), (3, True)])
def test_machines_end_alike_with_nothing_lost(home, seed, signed):
    if signed and not shutil.which("ssh-keygen"):
        pytest.skip("it needs ssh-keygen")
    with seeded_ids(seed):
        simulation = Simulation(home, seed, signed=signed, weights=WEIGHTS | {"purge": 0})
        simulation.run(200)
    hard = (
        "conflicts",
        "died in mid-sync",
        "decisions overruled",
        "merged with git",
        "merges proposed",
    )
    assert all(simulation.tally[event] for event in hard), simulation.tally


@pytest.mark.long
@pytest.mark.parametrize(("seed", "signed"), [(5, False), (6, True)])
def test_purges_and_kills_lose_nothing_and_leave_no_name(home, seed, signed):
    if signed and not shutil.which("ssh-keygen"):
        pytest.skip("it needs ssh-keygen")
    with seeded_ids(seed):
        simulation = Simulation(
            home, seed, signed=signed, weights=WEIGHTS | {"purge": 8, "kill": 12}
        )
        simulation.run(100)
    hard = ("died in mid-purge", "died behind a purge", "commits carried over a purge")
    hard += ("purges without a hash",)
    assert all(simulation.tally[event] for event in hard), simulation.tally


def test_a_purge_that_leaves_a_name_is_noticed(home):
    simulation = Simulation(home, 1)
    with simulation.open(simulation.machines[0]) as store:
        store.add("Customer 000", "Call.")
    simulation.purged = ["Customer 000"]
    with pytest.raises(AssertionError, match="purged name"):
        simulation.check_purged()


@pytest.mark.long
def test_a_seed_gives_the_same_ids_again(home):
    def run(folder):
        folder.mkdir()
        with seeded_ids(2):
            Simulation(folder, 2).run(8)
        return git(folder / "remote.git", "for-each-ref")

    assert run(home / "first") == run(home / "second")


@pytest.mark.parametrize("is_audited", [True, False])
def test_a_planted_loss_is_noticed_unless_the_audit_makes_up_for_it(home, monkeypatch, is_audited):
    held = merge_main.losing_side
    monkeypatch.setattr(merge_main, "losing_side", lambda lost: held(lost)._replace(changes=[]))
    simulation = Simulation(home, 1)
    with simulation.open(simulation.machines[0]) as store:
        simulation.add(store)
    simulation.settle()
    for machine in simulation.machines * 3:
        with simulation.open(machine) as store:
            simulation.edit(store)
    if is_audited:
        simulation.run(0)
        assert simulation.tally["found by the audit"]
    else:
        monkeypatch.setattr(merge_main, "audit", lambda *_: [])
        with pytest.raises(AssertionError, match="lost"):
            simulation.run(0)
