// The list of primitives. Whatever came from the file goes in as text, never as markup.

const ENTRIES_AT_A_TIME = 200;

// Strings among the children become text nodes.
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function listItem(entry, redraw) {
  const isShown = Object.assign(element("input"), { type: "checkbox", checked: true });
  isShown.onchange = () => {
    entry.isHidden = !isShown.checked;
    redraw();
  };
  const rows = entry.rows.map((cells) => element("tr", ...cells.map((cell) => element("td", cell))));
  return element("li", element("label", isShown, " ", entry.title), element("p", entry.summary), element("table", ...rows));
}

function listPrimitives(entries, redraw) {
  const [list, more] = [document.querySelector("ul"), document.querySelector("#more")];
  more.onclick = () => {
    const next = entries.slice(list.children.length, list.children.length + ENTRIES_AT_A_TIME);
    list.append(...next.map((entry) => listItem(entry, redraw)));
    more.hidden = list.children.length === entries.length;
    more.textContent = `List more (${entries.length - list.children.length} left)`;
  };
  more.onclick();
}
