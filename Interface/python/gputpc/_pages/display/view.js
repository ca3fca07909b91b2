// One of the three pictures, drawn by deck.gl.
const CLICK_REACH = 8; // pixels
const SLOW_FRAME = 40; // ms
const QUICK_FRAME = 22;
const REST = 250; // ms without a move, after which all is drawn again

// deck.gl's own layers make a small mesh of every point and line. Plain GL points and lines carry millions.
class ShapeLayer extends deck.Layer {
  static layerName = "ShapeLayer";

  initializeState() {
    const { device } = this.context;
    const { shape, place } = this.props;
    const length = Math.max(shape.count, 1);
    const buffers = {
      position: device.createBuffer({ data: shape.count ? place(shape) : new Float32Array(3) }),
      colour: device.createBuffer({ data: shape.count ? shape.colours.subarray(0, length) : new Uint32Array(1) }),
    };
    const vs = `#version 300 es
      in vec3 position;
      in vec4 colour;
      out vec4 vColour;
      void main() {
        gl_Position = project_position_to_clipspace(position, vec3(0.0), vec3(0.0));
        gl_PointSize = ${(shape.pointSize * devicePixelRatio).toFixed(1)};
        vColour = colour;
      }`;
    const fs = `#version 300 es
      precision highp float;
      in vec4 vColour;
      out vec4 fragColour;
      void main() { fragColour = vColour; }`;
    const bufferLayout = [{ name: "position", format: "float32x3" }, { name: "colour", format: "unorm8x4" }];
    const shaders = this.getShaders({ vs, fs, modules: [deck.project32] });
    this.setState({ buffers, model: new luma.Model(device, { ...shaders, topology: shape.topology, bufferLayout, attributes: buffers }) });
  }

  finalizeState(context) {
    super.finalizeState(context);
    for (const buffer of Object.values(this.state.buffers)) buffer.destroy();
  }

  draw() {
    const { shape, share } = this.props;
    this.state.model.setVertexCount(Math.min(shape.count, 2 * Math.ceil((share * shape.count) / 2)));
    this.state.model.draw(this.context.renderPass);
  }
}

const inSpace = ({ positions, count }) => positions.subarray(0, 3 * count);
const layerIds = new WeakMap();
let layersMade = 0;

class View {
  shapes = [];
  budget = 2e5; // of vertices in a frame, while the picture moves; it follows the speed of the machine
  lastMove = -Infinity;
  moving = false;

  // `extent` is the width and height in cm that must fit; `place` gives a shape's positions in this view.
  constructor({ id, camera, angles = {}, extent, outline, place = inSpace, onPick }) {
    Object.assign(this, { element: document.getElementById(id), angles, extent, outline, place });
    this.drawn = new Promise((onAfterRender, onError) => {
      this.deck = new deck.Deck({
        parent: this.element.querySelector(".canvas"),
        views: camera,
        controller: { doubleClickZoom: false },
        viewState: this.home(),
        parameters: { depthCompare: "always", depthWriteEnabled: false },
        onViewStateChange: ({ viewState }) => this.look(viewState),
        onClick: ({ x, y }) => onPick(this.trackAt(x, y)),
        onAfterRender,
        onError,
      });
    });
    this.showRuler(this.home().zoom);
  }

  home() {
    const { clientWidth, clientHeight } = this.element;
    const zoom = Math.log2(Math.min(clientWidth / this.extent[0], clientHeight / this.extent[1]));
    return { target: [0, 0, 0], zoom, minZoom: zoom - 2, maxZoom: zoom + 7, ...this.angles };
  }

  look(viewState) {
    this.deck.setProps({ viewState });
    this.showRuler(viewState.zoom);
    this.move();
  }

  showRuler(zoom) {
    const cm = [200, 100, 50, 20, 10, 5, 2, 1, 0.5, 0.2].find((length) => length * 2 ** zoom < 90) ?? 0.1;
    Object.assign(this.element.querySelector(".ruler"), { textContent: `${cm} cm`, style: `width: ${cm * 2 ** zoom}px` });
  }

  // Only `bulk` is thinned out during a move.
  show(bulk, details) {
    Object.assign(this, { shapes: bulk, details });
    this.render();
  }

  render() {
    const vertices = this.shapes.reduce((total, shape) => total + shape.count, 0);
    const share = this.moving ? Math.min(this.budget / vertices, 1) : 1;
    const layer = (shape, part) => {
      if (!layerIds.has(shape)) layerIds.set(shape, `shape${layersMade++}`);
      return new ShapeLayer({ id: layerIds.get(shape), shape, place: this.place, share: part });
    };
    this.deck.setProps({ layers: [...this.shapes.map((shape) => layer(shape, share)), ...this.details.map((shape) => layer(shape, 1))] });
    this.element.dataset.share = share;
  }

  async move() {
    this.lastMove = performance.now();
    if (this.moving) return;
    this.moving = true;
    for (let before = performance.now(); before - this.lastMove < REST; ) {
      this.render();
      await new Promise(requestAnimationFrame);
      const frame = performance.now() - before;
      before += frame;
      this.budget = clamp(this.budget * (frame > SLOW_FRAME ? 0.7 : frame < QUICK_FRAME ? 1.1 : 1), 5e3, 1e7);
    }
    this.moving = false;
    this.render();
  }

  // The track whose line passes nearest to a pixel, if one is in reach.
  trackAt(x, y) {
    const positions = this.place(this.lines);
    const m = this.deck.getViewports()[0].pixelProjectionMatrix;
    const fromClick = (at) => {
      const row = (r) => m[r] * positions[at] + m[r + 4] * positions[at + 1] + m[r + 8] * positions[at + 2] + m[r + 12];
      return row(3) > 0 ? [row(0) / row(3) - x, row(1) / row(3) - y] : [NaN, NaN];
    };
    let [nearest, least] = [undefined, CLICK_REACH];
    this.lines.trackOfLine.forEach((track, line) => {
      const [ax, ay] = fromClick(6 * line);
      const [bx, by] = fromClick(6 * line + 3);
      const along = clamp((ax * (ax - bx) + ay * (ay - by)) / ((bx - ax) ** 2 + (by - ay) ** 2) || 0, 0, 1);
      const distance = Math.hypot(ax + along * (bx - ax), ay + along * (by - ay));
      if (distance < least) [nearest, least] = [track, distance];
    });
    return nearest;
  }
}
