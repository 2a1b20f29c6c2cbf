// Sorting and filtering. It moves and hides what the page has, and writes only numbers.
const [filter, category, order, shown] = ["filter", "category", "order", "shown"].map((id) => document.getElementById(id));
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const collator = new Intl.Collator(undefined, { numeric: true });
const fits = (item) => !category.value || item.dataset.category === category.value;

/** An expression is sought by its headword and variants, and an occurrence by its text. Neither is by its place. */
function textOf(item) {
  const parts = item.matches("section") ? all("h3 bdi, li bdi", item) : all("td:nth-child(n + 4)", item);
  return parts.map((part) => part.textContent).join(" ").toLowerCase();
}

function narrow() {
  const wanted = filter.value.trim().toLowerCase();
  const listed = all("section, body > .sheet tbody tr");
  for (const item of listed) item.hidden = !(fits(item) && textOf(item).includes(wanted));
  const count = listed.filter((item) => !item.hidden).length;
  shown.textContent = count < listed.length ? `${count} of ${listed.length} shown` : "";

  for (const row of all("details tbody tr")) row.hidden = !fits(row);
  for (const bar of all(".file")) {
    let total = 0;
    for (const part of all(".bar span", bar)) {
      part.hidden = !fits(part);
      if (!part.hidden) total += Number(part.dataset.value);
    }
    bar.lastElementChild.textContent = Math.round(total).toLocaleString("en");
  }
}

function sortChildren(parent, keyOf, direction) {
  const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));
  const keyed = [...parent.children].map((child) => [keyOf(child), child]);
  parent.replaceChildren();
  for (const [, child] of keyed.sort(([a], [b]) => direction * compare(a, b))) parent.append(child);
}

filter.oninput = category.onchange = narrow;
order?.addEventListener("change", () => {
  const keyOf = ({ dataset }) => (order.value === "count" ? -dataset.count : dataset[order.value]);
  sortChildren(document.getElementById("expressions"), keyOf, 1);
});
for (const heading of all(".sheet th")) {
  heading.onclick = () => {
    const table = heading.closest("table");
    const direction = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of all("th", table)) other.ariaSort = null;
    heading.ariaSort = direction > 0 ? "ascending" : "descending";
    const keyOf = ({ cells: { [heading.cellIndex]: cell } }) => ("value" in cell.dataset ? Number(cell.dataset.value) : cell.textContent);
    sortChildren(table.tBodies[0], keyOf, direction);
  };
}
