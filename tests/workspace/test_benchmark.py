from benchmarks.workspaces import workspaces


def test_the_benchmark_runs():
    figures = workspaces(tracked=10, rounds=1)
    assert [figure.most for figure in figures if figure.value > 0] == [1.3, 0.15, 5, None]
