// Draws a row's digits as an image, and its clusters on top, with Plotly.
const FLAGS = ["split in pad", "split in time", "at the edge", "single"];
const CONFIG = { responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]] };
const DECADES = [1, 3, 10, 30, 100, 300, 1000, 3000, 10000];

const image = {
  type: "heatmap",
  x0: data.first,
  z: data.adc.map((pad) => pad.map((adc) => (adc > 0 ? Math.log10(adc) : null))),
  customdata: data.adc,
  colorscale: [[0, "#dbe9f6"], [0.5, "#5ba3d0"], [1, "#08306b"]],
  colorbar: { title: { text: "ADC" }, tickvals: DECADES.map(Math.log10), ticktext: DECADES, thickness: 14 },
  hoverongaps: false,
  hovertemplate: "%{customdata} ADC on pad %{y} at time %{x}<extra></extra>",
};

function clusters(name, color, isOnTrack) {
  const own = (column) => data.clusters[column].filter((_, i) => data.clusters.isOnTrack[i] === isOnTrack);
  const bars = (column) => ({ array: own(column), thickness: 1, width: 0, color });
  const [charges, flags] = [own("qTot"), own("flags")];
  const text = own("index").map((index, i) => [`cluster ${index}: ${charges[i]} ADC`, ...FLAGS.filter((_, bit) => (flags[i] >> bit) & 1)].join(", "));
  const hovertemplate = "%{text}<br>pad %{y:.2f}, time %{x:.2f}<extra></extra>";
  return { name, x: own("time"), y: own("pad"), error_x: bars("sigmaTime"), error_y: bars("sigmaPad"), text, mode: "markers", marker: { color, size: 4 }, hovertemplate };
}

const axis = (text, first, count) => ({ title: { text }, range: [first - 0.5, first + count - 0.5], showgrid: false, zeroline: false, showline: true, mirror: true });
const layout = {
  xaxis: axis("time bin", data.first, data.adc[0].length),
  yaxis: axis("pad", 0, data.adc.length),
  showlegend: true,
  legend: { orientation: "h", y: 1, yanchor: "bottom" },
  margin: { l: 60, r: 20, t: 36, b: 50 },
  font: { family: "system-ui, sans-serif", size: 12 },
};
await Plotly.newPlot("row", [image, clusters("on a track", "#d55e00", true), clusters("other clusters", "#222222", false)], layout, CONFIG);
