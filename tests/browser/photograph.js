// Opens a page that `gltf-geom view` wrote, and photographs its canvas after each step.
//
//   node photograph.js PAGE.html PREFIX STEP...
//
// A step is `look`, `drag`, `scroll`, `whole` (which takes in the list too), or a selector to
// click. Picture n is PREFIXn.png. The output is JSON: the page's text, and whatever went wrong.
import { pathToFileURL } from "node:url";
import { launch } from "./chromium.js";

const [file, prefix, ...steps] = process.argv.slice(2);
const address = pathToFileURL(file).href;
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1120, height: 560 }, offline: true });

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
};
for (const [n, step] of steps.entries()) {
  await (step in moves ? moves[step]() : page.click(step));
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  await (step === "whole" ? page : page.locator("canvas")).screenshot({ path: `${prefix}${n}.png` });
}

console.log(JSON.stringify({ title: await page.title(), text: await page.innerText("aside"), problems }));
await browser.close();
