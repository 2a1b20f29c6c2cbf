/** An element. Strings among the children become text, never markup. */
export function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  made.className = classes;
  for (const child of children.flat()) made.append(child);
  return made;
}

/** Only what is certain shows as 100% or 0%. */
export function percent(probability) {
  if (probability > 0 && probability < 0.005) return "<1%";
  return probability < 1 && probability >= 0.995 ? ">99%" : `${Math.round(100 * probability)}%`;
}

export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** A table behind a summary, which touch and the keyboard both open. It is made only then. */
export function foldedTable(summary, headings, rowsOf) {
  const details = element("details", "", element("summary", "", summary));
  const fill = () => {
    const rows = rowsOf();
    const filled = [...headings.keys()].filter((column) => rows.some((row) => row[column]));
    const line = (cell, row) => element("tr", "", filled.map((column) => element(cell, "", row[column] ?? "")));
    const box = element("div", "table", element("table", "", line("th", headings), rows.map((row) => line("td", row))));
    box.tabIndex = 0;
    details.append(box);
  };
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

export function wordTable(words) {
  const row = ({ form, lemma, upos, xpos, feats, confidence }) => [form, lemma, upos, xpos, feats, confidence && percent(confidence)];
  const hasTags = words.some(({ lemma, upos, xpos }) => lemma ?? upos ?? xpos);
  const headings = ["Word", "Lemma", "Part of speech", "Tag", "Features", "Confidence"];
  return hasTags ? foldedTable("Lemmas and tags", headings, () => words.map(row)) : "";
}

/** Whether a space follows the word. Words that share a span, as Spanish `del` has, are shown apart. */
export function isSpaced(word, next) {
  return word.end === undefined ? !word.misc?.includes("SpaceAfter=No") : word.end !== next?.start;
}
