import numpy as np

from jumpseat.quantize import plots


def test_the_outlier_plot_shows_each_inputs_worst_layer():
    flat, spiked = np.full(9, 2, np.float32), np.float32([2] * 8 + [60])
    roles = ("attn_q", "attn_output", "ffn_gate", "ffn_down")
    outliers = {f"blk.{n}.{r}": (spiked if n == 1 else flat, flat) for n in range(3) for r in roles}
    panels = plots.plot_outliers(outliers, "tiny").axes
    assert panels[0].get_title().endswith("layer 1")
    assert [line.get_ydata().max() for line in panels[0].lines] == [30, 1]
    assert panels[4].lines[0].get_ydata().tolist() == [1, 30, 1]
