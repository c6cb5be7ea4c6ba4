const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const on = (selector, event, act) => all(selector).forEach(e => e.addEventListener(event, x => act(e, x)));
const panels = all("section[data-name]");

// The address holds the data set and its table, so that a link or a reload opens the same one.
function show(name, view = 0) {
  const panel = panels.find(each => each.dataset.name === name) ?? panels[0];
  const views = all(".view", panel), chosen = views[view] ? Number(view) : 0;
  panels.forEach(each => { each.hidden = each !== panel; });
  views.forEach((each, number) => { each.hidden = number !== chosen; });
  all("select", panel).forEach(select => { select.value = chosen; });
  all("nav button").forEach(tab => tab.setAttribute("aria-current", tab.dataset.show === panel.dataset.name));
}
function go(name, view = 0) {
  show(name, view);
  // Inside the app the page has no address of its own.
  if (window === top) location.hash = name && encodeURIComponent(name) + (view > 0 ? `/${view}` : "");
}
function showAddressed() {
  const [name, view] = location.hash.slice(1).split("/");
  show(panels.map(panel => panel.dataset.name).find(known => encodeURIComponent(known) === name), view);
}
addEventListener("hashchange", showAddressed);
showAddressed();
on("[data-show]", "click", button => go(button.dataset.show));
on("section select", "change", select => go(select.closest("section").dataset.name, select.value));

on(".choices input", "change", box => {
  const table = box.closest(".view").querySelector("table");
  all("tr:not(.details)", table).forEach(row => { row.cells[box.value].hidden = !box.checked; });
});

on("tr.opens", "click", (row, event) => {
  if (event.target.closest("[data-meaning]")) return;
  const details = row.nextElementSibling;
  details.hidden = !details.hidden;
  row.querySelector(".open").setAttribute("aria-expanded", !details.hidden);
});

on(".command button", "click", async button => {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
  setTimeout(() => { button.textContent = "Copy"; }, 1500);
});

const meaning = document.getElementById("meaning");
on("[data-meaning]", "click", button => {
  meaning.textContent = button.title;
  meaning.showPopover();
  const place = button.getBoundingClientRect(), own = meaning.getBoundingClientRect();
  const fitsBelow = place.bottom + own.height + 12 < innerHeight;
  meaning.style.left = `${Math.max(8, Math.min(place.left, innerWidth - own.width - 8))}px`;
  meaning.style.top = `${fitsBelow ? place.bottom + 6 : Math.max(8, place.top - own.height - 6)}px`;
});

on(".legend li", "pointerenter", item => {
  const number = [...item.parentElement.children].indexOf(item);
  all(".series", item.closest("figure")).forEach((line, n) => line.classList.toggle("chosen", n === number));
});

on("#theme", "click", () => {
  const root = document.documentElement, prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : prefersDark;
  root.dataset.theme = isDark ? "light" : "dark";
});
