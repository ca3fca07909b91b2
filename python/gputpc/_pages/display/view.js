// One of the three pictures, drawn by deck.gl.
const CLICK_REACH = 8; // pixels
const FLUID_FRAME = 25; // ms; what a picture may take while it moves
const SLOW_FRAME = 300; // ms; a picture at rest that took longer gains no more detail unasked
const REST = 200; // ms without a change
const LEAST_VERTICES = 1e4;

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
        gl_Position = project_common_position_to_clipspace(vec4(position - project.coordinateOrigin, 1.0));
        gl_PointSize = ${(shape.pointSize * devicePixelRatio).toFixed(1)};
        vColour = vec4(colour.rgb, min(colour.a * layer.opacity, 1.0));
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
    this.state.model.setVertexCount(Math.min(shape.count, 2 * Math.ceil((share() * shape.count) / 2)));
    this.state.model.shaderInputs.setProps({ layer: { opacity: share() ** -0.5 } }); // a sample is drawn brighter
    this.state.model.draw(this.context.renderPass);
  }
}

const inSpace = ({ positions, count }) => positions.subarray(0, 3 * count);
const layerIds = new WeakMap();
let layersMade = 0;

// After a change it draws as much as this machine does fluidly. At rest it adds the rest in a few steps.
class View {
  vertices = 0; // that can be thinned out
  fluid = 1e5; // vertices that fit into FLUID_FRAME
  allowed = this.fluid; // in the next frame

  // `extent` is the width and height in cm that must fit around `centre`; `place` gives a shape's positions in this view.
  // `lines` gives the tracks that can be clicked.
  constructor({ id, camera, angles = {}, centre, extent, outline, place = inSpace, lines, onPick }) {
    Object.assign(this, { element: document.getElementById(id), angles, centre, extent, outline, place, lines });
    this.drawn = new Promise((resolve, reject) => {
      this.deck = new deck.Deck({
        parent: this.element.querySelector(".canvas"),
        views: camera,
        controller: { doubleClickZoom: false },
        viewState: this.home(),
        parameters: { depthCompare: "always", depthWriteEnabled: false },
        onViewStateChange: ({ viewState }) => this.look(viewState),
        onClick: ({ x, y }) => onPick(this.trackAt(x, y)),
        onBeforeRender: () => (this.frameStart = performance.now()),
        onAfterRender: ({ gl }) => resolve(this.planNextFrame(gl)),
        onError: reject,
      });
    });
    this.element.querySelector("button").addEventListener("click", () => this.redraw(Infinity));
    this.showRuler(this.home().zoom);
  }

  home() {
    const { clientWidth, clientHeight } = this.element;
    const zoom = Math.log2(Math.min(clientWidth / this.extent[0], clientHeight / this.extent[1]));
    return { target: this.centre, zoom, minZoom: zoom - 2, maxZoom: zoom + 7, ...this.angles };
  }

  look(viewState) {
    this.deck.setProps({ viewState });
    this.showRuler(viewState.zoom);
    this.allowed = this.fluid;
  }

  showRuler(zoom) {
    const cm = [200, 100, 50, 20, 10, 5, 2, 1, 0.5, 0.2].find((length) => length * 2 ** zoom < 90) ?? 0.1;
    Object.assign(this.element.querySelector(".ruler"), { textContent: `${cm} cm`, style: `width: ${cm * 2 ** zoom}px` });
  }

  // Only `bulk` is ever thinned out.
  show(bulk, details) {
    const layer = (shape, share) => {
      if (!layerIds.has(shape)) layerIds.set(shape, `shape${layersMade++}`);
      return new ShapeLayer({ id: layerIds.get(shape), shape, place: this.place, share });
    };
    this.vertices = bulk.reduce((total, shape) => total + shape.count, 0);
    this.allowed = this.fluid;
    this.deck.setProps({ layers: [...bulk.map((shape) => layer(shape, () => this.share())), ...details.map((shape) => layer(shape, () => 1))] });
  }

  share() {
    return Math.min(this.allowed / this.vertices, 1);
  }

  redraw(allowed) {
    this.allowed = allowed;
    this.deck.redraw("more detail");
  }

  planNextFrame(gl) {
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4)); // waits for the GPU
    const time = performance.now() - this.frameStart;
    const [share, changed] = [this.share(), this.allowed === this.fluid];
    const fitting = share * this.vertices * clamp(FLUID_FRAME / time, 0.5, 2);
    if (time < FLUID_FRAME) this.fluid = Math.max(this.fluid, fitting);
    else if (changed) this.fluid = Math.max(LEAST_VERTICES, fitting);
    if (changed) this.allowed = this.fluid;

    clearTimeout(this.refinement);
    const refines = share < 1 && (changed || time < SLOW_FRAME);
    if (refines) this.refinement = setTimeout(() => this.redraw(3 * this.allowed), changed ? REST : 0);
    Object.assign(this.element.querySelector("button"), { hidden: share === 1 || refines, textContent: `${Math.ceil(100 * share)}% drawn: draw all` });
    this.element.ariaBusy = refines;
  }

  // The track whose line passes nearest to a pixel, if one is in reach.
  trackAt(x, y) {
    const lines = this.lines();
    const positions = this.place(lines);
    const m = this.deck.getViewports()[0].pixelProjectionMatrix;
    const fromClick = (at) => {
      const row = (r) => m[r] * positions[at] + m[r + 4] * positions[at + 1] + m[r + 8] * positions[at + 2] + m[r + 12];
      return row(3) > 0 ? [row(0) / row(3) - x, row(1) / row(3) - y] : [NaN, NaN];
    };
    let [nearest, least] = [undefined, CLICK_REACH];
    lines.trackOfLine.forEach((track, line) => {
      const [ax, ay] = fromClick(6 * line);
      const [bx, by] = fromClick(6 * line + 3);
      const along = clamp((ax * (ax - bx) + ay * (ay - by)) / ((bx - ax) ** 2 + (by - ay) ** 2) || 0, 0, 1);
      const distance = Math.hypot(ax + along * (bx - ax), ay + along * (by - ay));
      if (distance < least) [nearest, least] = [track, distance];
    });
    return nearest;
  }
}
