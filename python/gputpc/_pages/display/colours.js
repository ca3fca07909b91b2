// Colours are packed as RGBA bytes in one number.
const PALETTE = [[96, 76, 255], [40, 150, 255], [30, 220, 210], [150, 240, 90], [255, 215, 60], [255, 120, 50], [255, 60, 90]];

const rgba = ([red, green, blue], opacity) => (red | (green << 8) | (blue << 16) | (Math.round(255 * opacity) << 24)) >>> 0;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function paletteColour(share) {
  const place = clamp(share || 0, 0, 1) * (PALETTE.length - 1);
  const below = Math.min(Math.floor(place), PALETTE.length - 2);
  return PALETTE[below].map((low, channel) => low + (PALETTE[below + 1][channel] - low) * (place - below));
}

// Maps a range to 0 .. 1 and back.
function scaleOf(least, most, log = false) {
  const [forth, back] = log ? [Math.log, Math.exp] : [Number, Number];
  const span = forth(most) - forth(least);
  return { least, most, share: (value) => (forth(value) - forth(least)) / span, value: (share) => back(forth(least) + share * span) };
}

const losses = tracks.dEdx.filter((loss) => loss > 0).sort();
const typicalLoss = losses[losses.length >> 1];
const colourings = [
  data.hasMomentum && { name: "pT", values: tracks.pt, scale: scaleOf(0.05, 3, true) },
  { name: "η", values: tracks.eta, scale: scaleOf(-1.5, 1.5) },
  data.hasMomentum && { name: "charge", values: tracks.qpt.map(Math.sign), scale: scaleOf(-1, 1) },
  typicalLoss && { name: "dE/dx", values: tracks.dEdx, scale: scaleOf(typicalLoss / 2, typicalLoss * 5, true) },
  data.continuous && { name: "time", values: tracks.time0, scale: scaleOf(...data.window) },
].filter(Boolean);
