// Puts the page together.

function report(problem) {
  Object.assign(document.querySelector("#problem"), { textContent: problem, hidden: false });
}

function start() {
  const model = JSON.parse(embedded("model")[0]);
  const canvas = document.querySelector("canvas");
  document.title = document.querySelector("h1").textContent = model.title;

  let scene, camera, frame;
  const redraw = () => {
    frame ??= requestAnimationFrame(() => {
      frame = undefined;
      scene?.draw(camera, document.querySelector("#normals").checked);
    });
  };
  listPrimitives(model.entries, redraw);

  const gl = canvas.getContext("webgl2");
  if (!gl) return report("This browser has no WebGL 2, so the model cannot be drawn.");
  canvas.addEventListener("webglcontextlost", () => report("The graphics driver stopped. Reload the page."));
  scene = new Scene(gl, model);
  camera = new Camera(scene.radius);
  if (gl.getError()) report("The graphics driver did not take all of this model.");
  if (scene.draws.length === 0) report("The scene draws nothing.");

  steer(camera, canvas, redraw);
  document.querySelector("#front").onclick = () => camera.reset(0, 0);
  document.querySelector("#reset").onclick = () => camera.reset();
  document.querySelector(".controls").onclick = redraw;
  new ResizeObserver(() => {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    redraw();
  }).observe(canvas);
}

try {
  start();
} catch (error) {
  report(`The model cannot be drawn: ${error.message}`);
}
