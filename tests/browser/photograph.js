// Opens a page that `gltf-geom view` wrote, and photographs its canvas after each step.
//
//   node photograph.js PAGE.html PREFIX [--screen=WxH] [--touch] STEP...
//
// A step is one of `moves` below, `press KEY`, `type TEXT` (into the filter), or a selector to
// click. Picture n is PREFIXn.png, and only `whole` takes in the controls. The output is JSON: the
// page's text, the state of its controls after each step, and whatever went wrong.
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { launch } from "./chromium.js";

const options = { screen: { type: "string", default: "1120x560" }, touch: { type: "boolean", default: false } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [file, prefix, ...steps] = positionals;
const [width, height] = values.screen.split("x").map(Number);
const address = pathToFileURL(file).href;
const browser = await launch();
const page = await browser.newPage({ viewport: { width, height }, hasTouch: values.touch, offline: true });

const problems = [];
page.on("pageerror", (error) => problems.push(error.message));
page.on("dialog", (dialog) => problems.push("a dialog opened") && dialog.dismiss());
page.on("request", (request) => request.url() === address || problems.push(`requested ${request.url()}`));
page.on("console", (message) => {
  // Chromium's own notes on speed are not the page's fault.
  if (!message.text().includes("Performance")) problems.push(message.text());
});
await page.goto(address);

const moves = {
  look() {},
  whole() {},
  // A quarter of a turn.
  async drag() {
    await page.mouse.move(100, 280);
    await page.mouse.down();
    await page.mouse.move(380, 280);
    await page.mouse.up();
  },
  // Twice as far away.
  async scroll() {
    await page.mouse.move(100, 280);
    await page.mouse.wheel(0, 500);
  },
  async back() {
    await page.goto("about:blank");
    await page.goBack();
  },
  last: () => page.locator("li").last().scrollIntoViewIfNeeded(),
  press: (key) => page.keyboard.press(key),
  type: (text) => page.fill("#filter", text),
};

// Runs in the page.
function controls() {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const targets = all("button, label, summary, input[type=search]").map(box).filter(({ width }) => width > 0);
  const canvas = box(all("canvas")[0]);
  return {
    ticked: all("li input").map((input) => input.checked),
    inSight: all("[id]").filter((one) => box(one).width > 0 && box(one).top >= 0 && box(one).bottom <= innerHeight).map(({ id }) => id),
    smallestTarget: Math.min(...targets.flatMap(({ width, height }) => [width, height])),
    canvas: [canvas.width, canvas.height],
    overflows: document.documentElement.scrollWidth > innerWidth || document.documentElement.scrollHeight > innerHeight,
    focus: [document.activeElement.localName, getComputedStyle(document.activeElement).outlineStyle],
  };
}

const states = [];
for (const [n, step] of steps.entries()) {
  const [move, argument] = step.split(/ (.*)/);
  await (move in moves ? moves[move](argument) : page.click(step));
  await page.waitForSelector("canvas:not([aria-busy=true])");
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  states.push(await page.evaluate(controls));
  const path = `${prefix}${n}.png`;
  if (step === "whole") await page.screenshot({ path });
  else await page.locator("canvas").screenshot({ path, style: ".overlay { opacity: 0 }" });
}

console.log(JSON.stringify({ title: await page.title(), text: await page.innerText("body"), states, problems }));
await browser.close();
