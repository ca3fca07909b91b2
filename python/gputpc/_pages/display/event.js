// The event, unpacked. Positions are in steps of data.step cm, three numbers a cluster.
async function unpack(text, ArrayType) {
  const response = await fetch(`data:application/octet-stream;base64,${text}`);
  return new ArrayType(await response.arrayBuffer());
}

const hits = await unpack(data.hits, Int16Array);
const loose = await unpack(data.loose, Int16Array);
const looseArrival = await unpack(data.looseArrival, Float32Array);
const tracks = {};
for (const [name, text] of Object.entries(data.tracks)) tracks[name] = await unpack(text, Float32Array);
const vertices = {};
for (const [name, text] of Object.entries(data.vertices)) vertices[name] = await unpack(text, Float32Array);

const vertexCount = vertices.z.length;
const trackCount = tracks.index.length;
const firstHit = new Uint32Array(trackCount + 1);
for (let track = 0; track < trackCount; track++) firstHit[track + 1] = firstHit[track] + tracks.nHits[track];

const driftTime = (z) => (data.halfLength - Math.abs(z)) / data.driftPerBin;
const distanceAcross = (a, b) => data.step * Math.hypot(hits[3 * a] - hits[3 * b], hits[3 * a + 1] - hits[3 * b + 1]);
const within = (value, [from, to]) => value >= from && value <= to;
