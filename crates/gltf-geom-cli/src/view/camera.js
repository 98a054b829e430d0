// A camera that orbits a point, and the pointer and keys that move it.

const FOCAL_LENGTH = 3;

// Yaw and pitch, by the button that chooses them.
const DIRECTIONS = { reset: [0.6, 0.55], front: [0, 0], side: [Math.PI / 2, 0], top: [0, Math.PI / 2] };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 1.25, "=": 1.25, "-": 0.8, _: 0.8 };

// The scene is scaled to a radius of about 1.
const [NEAREST, FARTHEST] = [1e-5, 100];

class Camera {
  constructor() {
    this.lookFrom("reset");
  }

  lookFrom(side) {
    [this.yaw, this.pitch] = DIRECTIONS[side];
  }

  // Moves so that this sphere just fits.
  fit({ centre, radius }) {
    this.target = centre;
    this.distance = Math.max(1.04 * radius * Math.hypot(1, FOCAL_LENGTH), NEAREST);
  }

  // Right, up and backwards.
  axes() {
    const [sinYaw, cosYaw] = [Math.sin(this.yaw), Math.cos(this.yaw)];
    const [sinPitch, cosPitch] = [Math.sin(this.pitch), Math.cos(this.pitch)];
    return [
      [cosYaw, 0, -sinYaw],
      [-sinYaw * sinPitch, cosPitch, -cosYaw * sinPitch],
      [sinYaw * cosPitch, sinPitch, cosYaw * cosPitch],
    ];
  }

  eye() {
    return this.axes()[2].map((backwards, n) => this.target[n] + this.distance * backwards);
  }

  focal(width, height) {
    return [width, height].map((side) => (FOCAL_LENGTH * Math.min(width, height)) / side);
  }

  // Movements are in lengths of the canvas's shorter side, to the right and down.
  orbit(x, y) {
    this.yaw -= Math.PI * x;
    this.pitch = clamp(this.pitch + Math.PI * y, -Math.PI / 2, Math.PI / 2);
  }

  pan(x, y) {
    const [right, up] = this.axes();
    const side = (2 * this.distance) / FOCAL_LENGTH;
    this.target = this.target.map((value, n) => value + side * (y * up[n] - x * right[n]));
  }

  zoom(factor) {
    this.distance = clamp(this.distance / factor, NEAREST, FARTHEST);
  }
}

function clamp(value, lowest, highest) {
  return Math.min(Math.max(value, lowest), highest);
}

function followPointer(camera, canvas, redraw) {
  const pointers = new Map();
  const gap = (a, b) => Math.hypot(a.x - b.x, a.y - b.y) || 1;
  canvas.oncontextmenu = () => false;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointermove = (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const side = Math.min(canvas.clientWidth, canvas.clientHeight) * pointers.size;
    const movement = [(event.x - last.x) / side, (event.y - last.y) / side];
    const other = [...pointers.values()].find((pointer) => pointer !== last);
    if (other) camera.zoom(gap(event, other) / gap(last, other));
    if (other || event.shiftKey || event.buttons > 1) camera.pan(...movement);
    else camera.orbit(...movement);
    pointers.set(event.pointerId, event);
    redraw();
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    camera.zoom(2 ** (-pixels / 500));
    redraw();
  };
}

// Keys work wherever the focus is, except in the filter. The browser keeps its own shortcuts.
function followKeys(camera, redraw, actions) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.type === "search") return;
    const [arrow, zoom, action] = [ARROWS[event.key], ZOOMS[event.key], actions[event.key.toLowerCase()]];
    if (arrow) camera[event.shiftKey ? "pan" : "orbit"](...arrow.map((steps) => steps / 24));
    else if (zoom) camera.zoom(zoom);
    else if (action) action();
    else return;
    event.preventDefault();
    redraw();
  });
}
