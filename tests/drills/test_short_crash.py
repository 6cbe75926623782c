from ops.drills import crash


def test_one_of_each_fault_loses_nothing(capsys):
    assert not crash.main(kills=4, most_seconds=float("inf")), capsys.readouterr().out
    assert capsys.readouterr().out.endswith(" 0 losses\n")
