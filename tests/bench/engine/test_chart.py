from jumpseat.bench.engine.chart import as_text
from jumpseat.bench.engine.measure import EngineReport


def test_the_text_chart_draws_bars_to_scale():
    speeds = {"jumpseat": {"decode": 90.0}, "peer": {"decode": 30.0}}
    limits = {"memory_gb_per_second": 20.0, "int8_gmac_per_second": 70.0}
    text = as_text(
        EngineReport("avx2", 2, 1, 1, speeds, limits, {"memory": 0.8, "int8": 0.5}, 1.5, [])
    )
    ours, theirs = (line for line in text.splitlines() if "#" in line)
    assert ours.count("#") == 3 * theirs.count("#")
    assert "3.00x" in theirs
    assert "80% of the 20.0 GB/s" in text
