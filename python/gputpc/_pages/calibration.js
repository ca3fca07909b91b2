// Draws each profile before and after the calibration with Plotly.
const MARKERS = [{ color: "#d55e00", symbol: "square-open", size: 5.5 }, { color: "#0072b2", symbol: "circle", size: 5.5 }];
const CONFIG = { responsive: true, displaylogo: false, modeBarButtons: [["resetScale2d", "toImage"]], toImageButtonOptions: { format: "svg" } };

function axis(text) {
  return { title: { text, standoff: 6 }, automargin: true, showline: true, mirror: true, linecolor: "#98a2b3", gridcolor: "#eef0f4", zeroline: false, ticks: "inside" };
}

function points({ x, y, error }, index) {
  const marker = MARKERS[index];
  return { x, y, error_y: { array: error, thickness: 1, width: 0, color: marker.color }, mode: "markers", marker, hovertemplate: "%{y:.4~g} at %{x:.3~g}<extra></extra>" };
}

function draw(element) {
  const { x, y, ideal, curves } = data[element.dataset.plot];
  const shapes = ideal === null ? [] : [{ type: "line", xref: "paper", x0: 0, x1: 1, y0: ideal, y1: ideal, line: { color: "#667085", width: 1.2, dash: "dot" } }];
  const layout = { xaxis: axis(x), yaxis: axis(y), shapes, margin: { l: 58, r: 14, t: 8, b: 44 }, showlegend: false, font: { family: "system-ui, sans-serif", size: 12 } };
  return Plotly.newPlot(element, curves.map(points), layout, CONFIG);
}

await Promise.all([...document.querySelectorAll("[data-plot]")].map(draw));
