"use strict";
const filters = document.getElementById("filters");
const claimRows = document.querySelectorAll("#tables tbody tr");

function applyFilters() {
  const { interface: name, dtype, verdict, everything } = filters.elements;
  let shown = 0;
  for (const row of claimRows) {
    const cell = row.closest("table").dataset;
    const verdictFits = verdict.value === "!PASS"
      ? row.className !== "PASS"
      : !verdict.value || row.className === verdict.value;
    row.hidden = !(verdictFits
      && (!name.value || cell.interface === name.value)
      && (!dtype.value || cell.dtype.split("-").includes(dtype.value)));
    const evidence = document.getElementById(row.querySelector("a").getAttribute("href").slice(1));
    evidence.classList.toggle("filtered", row.hidden);
    shown += !row.hidden;
  }
  for (const group of document.querySelectorAll("#tables :is(table, .row, .block)")) {
    group.hidden = !group.querySelector("tbody tr:not([hidden])");
  }
  document.body.classList.toggle("everything", everything.checked);
  filters.querySelector("output").value = `${shown} of ${claimRows.length} claims shown`;
}

filters.hidden = false;
filters.addEventListener("change", applyFilters);
addEventListener("pageshow", applyFilters);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && document.querySelector("article:target")) location.hash = "-";
});
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
});
