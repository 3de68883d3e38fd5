"use strict";
// The link holds the page's whole state, as in report.html#Exp.float.hw?interface=Exp&verdict=FAIL.
const form = document.getElementById("filters");
const all = (query, within = document) => [...within.querySelectorAll(query)];
const choices = all("select", form);
const filters = choices.filter((choice) => choice.name !== "evidence");
const rows = new Map(all("#tables tr[data-claim]").map((row) => [row.dataset.claim, row]));
const placeInLink = () => location.hash.slice(1).split("?")[0];

function linkTo(place) {
  const chosen = choices.filter((choice) => choice.value).map((choice) => [choice.name, choice.value]);
  return `#${place}${chosen.length ? `?${new URLSearchParams(chosen)}` : ""}`;
}

function fits(row) {
  const { interface: name, dtype, verdict } = form.elements, cell = row.closest("table").dataset;
  return (verdict.value === "!PASS" ? row.className !== "PASS" : ["", row.className].includes(verdict.value))
    && ["", cell.interface].includes(name.value)
    && ["", ...cell.dtype.split("-")].includes(dtype.value);
}

function applyFilters() {
  const shown = new Set([...rows.keys()].filter((id) => fits(rows.get(id))));
  const active = filters.filter((filter) => filter.value);
  for (const element of all("[data-claim]")) element.hidden = !shown.has(element.dataset.claim);
  for (const dialog of all("dialog")) dialog.classList.toggle("filtered", !shown.has(dialog.id));
  for (const group of all(".group, #findings :is(ul, li, details)")) {
    group.hidden = !group.querySelector("[data-claim]:not([hidden])");
    if (active.length && group.matches("details")) group.open = true;
  }
  document.body.classList.toggle("filtering", active.length > 0);
  document.body.dataset.evidence = form.elements.evidence.value;
  const output = form.querySelector("output");
  output.value = `${shown.size} of ${rows.size} claims shown`;
  output.dataset.filters = active.map((filter) => `${filter.name} ${filter.selectedOptions[0].text}`).join(", ");
}

function addCopyButtons(within) {
  for (const code of all("code:not(.command > *)", within)) {
    const button = Object.assign(document.createElement("button"), { textContent: "Copy", ariaLive: "polite" });
    const box = Object.assign(document.createElement("div"), { className: "command" });
    code.replaceWith(box);
    box.append(code, button);
    button.addEventListener("click", async () => {
      getSelection().selectAllChildren(code);
      // A page served over plain HTTP has no navigator.clipboard.
      const viaClipboard = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
      button.textContent = viaClipboard || document.execCommand("copy") ? "Copied" : "Selected";
      setTimeout(() => (button.textContent = "Copy"), 1500);
    });
  }
}

function followLink() {
  const chosen = new URLSearchParams(location.hash.split("?")[1]);
  for (const choice of choices) {
    choice.value = chosen.get(choice.name) ?? "";
    if (choice.selectedIndex < 0) choice.value = "";
  }
  applyFilters();
  const target = document.getElementById(placeInLink());
  for (const dialog of all("dialog[open]")) if (dialog !== target) dialog.close();
  if (target?.matches("dialog:not([open])")) {
    // Closing a dialog gives the focus back to its opener, and one that came from a link has none.
    if (document.activeElement === document.body) rows.get(target.id).querySelector("a").focus();
    addCopyButtons(target);
    target.showModal();
  } else if (target && !target.open) {
    target.tabIndex = -1;
    target.focus();
    target.scrollIntoView();
  }
}

function filtersChanged() {
  history.replaceState(null, "", linkTo(""));
  applyFilters();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link && (event.ctrlKey || event.metaKey || event.shiftKey)) return;
  if (link) event.preventDefault();
  if (link?.matches(".close") || event.target.matches("dialog")) {
    event.target.closest("dialog").close();
  } else if (link) {
    link.focus({ preventScroll: true });
    history.pushState(null, "", linkTo(link.hash.slice(1)));
    followLink();
  }
});
document.addEventListener("close", (event) => {
  if (placeInLink() === event.target.id && !event.target.open) history.replaceState(null, "", linkTo(""));
}, true);
form.addEventListener("change", filtersChanged);
form.elements.clear.addEventListener("click", () => {
  for (const filter of filters) filter.value = "";
  filtersChanged();
});
addEventListener("hashchange", followLink);
addEventListener("pageshow", followLink);

document.body.classList.remove("scriptless");
form.hidden = false;
addCopyButtons(document.getElementById("repeat"));
