// Draws the report's numbers with Plotly. Plotly reads its labels as markup, so no name from a user is given to it.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"];
const SYMBOLS = ["circle", "square-open", "diamond-open", "triangle-up-open", "x-thin-open"];
const CONFIG = { responsive: true, displaylogo: false, modeBarButtons: [["resetScale2d", "toImage"]], toImageButtonOptions: { format: "svg" } };

const colourOf = (run) => COLOURS[run % COLOURS.length];
const sum = (values) => values.reduce((total, value) => total + value, 0);
const centres = ({ edges, log }) => edges.slice(1).map((high, bin) => (log ? Math.sqrt(edges[bin] * high) : (edges[bin] + high) / 2));

function axis({ label, unit, log }, more = {}) {
  const text = label.replace("pT", "p<sub>T</sub>") + (unit ? ` (${unit})` : "");
  const frame = { showline: true, mirror: true, linecolor: "#98a2b3", gridcolor: "#eef0f4", zeroline: false, ticks: "inside" };
  return { title: { text, standoff: 6 }, type: log ? "log" : "linear", automargin: true, ...frame, ...more };
}

function layout(xaxis, yaxis) {
  return { xaxis, yaxis, margin: { l: 58, r: 14, t: 8, b: 44 }, showlegend: false, font: { family: "system-ui, sans-serif", size: 12 } };
}

// Ticks at 1 and 3 in each decade, written out in full.
function logTicks(log) {
  const tickvals = [-3, -2, -1, 0, 1, 2, 3, 4, 5].flatMap((power) => [1, 3].map((digit) => Number(`${digit}e${power}`)));
  return log ? { tickvals, ticktext: tickvals.map(String), tickangle: 0 } : {};
}

function points(plot, curve, run) {
  const x = centres(plot.x);
  const bins = x.map((_, bin) => bin).filter((bin) => curve.value[bin] !== null);
  const bars = (above, below) => ({ array: bins.map(above), arrayminus: bins.map(below), thickness: 1, width: 0, color: colourOf(run) });
  return {
    x: bins.map((bin) => x[bin]),
    y: bins.map((bin) => curve.value[bin]),
    error_x: bars((bin) => plot.x.edges[bin + 1] - x[bin], (bin) => x[bin] - plot.x.edges[bin]),
    error_y: bars((bin) => curve.high[bin] - curve.value[bin], (bin) => curve.value[bin] - curve.low[bin]),
    mode: "markers",
    marker: { color: colourOf(run), symbol: SYMBOLS[run % SYMBOLS.length], size: 5.5 },
    hovertemplate: "%{y:.4~g} at %{x:.3~g}<extra></extra>",
  };
}

function unitGaussian({ x: { edges }, runs }) {
  const height = (sum(runs[0].value) * (edges[1] - edges[0])) / Math.sqrt(2 * Math.PI);
  const line = { color: "#667085", width: 1.2, dash: "dot", shape: "spline" };
  return { x: edges, y: edges.map((x) => height * Math.exp((-x * x) / 2)), mode: "lines", line, hoverinfo: "skip" };
}

function scaleFor({ y, runs }, style) {
  if (style === "spectrum") return { type: "log", dtick: 1 };
  if (!["clones", "fakes", "kinks"].includes(y.label)) return { rangemode: y.label === "efficiency" || style === "level" ? "normal" : "tozero" };
  // The error bar of a bin with one track must not flatten all the others.
  const highs = Float64Array.from(runs.flatMap((run) => run.high).filter((high) => high !== null)).sort();
  const top = Math.min(Math.max(1.4 * Math.max(...runs.flatMap((run) => run.value)), 2 * highs[highs.length >> 1]), 105);
  return { range: [-0.03 * top, top] };
}

function drawPlot(element) {
  const plot = data.plots[element.dataset.plot];
  const { style } = element.dataset;
  const traces = plot.runs.map((curve, run) => points(plot, curve, run));
  if (style === "pull") traces.push(unitGaussian(plot));
  return Plotly.newPlot(element, traces, layout(axis(plot.x, logTicks(plot.x.log)), axis(plot.y, scaleFor(plot, style))), CONFIG);
}

function drawMap(element) {
  const { x, y, counts, curves } = data.dEdxMap;
  const tracks = counts[element.dataset.map];
  const tickvals = [0, 1, 2, 3, 4, 5, 6];
  const trace = {
    type: "heatmap",
    x: x.edges,
    y: y.edges,
    z: tracks.map((row) => row.map((count) => (count ? Math.log10(count) : null))),
    customdata: tracks,
    colorscale: "Viridis",
    colorbar: { thickness: 8, outlinewidth: 0, tickvals, ticktext: tickvals.map((power) => 10 ** power), title: { text: "tracks", side: "right" } },
    hovertemplate: "%{customdata} tracks<extra></extra>",
    hoverongaps: false,
  };
  const spanning = ({ edges }) => ({ ...logTicks(true), range: [edges[0], edges.at(-1)].map(Math.log10) });
  const expected = Object.entries(curves[element.dataset.map]).map(([symbol, curve]) => expectedCurve(symbol, curve, y.edges.at(-1)));
  return Plotly.newPlot(element, [trace, ...expected], layout(axis(x, spanning(x)), axis(y, spanning(y))), CONFIG);
}

// Its symbol stands where it enters the picture from above. A flat curve starts among the tracks, and has it near its end.
function expectedCurve(symbol, { p, dEdx }, top) {
  const labelled = dEdx[0] < 2 * dEdx.at(-1) ? Math.floor(0.9 * p.length) : dEdx.findIndex((loss) => loss < 0.8 * top);
  const text = p.map((_, point) => (point === labelled ? symbol : ""));
  const colour = "#d1242f";
  const style = { line: { color: colour, width: 1.2 }, textposition: "top right", textfont: { color: colour, size: 15 } };
  return { x: p, y: dEdx, text, mode: "lines+text", hoverinfo: "skip", ...style };
}

// All runs share one scale of colours, which a few cells with hardly any entries must not stretch.
function drawCells(element) {
  const { x, y, unit, centre, runs } = data.maps[element.dataset.cells];
  const sorted = Float64Array.from(runs.flat(2).filter((value) => value !== null)).sort();
  const [low, high] = [0.02, 0.98].map((share) => sorted[Math.floor(share * sorted.length)]);
  const reach = Math.max(centre - low, high - centre) || 1;
  const colours = centre === null ? { colorscale: "Viridis", zmin: low, zmax: high } : { colorscale: "RdBu", zmin: centre - reach, zmax: centre + reach };
  const trace = {
    type: "heatmap",
    x: x.edges,
    y: y.edges,
    z: runs[element.dataset.of],
    ...colours,
    colorbar: { thickness: 8, outlinewidth: 0, title: { text: unit, side: "right" } },
    hovertemplate: `%{z:.4~g} ${unit} at %{x:.3~g}, %{y:.3~g}<extra></extra>`,
    hoverongaps: false,
  };
  return Plotly.newPlot(element, [trace], layout(axis(x, { showgrid: false }), axis(y, { showgrid: false })), CONFIG);
}

const plotElements = [...document.querySelectorAll("[data-plot]")];
for (const element of document.querySelectorAll("[data-run]")) {
  const run = Number(element.dataset.run);
  element.style.color = colourOf(run);
  element.querySelector("input")?.addEventListener("change", ({ target }) => {
    for (const plot of plotElements) Plotly.restyle(plot, { visible: target.checked }, run);
  });
}
const drawAll = (selector, draw) => [...document.querySelectorAll(selector)].map(draw);
await Promise.all([...plotElements.map(drawPlot), ...drawAll("[data-map]", drawMap), ...drawAll("[data-cells]", drawCells)]);
