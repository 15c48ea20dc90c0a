"""Using a Plotly chart with the mouse."""

import re


def draw_lasso(page, chart):
    """Around the left half of the plot. Returns how many points the page says were chosen."""
    area = chart.locator(".nsewdrag").bounding_box()
    corners = [
        (area["x"] + x * area["width"], area["y"] + y * area["height"])
        for x, y in ((0.01, 0.02), (0.5, 0.02), (0.5, 0.98), (0.01, 0.98))
    ]
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner, steps=5)
    page.mouse.up()
    return int(page.get_by_text(re.compile(r"^[\d,]+ chosen")).first.inner_text().split()[0].replace(",", ""))


def place_of_a_point(chart):
    """Where on the page the rightmost marker is drawn."""
    return chart.evaluate(
        """chart => {
          const {xaxis, yaxis} = chart._fullLayout, area = chart.querySelector(".nsewdrag").getBoundingClientRect();
          const points = chart._fullData.flatMap(({x, y}) => Array.from(x, (value, n) => [value, y[n]]));
          const [x, y] = points.reduce((best, point) => (point[0] > best[0] ? point : best));
          return [area.left + xaxis.l2p(x), area.top + yaxis.l2p(y)];
        }"""
    )
