"""Short runs of the simulation, whose long run is a benchmark."""

import os
import shutil

import pytest

from benchmarks.simulation import Simulation
from memkit.sync import merging

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="it kills forked children")


@pytest.mark.parametrize(("seed", "signed"), [(1, False), (3, True)])
def test_machines_end_alike_with_nothing_lost(home, seed, signed):
    if signed and not shutil.which("ssh-keygen"):
        pytest.skip("it needs ssh-keygen")
    simulation = Simulation(home, seed, signed=signed)
    # Ids are random even so, which can change how soon machines get in each other's way.
    for _ in range(5):
        simulation.run(80)
        if simulation.tally["conflicts"] and simulation.tally["died in mid-sync"]:
            return
    pytest.fail(f"nothing hard happened: {simulation.tally}")


def test_it_notices_a_sync_that_drops_the_losing_side(home, monkeypatch):
    held = merging.held_conflict
    monkeypatch.setattr(merging, "held_conflict", lambda lost: held(lost)._replace(changes=[]))
    monkeypatch.setattr(merging, "audit", lambda *_: [])
    simulation = Simulation(home, 1)
    with simulation.open(simulation.machines[0]) as store:
        simulation.add(store)
    simulation.settle()
    for machine in simulation.machines * 2:
        with simulation.open(machine) as store:
            simulation.edit(store)
    with pytest.raises(AssertionError, match="lost"):
        simulation.run(0)
