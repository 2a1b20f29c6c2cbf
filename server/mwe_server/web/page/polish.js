// Polish words with their tags, and the graph that they were chosen from.
import { count, element, foldedTable, isSpaced, percent, wordTable } from "./dom.js";

const READINGS_SHOWN = 3;
const LEAST_SHOWN = 0.01;
const MOST_EDGES = 5000;

export const PROBABILITIES =
  "Each percentage is the probability of that segment, or of that reading of it. The first row is the chosen path.";

export function sentenceWithTags({ words }) {
  const shown = words.map(({ form, lemma, upos, xpos, guessed }) => {
    const tags = [element("small", "", guessed ? `${upos} (guessed)` : upos), element("code", "", xpos)];
    return element("span", "tagged", element("b", "", form), element("i", "", lemma), tags);
  });
  const text = words.map((word, index) => word.form + (isSpaced(word, words[index + 1]) ? " " : "")).join("");
  return element("section", "sentence", element("p", "text", text), element("div", "words", shown), wordTable(words));
}

export function graph({ edges: every }) {
  const edges = every.slice(0, MOST_EDGES);
  const placed = edges.map((edge, index) => ({
    ...edge,
    from: edge.start ?? edge.from_node ?? index,
    to: edge.end ?? edge.to_node ?? index + 1,
    chosen: edge.readings.some((reading) => reading.chosen),
  }));
  const cut = `This graph is cut: it shows the first ${count(edges.length, "edge")} of ${every.length.toLocaleString("en")}.`;
  const rows = () =>
    edges.flatMap(({ form, readings }) => readings.map(({ lemma, xpos, probability }) => [form, lemma, xpos, percent(probability)]));
  return element(
    "section",
    "sentence",
    edges.length < every.length ? element("p", "note", cut) : "",
    element("div", "words", forks(placed).map(fork)),
    foldedTable("All readings", ["Segment", "Lemma", "Tag", "Probability"], rows),
  );
}

/** The stretches between the nodes that every path visits, where a line may break. */
function forks(edges) {
  const found = [];
  let reach = -Infinity;
  for (const edge of edges) {
    if (edge.from >= reach) found.push([]);
    found.at(-1).push(edge);
    reach = Math.max(reach, edge.to);
  }
  return found;
}

/** A grid with a line for each node. The chosen path is the first row, and the other edges lie under it. */
function fork(edges) {
  const nodes = [...new Set(edges.flatMap(({ from, to }) => [from, to]))].sort((a, b) => a - b);
  const rowEnds = [];
  const boxes = edges.map((edge) => {
    const box = edgeBox(edge);
    box.style.gridColumn = `${nodes.indexOf(edge.from) + 1} / ${nodes.indexOf(edge.to) + 1}`;
    let row = edge.chosen ? 1 : 2;
    while (rowEnds[row] > edge.from) row += 1;
    rowEnds[row] = edge.to;
    box.style.gridRow = row;
    return box;
  });
  return element("div", "fork", boxes);
}

function edgeBox({ form, probability, readings, chosen }) {
  const likely = readings.filter(
    (reading, rank) => !rank || reading.chosen || (rank < READINGS_SHOWN && reading.probability >= LEAST_SHOWN),
  );
  const rows = likely.map((reading) => {
    const row = element("div", reading.chosen ? "reading chosen" : "reading", element("code", "", reading.xpos));
    row.append(element("small", "", percent(reading.probability)));
    row.style.setProperty("--share", `${100 * reading.probability}%`);
    return row;
  });
  const heading = element("div", "reading", element("b", "", form), element("small", "", percent(probability)));
  return element("div", chosen ? "edge chosen" : "edge", heading, rows);
}
