// A sentence with a line under each MWE: solid under its words, and dotted across its gaps.
import { element, percent } from "./dom.js";

const COLOURS = 6;

export function sentenceWithMwes({ words, mwes }, categories) {
  const lanes = inLanes(mwes);
  const colour = (mwe) => `colour-${Math.max(categories.indexOf(mwe.category), 0) % COLOURS}`;

  const shown = words.map((word, index) => {
    const own = mwes.find((mwe) => mwe.word_ids.includes(word.id));
    const form = own ? element("mark", colour(own), word.form) : element("span", "", word.form);
    const lines = lanes.map((lane) => {
      const mwe = lane.find(({ word_ids: ids }) => ids[0] <= word.id && word.id <= ids.at(-1));
      if (!mwe) return element("span", "line");
      const kind = mwe.word_ids.includes(word.id) ? "member" : "gap";
      return element("span", `line ${kind} ${colour(mwe)} ${word.id < mwe.word_ids.at(-1) ? "goes-on" : ""}`);
    });
    return element("span", isSpaced(word, words[index + 1]) ? "word spaced" : "word", form, lines);
  });

  const labels = mwes.map((mwe) => {
    const forms = mwe.word_ids.map((id, place) => {
      const afterGap = place > 0 && id > mwe.word_ids[place - 1] + 1;
      return (afterGap ? "… " : "") + words[id - 1].form;
    });
    const label = element("li", `mwe ${colour(mwe)}`, element("b", "", mwe.category), " ");
    label.append(element("bdi", "", forms.join(" ")), " ", element("small", "", percent(mwe.confidence)));
    // Of MWEs that share a word, this shows which has which.
    const highlight = (on) => mwe.word_ids.forEach((id) => shown[id - 1].classList.toggle("pointed", on));
    label.onmouseenter = () => highlight(true);
    label.onmouseleave = () => highlight(false);
    return label;
  });

  const text = element("div", "words", shown);
  text.dir = "auto";
  return element("section", "sentence", text, element("ul", "", labels));
}

/** MWEs whose stretches overlap go in different lanes. They come in order of their first word. */
function inLanes(mwes) {
  const lanes = [];
  for (const mwe of mwes) {
    const free = lanes.find((lane) => lane.at(-1).word_ids.at(-1) < mwe.word_ids[0]);
    if (free) free.push(mwe);
    else lanes.push([mwe]);
  }
  return lanes;
}

function isSpaced(word, next) {
  return word.end === undefined ? !word.misc?.includes("SpaceAfter=No") : word.end !== next?.start;
}
