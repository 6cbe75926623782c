from ops.drills._on_cluster import drill
from ops.drills.cluster import reshard
from ops.drills.failover import cut_off_and_kill


def rebuild_and_examine(running, operator):
    running.run("rebuild", operator)
    assert {each["level"] for each in running.run("doctor")["checks"]} == {"ok"}


def test_a_reshard_a_failover_and_a_rebuild_lose_nothing(capsys):
    assert not drill([reshard, cut_off_and_kill, rebuild_and_examine], "faults"), capsys.readouterr().out
    assert capsys.readouterr().out.endswith(" 0 of them lost, 0 losses in all\n")
