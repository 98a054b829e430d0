// The list of parts, each a primitive. Whatever came from the file goes in as text, never as markup.

const PARTS_AT_A_TIME = 200;
const MOST_WITH_OPEN_TABLES = 6;

const find = (selector, root = document) => root.querySelector(selector);

// Strings among the children become text nodes.
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function counted(number, one, many = `${one}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

class PartList {
  // `redraw` is called when parts are shown or hidden, and `refit` when the camera should follow.
  constructor({ parts, meshNames }, redraw, refit) {
    Object.assign(this, { parts, meshNames, redraw, refit });
    find("#choose").hidden = parts.length < 2;
    find("#filter").oninput = () => this.filter();
    find("#more").onclick = () => this.listMore();
    find("#all").onclick = () => this.showOnly(this.matches);
    find("#none").onclick = () => this.hide(this.matches);
    // On Back, a browser may put the boxes as they were, and tell nobody.
    addEventListener("pageshow", () => setTimeout(() => this.update()));
    this.filter();
  }

  // The name of a part's mesh if it has one, and then its numbers.
  lines({ mesh, primitive }) {
    const place = `mesh ${mesh}, primitive ${primitive}`;
    return this.meshNames[mesh] ? [this.meshNames[mesh], place] : [place, ""];
  }

  title(part) {
    return this.lines(part).join(" ").trim();
  }

  filter() {
    const text = find("#filter").value.trim().toLowerCase();
    this.matches = text ? this.parts.filter((part) => this.title(part).toLowerCase().includes(text)) : this.parts;
    find("#all").textContent = text ? "Only these" : "Show all";
    find("#none").textContent = text ? "Hide these" : "Hide all";
    find("ul").replaceChildren();
    this.boxes = new Map();
    this.listMore();
  }

  listMore() {
    const next = this.matches.slice(this.boxes.size, this.boxes.size + PARTS_AT_A_TIME);
    find("ul").append(...next.map((part) => this.item(part)));
    const left = this.matches.length - this.boxes.size;
    Object.assign(find("#more"), { hidden: left === 0, textContent: `List more (${left.toLocaleString("en")} left)` });
    this.update();
  }

  item(part) {
    const item = find("#part").content.firstElementChild.cloneNode(true);
    const box = find("input", item);
    this.boxes.set(part, box);
    box.onchange = () => {
      part.isHidden = !box.checked;
      this.update();
    };
    [find("b", item).textContent, find("small", item).textContent] = this.lines(part);
    find("label", item).title = this.title(part);
    find("i", item).style.background = `color(srgb-linear ${part.color.slice(0, 3).join(" ")})`;

    const only = find(".only", item);
    only.hidden = this.parts.length < 2;
    only.ariaLabel = `Only ${this.title(part)}`;
    only.onclick = () => this.showOnly(this.alone === part ? this.parts : [part]);

    find("details", item).open = this.parts.length <= MOST_WITH_OPEN_TABLES;
    find("summary", item).textContent = part.summary;
    for (const cells of part.rows) find("tbody", item).append(element("tr", ...cells.map((cell) => element("td", cell))));
    return item;
  }

  showOnly(parts) {
    for (const part of this.parts) part.isHidden = true;
    for (const part of parts) part.isHidden = false;
    this.update();
    this.refit();
  }

  hide(parts) {
    for (const part of parts) part.isHidden = true;
    this.update();
  }

  // Makes the controls and the picture agree with the parts.
  update() {
    const shown = this.parts.filter((part) => !part.isHidden);
    this.alone = shown.length === 1 ? shown[0] : undefined;
    for (const [part, box] of this.boxes) {
      box.checked = !part.isHidden;
      find(".only", box.closest("li")).ariaPressed = part === this.alone;
    }
    const matching = this.matches === this.parts ? "" : `, ${counted(this.matches.length, "match", "matches")}`;
    find("#count").textContent = `${shown.length.toLocaleString("en")} of ${counted(this.parts.length, "part")} shown${matching}`;
    this.redraw();
  }
}
