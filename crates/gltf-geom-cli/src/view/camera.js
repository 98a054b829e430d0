// A camera that orbits a point, and the pointer and keys that move it.

const FOCAL_LENGTH = 3;

class Camera {
  constructor(radius) {
    this.radius = radius;
    this.reset();
  }

  // Shows the whole scene, from this direction.
  reset(yaw = 0.6, pitch = 0.55) {
    Object.assign(this, { yaw, pitch, target: [0, 0, 0], distance: 1.04 * this.radius * Math.hypot(1, FOCAL_LENGTH) });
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
    this.distance = clamp(this.distance / factor, this.radius / 1e4, this.radius * 100);
  }
}

function clamp(value, lowest, highest) {
  return Math.min(Math.max(value, lowest), highest);
}

function steer(camera, canvas, redraw) {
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
  canvas.onkeydown = (event) => {
    const turn = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (turn) camera.orbit(...turn.map((steps) => steps / 24));
    camera.zoom({ "+": 1.25, "=": 1.25, "-": 0.8 }[event.key] ?? 1);
    redraw();
  };
}
