// Polish words with their tags, and the graph that they were chosen from.
import { element, percent } from "./dom.js";

const READINGS_SHOWN = 3;
const LEAST_SHOWN = 0.01;

export function sentenceWithTags({ words }) {
  const shown = words.map(({ form, lemma, upos, xpos, feats, guessed }) => {
    const word = element("span", "tagged", element("b", "", form), element("i", "", lemma));
    word.append(element("small", "", guessed ? `${upos} (guessed)` : upos), element("code", "", xpos));
    word.title = feats;
    return word;
  });
  return element("section", "sentence", element("div", "words", shown));
}

export function graph({ edges }) {
  const placed = edges.map((edge, index) => ({
    ...edge,
    from: edge.start ?? edge.from_node ?? index,
    to: edge.end ?? edge.to_node ?? index + 1,
    chosen: edge.readings.some((reading) => reading.chosen),
  }));
  return element("section", "sentence", element("div", "words", forks(placed).map(fork)));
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
  const box = element("div", chosen ? "edge chosen" : "edge", heading, rows);
  box.title = readings.map((each) => `${percent(each.probability)}  ${each.lemma}  ${each.xpos}`).join("\n");
  return box;
}
