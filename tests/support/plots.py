"""Using a Plotly chart with the mouse."""

import re

from tests.support.running import eventually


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


def click_point(page, chart, place):
    """Plotly takes a click only on a point that it has seen the mouse on. `place` is asked anew, as the chart may move."""

    def hovers():
        x, y = place()
        page.mouse.move(x - 1, y)
        page.mouse.move(x, y)
        return chart.evaluate("chart => Boolean(chart._hoverdata)") and place() == (x, y)

    eventually(hovers, 30)
    page.mouse.down()
    page.mouse.up()


def place_within(chart, across, down):
    """Where on the page these shares of the plotting area are."""
    area = chart.locator(".nsewdrag").first.bounding_box()
    return area["x"] + across * area["width"], area["y"] + down * area["height"]


def place_of_a_point(chart):
    """Where on the page the rightmost marker is drawn."""
    x, y = chart.evaluate(
        """chart => {
          const {xaxis, yaxis} = chart._fullLayout, area = chart.querySelector(".nsewdrag").getBoundingClientRect();
          const points = chart._fullData.flatMap(({x, y}) => Array.from(x, (value, n) => [value, y[n]]));
          const [x, y] = points.reduce((best, point) => (point[0] > best[0] ? point : best));
          return [area.left + xaxis.l2p(x), area.top + yaxis.l2p(y)];
        }"""
    )
    return x, y
