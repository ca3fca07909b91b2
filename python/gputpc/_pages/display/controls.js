// Ties the side panel to the views.
const byId = (id) => document.getElementById(id);
const short = (value, digits = 3) => Number(value.toPrecision(digits));
const filter = { pt: [-Infinity, Infinity], time: [-Infinity, Infinity] };
const shapes = { selection: [] };
let colouring = colourings[0];

function makeViews() {
  const { outerRadius, zRange } = data;
  const [middle, length] = [(zRange[0] + zRange[1]) / 2, zRange[1] - zRange[0]];
  const flat = () => new deck.OrthographicView({ flipY: false, near: -1e7, far: 1e7 });
  const [across, diagonal] = [2.2 * outerRadius, 2.15 * Math.hypot(outerRadius, length / 2)];
  const outline = outlineOf(data.outlineInSpace, 0.4);
  const orbit = new deck.OrbitView({ orbitAxis: "Y", fovy: 30, near: 0.01, far: 1000 });
  return [
    { id: "space", camera: orbit, angles: { rotationX: 18, rotationOrbit: 52 }, centre: [0, 0, middle], extent: [diagonal, diagonal], outline },
    { id: "xy", camera: flat(), centre: [0, 0, 0], extent: [across, across], outline },
    { id: "zr", camera: flat(), centre: [middle, 0, 0], extent: [1.1 * length, 1.08 * across], outline: outlineOf(data.outlineAlongBeam, 0.65), place: alongBeam },
  ].map((options) => new View({ ...options, lines: () => shapeOf("lines"), onPick: select }));
}

// A shape is made when it is first shown, and kept until a filter that bears on it changes.
const makers = {
  loose: () => looseClusters(filter),
  attached: () => attachedClusters(passingTracks(filter), filter, colouring),
  lines: () => trackLines(passingTracks(filter), filter, colouring),
  stems: () => stems(passingTracks(filter), filter, colouring),
};
const shapeOf = (name) => (shapes[name] ??= makers[name]());

function show() {
  const ticked = Object.keys(makers).filter((name) => byId(name).checked);
  const points = vertexPoints(filter);
  const ifTicked = (name, shape) => (byId(name).checked ? [shape] : []);
  for (const view of views) view.show(ticked.map(shapeOf), [...ifTicked("outline", view.outline), ...ifTicked("vertices", points), ...shapes.selection]);
  const clusters = ticked.map(shapeOf).reduce((total, shape) => total + (shape.topology === "point-list" ? shape.count : 0), 0);
  const outOf = (part, whole) => `${Math.min(part, whole).toLocaleString("en")} of ${whole.toLocaleString("en")}`;
  byId("shown").textContent = `${outOf(shapeOf("lines").tracks, data.allTracks)} tracks\n${outOf(clusters, data.clusters)} clusters`;
  if (vertexCount) byId("shown").textContent += `\n${outOf(points.count, vertexCount)} vertices`;
}

function rebuild({ looseToo }) {
  shapes.lines = shapes.stems = shapes.attached = undefined;
  if (looseToo) shapes.loose = undefined;
  show();
}

function describe(track) {
  const of = (name) => tracks[name][track];
  const fitted = (name, digits, unit = "") => `${of(name).toFixed(digits)} ± ${of(`${name}Error`).toFixed(digits)} ${unit}`;
  const momentum = {
    pT: `${short(of("pt"), 4)} GeV/c`,
    p: `${short(of("p"), 4)} GeV/c`,
    charge: of("qpt") < 0 ? "−" : "+",
    "q/pT": fitted("qpt", 4, "c/GeV"),
  };
  const vertex = of("vertex");
  const timeError = tracks.time0Error ? ` ± ${of("time0Error").toFixed(1)}` : "";
  const atBeam = () => ({
    DCA: Number.isNaN(of("dca")) ? "not reached" : fitted("dca", 3, "cm"),
    vertex: vertex < 0 ? "none" : `${vertex}, of ${vertices.nTracks[vertex]} tracks`,
    ...(vertex >= 0 && { "its z": `${vertices.z[vertex].toFixed(3)} ± ${vertices.zError[vertex].toFixed(3)} cm` }),
  });
  return {
    track: of("index"),
    ...(data.hasMomentum && momentum),
    η: of("eta").toFixed(3),
    φ: `${of("phi").toFixed(3)} rad`,
    "x, α": `${of("x").toFixed(2)} cm, ${of("alpha").toFixed(3)} rad`,
    y: fitted("y", 3, "cm"),
    z: fitted("z", 3, "cm"),
    snp: fitted("snp", 4),
    tgl: fitted("tgl", 4),
    ...(data.continuous && { time0: `${of("time0").toFixed(1)}${timeError} ${data.timeUnit}` }),
    ...(tracks.dca && atBeam()),
    clusters: of("nHits"),
    "χ² / ndf": `${of("chi2").toFixed(1)} / ${of("ndf")}`,
    ...(of("dEdx") > 0 && { "dE/dx": short(of("dEdx")) }),
    ...(tracks.species?.[track] >= 0 && { "nearest to": `${data.species[of("species")]}, at ${of("nSigma").toFixed(1)} sigma` }),
    ...(tracks.mass && { "fitted mass": `${short(of("mass"))} GeV/c²` }),
    flags: Object.entries(data.flagNames).flatMap(([bit, name]) => (of("flags") & bit ? [name] : [])).join(", ") || "none",
  };
}

function select(track) {
  const table = byId("track");
  if (track === undefined && table.hidden) return;
  table.hidden = track === undefined;
  table.replaceChildren();
  for (const [name, text] of Object.entries(table.hidden ? {} : describe(track))) {
    const row = table.insertRow();
    row.append(Object.assign(document.createElement("th"), { textContent: name }));
    row.insertCell().textContent = text;
  }
  shapes.selection = table.hidden ? [] : highlight(track);
  show();
}

function drawHistogram(canvas, scale, values) {
  const bins = new Uint32Array(canvas.width);
  for (const value of values) bins[Math.floor(scale.share(value) * canvas.width)]++;
  const [context, tallest] = [canvas.getContext("2d"), Math.max(...bins)];
  context.fillStyle = "#3d5a8a";
  bins.forEach((count, bin) => context.fillRect(bin, canvas.height, 1, (-canvas.height * count) / tallest));
}

// A slider at the end of its rail, like an empty box, sets no limit.
function connectRange(name, scale, values) {
  const [sliders, boxes] = ["range", "number"].map((type) => byId(name).querySelectorAll(`[type=${type}]`));
  let pending = false;
  const limit = (end, value) => {
    filter[name][end] = Number.isNaN(value) ? [-Infinity, Infinity][end] : value;
    if (pending) return;
    pending = true;
    requestAnimationFrame(() => {
      pending = false;
      rebuild({ looseToo: name === "time" });
    });
  };
  for (const end of [0, 1]) {
    sliders[end].value = end;
    boxes[end].placeholder = "any";
    sliders[end].addEventListener("input", ({ target: { valueAsNumber: share } }) => {
      boxes[end].value = share === end ? "" : scale.value(share).toFixed(name === "pt" ? 2 : 1);
      limit(end, boxes[end].valueAsNumber);
    });
    boxes[end].addEventListener("input", ({ target: { valueAsNumber: value } }) => {
      sliders[end].value = Number.isNaN(value) ? end : scale.share(Math.max(value, scale.least));
      limit(end, value);
    });
  }
  drawHistogram(byId(name).querySelector("canvas"), scale, values);
}

function connectColours() {
  const menu = byId("colours").querySelector("select");
  const showScale = () => {
    const ends = byId("scale-ends").children;
    [ends[0].textContent, ends[1].textContent] = [short(colouring.scale.least, 5), short(colouring.scale.most, 5)];
  };
  menu.append(...colourings.map(({ name }) => new Option(name)));
  menu.addEventListener("change", () => {
    colouring = colourings[menu.selectedIndex];
    showScale();
    rebuild({ looseToo: false });
  });
  byId("scale").style.background = `linear-gradient(to right, ${PALETTE.map((colour) => `rgb(${colour})`)})`;
  showScale();
}

function sampleOfTimes() {
  if (data.continuous) return trackCount ? tracks.time0 : looseArrival.subarray(0, 1e5);
  return Float32Array.from({ length: Math.min(loose.length / 3, 1e5) }, (_, cluster) => driftTime(loose[3 * cluster + 2] * data.step));
}

const views = makeViews();
connectRange("pt", scaleOf(0.02, 20, true), tracks.pt);
connectRange("time", scaleOf(...data.window), sampleOfTimes());
connectColours();
byId("pt").hidden = !trackCount || !data.hasMomentum;
byId("colours").hidden = !trackCount;
for (const name of ["stems", "vertices"]) byId(name).parentElement.hidden = !vertexCount;
for (const name of ["lines", "stems", "vertices", "attached", "loose", "outline"]) byId(name).addEventListener("change", show);
byId("reset").addEventListener("click", () => views.forEach((view) => view.look(view.home())));
show();
await Promise.all(views.map((view) => view.drawn)).catch((error) => {
  byId("shown").textContent = `This page needs WebGL 2: ${error.message}`;
  throw error;
});
