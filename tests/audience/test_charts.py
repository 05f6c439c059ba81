import re

from clickworth.rendering.charts import Axis, Line, line_chart


def test_lines_are_scaled_to_round_axes_and_labels_stay_text():
    chart = line_chart([Line("<i>ours", [(0, 0), (0.1, 0.3), (0.2, 0.55)])], Axis("size"), Axis("share"))
    assert re.findall(r">(\d+)%<", chart) == ["0", "20", "40", "60", "0", "5", "10", "15", "20"]
    start, middle, _ = re.findall(r"([\d.]+),([\d.]+)", re.search('points="(.*?)"', chart)[1])
    assert (start, middle) == (("64.0", "332.0"), ("382.0", "172.0"))
    assert "<i>" not in chart


def test_a_flat_line_has_an_axis():
    assert "100%" in line_chart([Line("none", [(0, 0), (0.2, 0)])], Axis("size"), Axis("share"))
