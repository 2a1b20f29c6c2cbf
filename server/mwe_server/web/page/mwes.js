// A sentence with a line under each MWE: solid under its words, and dotted across its gaps.
import { element, isSpaced, percent, wordTable } from "./dom.js";

const COLOURS = 6;

function colourOf(category, categories) {
  return `colour-${Math.max(categories.indexOf(category), 0) % COLOURS}`;
}

/** What the model's categories and the percentages mean. */
export function legend({ labels, label_meanings: meanings }) {
  const lines = labels.map((label) => element("li", colourOf(label, labels), element("b", "", label), " ", meanings[label] ?? ""));
  const confidence =
    "Each expression has the model's confidence: of those that get 70%, about 70 in 100 are right, in text" +
    " like that which it learnt from. Very unlikely ones are left out.";
  const title = element("summary", "", "What the confidences and categories mean");
  return element("details", "", title, element("p", "note", confidence), element("ul", "legend", lines));
}

export function sentenceWithMwes({ words, mwes, unannotated }, categories) {
  const lanes = inLanes(mwes);
  const colour = (mwe) => colourOf(mwe.category, categories);

  // Each line is the border of a span around the text, so that the sentence is copied as it reads.
  const underlined = (content, place) =>
    lanes.reduce((inner, lane, depth) => {
      const mwe = lane.find(({ word_ids: ids }) => ids[0] <= place && place <= ids.at(-1));
      if (!mwe) return inner;
      const line = element("span", `line ${mwe.word_ids.includes(place) ? "member" : "gap"} ${colour(mwe)}`, inner);
      line.style.setProperty("--depth", depth);
      return line;
    }, content);
  const shown = words.map(({ id, form }) => {
    const own = mwes.find((mwe) => mwe.word_ids.includes(id));
    return element("span", "word", underlined(own ? element("mark", colour(own), form) : form, id));
  });
  const spaced = words.flatMap((word, index) =>
    index + 1 < words.length && isSpaced(word, words[index + 1]) ? [shown[index], underlined(" ", word.id + 0.5)] : [shown[index]],
  );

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

  const text = element("p", "text", spaced);
  text.dir = "auto";
  text.style.setProperty("--lanes", lanes.length);
  const remark = unannotated ? element("p", "note", "In another language, and so not tagged.") : "";
  return element("section", "sentence", text, remark, element("ul", "", labels), wordTable(words));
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
