// Turns the event and the filters into shapes: lists of points, or of the two ends of lines, in cm in the lab frame.
const LOOSE_COLOUR = [150, 168, 205];
const OUTLINE_COLOUR = [110, 135, 185];
const LONGEST_LINE = 0.28 * data.outerRadius; // cm; beyond it a spiralling track has left the gas, and a chord would mislead
const MOST_STRIDE = clamp(Math.floor(data.rows / 16), 1, 8); // clusters per line
const ON_AXIS = 0.01 * data.outerRadius; // cm
const STEM_LINES = 6; // from a vertex to a track's first cluster
const WHITE = [255, 255, 255];

class Shape {
  constructor(topology, capacity, pointSize = 1) {
    Object.assign(this, { topology, pointSize, count: 0, positions: new Float32Array(3 * capacity), colours: new Uint32Array(capacity) });
  }

  add(x, y, z, colour) {
    this.positions[3 * this.count] = x;
    this.positions[3 * this.count + 1] = y;
    this.positions[3 * this.count + 2] = z;
    this.colours[this.count++] = colour;
  }

  addHit(hit, colour) {
    this.add(hits[3 * hit] * data.step, hits[3 * hit + 1] * data.step, hits[3 * hit + 2] * data.step, colour);
  }
}

function linesThrough(points, colour) {
  const shape = new Shape("line-list", points.length);
  for (const point of points) shape.add(...point, colour);
  return shape;
}

// The more there is, the fainter each is drawn, so that a crowded event keeps its structure.
const opacityFor = (count, sparse) => clamp(Math.sqrt(sparse / count), 0.06, 0.9);

function passingTracks(filter) {
  const passes = (track) => within(tracks.pt[track], filter.pt) && (!data.continuous || within(tracks.time0[track], filter.time));
  return [...tracks.index.keys()].filter(passes);
}

const hitPasses = (hit, filter) => data.continuous || within(driftTime(hits[3 * hit + 2] * data.step), filter.time);
const trackColour = (track, { values, scale }, opacity) => rgba(paletteColour(scale.share(values[track])), opacity);

// Lines through the tracks' clusters. Every second one is enough, and fewer on a stiff track.
function trackLines(chosen, filter, colouring) {
  const shape = new Shape("line-list", hits.length / 3);
  Object.assign(shape, { trackOfLine: [], tracks: 0 });
  for (const track of chosen) {
    const colour = trackColour(track, colouring, opacityFor(chosen.length, 600));
    const bending = Math.abs(data.curvature * tracks.qpt[track]) * data.outerRadius; // over the detector's radius, in radians
    const stride = Math.min(Math.max(Math.round(7.5 / bending), 2), MOST_STRIDE);
    const last = firstHit[track + 1] - 1;
    for (let hit = firstHit[track]; hit < last; hit += stride) {
      const next = Math.min(hit + stride, last);
      if (!hitPasses(hit, filter) || !hitPasses(next, filter) || distanceAcross(hit, next) > LONGEST_LINE) continue;
      shape.addHit(hit, colour);
      shape.addHit(next, colour);
      shape.trackOfLine.push(track);
    }
    if (shape.trackOfLine.at(-1) === track) shape.tracks++;
  }
  return shape;
}

// From a track's vertex to its first cluster, along an arc of the track's curvature.
function addStem(shape, track, colour) {
  const start = ["x", "y", "z"].map((name) => vertices[name][tracks.vertex[track]]);
  const [dx, dy, dz] = start.map((from, axis) => hits[3 * firstHit[track] + axis] * data.step - from);
  const halfTurn = Math.asin(clamp((data.curvature * tracks.qpt[track] * Math.hypot(dx, dy)) / 2, -1, 1));
  for (let end = 1; end <= 2 * STEM_LINES; end++) {
    const share = (end >> 1) / STEM_LINES;
    const chord = halfTurn ? Math.sin(share * halfTurn) / Math.sin(halfTurn) : share; // over the whole arc's
    const [cos, sin] = [Math.cos, Math.sin].map((part) => chord * part((share - 1) * halfTurn));
    shape.add(start[0] + cos * dx - sin * dy, start[1] + sin * dx + cos * dy, start[2] + share * dz, colour);
  }
}

function stems(chosen, filter, colouring) {
  const onVertex = chosen.filter((track) => tracks.vertex[track] >= 0 && hitPasses(firstHit[track], filter));
  const shape = new Shape("line-list", 2 * STEM_LINES * onVertex.length);
  for (const track of onVertex) addStem(shape, track, trackColour(track, colouring, 0.6 * opacityFor(chosen.length, 600)));
  return shape;
}

function vertexPoints(filter) {
  const shape = new Shape("point-list", vertexCount, 6);
  vertices.time0.forEach((time0, vertex) => {
    if (data.continuous && !(within(time0, filter.time) && within(time0, data.window))) return;
    shape.add(vertices.x[vertex], vertices.y[vertex], vertices.z[vertex], rgba(WHITE, 1));
  });
  return shape;
}

function attachedClusters(chosen, filter, colouring) {
  const shape = new Shape("point-list", hits.length / 3, 2);
  for (const track of chosen) {
    const colour = trackColour(track, colouring, opacityFor(chosen.length, 300));
    for (let hit = firstHit[track]; hit < firstHit[track + 1]; hit++) {
      if (hitPasses(hit, filter)) shape.addHit(hit, colour);
    }
  }
  return shape;
}

// In a continuous frame they are placed as if their collision lay in the middle of the time filter.
function looseClusters(filter) {
  const total = loose.length / 3;
  const shape = new Shape("point-list", total, total < 1e5 ? 1.5 : 1);
  const collision = (Math.max(filter.time[0], data.window[0]) + Math.min(filter.time[1], data.window[1])) / 2;
  for (let cluster = 0; cluster < total; cluster++) {
    let z = loose[3 * cluster + 2] * data.step;
    if (data.continuous) {
      const drift = (looseArrival[cluster] - collision) * data.driftPerBin;
      if (drift < 0 || drift > data.halfLength) continue;
      z = Math.sign(z) * (data.halfLength - drift);
    } else if (!within(driftTime(z), filter.time)) {
      continue;
    }
    shape.add(loose[3 * cluster] * data.step, loose[3 * cluster + 1] * data.step, z, 0);
  }
  shape.colours.fill(rgba(LOOSE_COLOUR, opacityFor(shape.count, trackCount ? 8e3 : 3e4)));
  return shape;
}

// A track's clusters, the helix of its fitted parameters over the same length, and its way from the vertex.
function highlight(track) {
  const clusters = new Shape("point-list", tracks.nHits[track], 4);
  let length = 0;
  for (let hit = firstHit[track]; hit < firstHit[track + 1]; hit++) {
    clusters.addHit(hit, rgba(WHITE, 1));
    if (hit > firstHit[track]) length += distanceAcross(hit - 1, hit);
  }
  const [alpha, x, y, z, phi] = ["alpha", "x", "y", "z", "phi"].map((name) => tracks[name][track]);
  const [startX, startY] = [x * Math.cos(alpha) - y * Math.sin(alpha), x * Math.sin(alpha) + y * Math.cos(alpha)];
  const after = (path) => {
    const halfTurn = (data.curvature * tracks.qpt[track] * path) / 2;
    const chord = halfTurn ? (path * Math.sin(halfTurn)) / halfTurn : path;
    return [startX + chord * Math.cos(phi + halfTurn), startY + chord * Math.sin(phi + halfTurn), z + tracks.tgl[track] * path];
  };
  const helix = Array.from({ length: Math.ceil(length) }, (_, cm) => [after(cm), after(cm + 1)]);
  const colour = rgba([255, 90, 200], 1);
  const stem = new Shape("line-list", 2 * STEM_LINES);
  if (tracks.vertex[track] >= 0) addStem(stem, track, colour);
  return [clusters, linesThrough(helix.flat(), colour), stem];
}

const outlineOf = (lines, opacity) => linesThrough(lines.flat(), rgba(OUTLINE_COLOUR, opacity));

// (z, r) in place of (x, y), with r signed like y. A line that would jump between the halves shrinks to nothing,
// unless it starts on the axis, as at a vertex.
function alongBeam({ positions, count, topology }) {
  const flat = new Float32Array(3 * count);
  for (let at = 0; at < 3 * count; at += 3) {
    const x = positions[at];
    const y = positions[at + 1];
    flat[at] = positions[at + 2];
    flat[at + 1] = Math.sqrt(x * x + y * y) * (y < 0 ? -1 : 1);
    if (topology !== "line-list" || !(at % 6) || flat[at + 1] * flat[at - 2] >= 0) continue;
    if (Math.abs(flat[at - 2]) < ON_AXIS) flat[at - 2] *= -1;
    else flat.copyWithin(at, at - 3, at);
  }
  return flat;
}
