// Puts the page together.

function report(problem) {
  Object.assign(find("#problem"), { textContent: problem, hidden: false });
}

function describe({ title, facts, pose, warnings }) {
  document.title = find("h1").textContent = find("h1").title = title;
  find("#facts").textContent = facts;
  Object.assign(find("#pose"), { textContent: pose, title: pose, hidden: !pose });
  warnings.forEach(warn);
}

function warn(warning) {
  const list = find("#warnings");
  list.append(element("p", warning));
  list.hidden = false;
  find("summary", list).textContent = counted(list.children.length - 1, "warning");
}

function start() {
  const model = JSON.parse(embedded("model")[0]);
  const [canvas, camera] = [find("canvas"), new Camera()];
  describe(model);

  let scene, frame;
  let showsNormals = false;
  const draw = () => scene?.draw(camera, showsNormals);
  const redraw = () => {
    frame ??= requestAnimationFrame(() => {
      frame = undefined;
      draw();
    });
  };
  const refit = () => scene && camera.fit(scene.sphere());
  new PartList(model, redraw, refit);
  if (model.emptiness) return report(model.emptiness);

  const gl = canvas.getContext("webgl2");
  if (!gl) return report("This browser has no WebGL 2, so the model cannot be drawn.");
  canvas.addEventListener("webglcontextlost", () => report("The graphics driver stopped. Reload the page."));
  scene = new Scene(gl, model);
  if (gl.getError()) report("The graphics driver did not take all of this model.");
  refit();
  canvas.ariaBusy = true;
  scene.textures.load(model.images, redraw, warn).then(() => (canvas.ariaBusy = false));

  const shade = (byNormal) => {
    showsNormals = byNormal;
    find("#light").ariaPressed = !byNormal;
    find("#normals").ariaPressed = byNormal;
  };
  const lookFrom = (side) => () => {
    camera.lookFrom(side);
    refit();
  };
  for (const side of Object.keys(DIRECTIONS)) find(`#${side}`).onclick = lookFrom(side);
  find("#light").onclick = () => shade(false);
  find("#normals").onclick = () => shade(true);
  find(".toolbar").onclick = redraw;

  followPointer(camera, canvas, redraw);
  followKeys(camera, redraw, {
    n: () => shade(!showsNormals),
    f: lookFrom("front"),
    s: lookFrom("side"),
    t: lookFrom("top"),
    r: lookFrom("reset"),
  });

  // Resizing clears the canvas, so it is drawn at once; a frame later it would flicker.
  new ResizeObserver(() => {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    draw();
  }).observe(canvas);
}

try {
  start();
} catch (error) {
  report(`The model cannot be drawn: ${error.message}`);
}
