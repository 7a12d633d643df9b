from jumpseat.fleet.dashboard import charts


def test_a_chart_is_drawn_to_its_scale():
    chart = charts.draw("", "abcd", {"x": [10, 30, None, 40]}, "{:g}".format)
    assert chart.ticks == [(100, "0"), (75, "10"), (50, "20"), (25, "30"), (0, "40")]
    assert chart.series[0].path == "M12.50 75.0L37.50 25.0M87.50 0.0"
    assert chart.readings[1:3] == ["b · x: 30", "c · No answers"]
