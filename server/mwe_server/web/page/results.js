// A reply as the page shows it: its summary, and its sentences some at a time.
import { count, element } from "./dom.js";
import { FORMATS } from "./input.js";

const WORDS_AT_A_TIME = 5000;
const RECORD_CHARACTERS = 20_000;

export function describe({ mwes, sentences, words, unannotated, other_language: other, replaced }, model, from) {
  const found = mwes === undefined ? "" : `${count(mwes, "MWE")} in `;
  const remarks = [
    from !== "txt" && ` Read as ${FORMATS[from]}.`,
    unannotated && ` In another language, and left unannotated: ${count(unannotated.sentences, "sentence")}.`,
    other && ` In another language than the model's: ${count(other.sentences, "sentence")}.`,
    replaced && ` The input's own annotation was replaced: ${count(replaced, "MWE")}.`,
  ];
  const size = `${count(sentences, "sentence")}, ${count(words, "word")}`;
  return `${found}${size}, with the model ${model.name}.${remarks.filter(Boolean).join("")}`;
}

/** `show` makes an element of each JSON line. `noun` names what a line holds. */
export function inPortions(jsonLines, show, noun) {
  const lines = jsonLines.split("\n").filter(Boolean);
  const [list, more] = [element("div", ""), element("button", "")];
  let shown = 0;
  const extend = () => {
    for (let room = WORDS_AT_A_TIME; room > 0 && shown < lines.length; shown += 1) {
      const record = JSON.parse(lines[shown]);
      list.append(show(record));
      room -= (record.words ?? record.edges).length;
    }
    more.textContent = `Show more (${count(lines.length - shown, noun)} left)`;
    more.hidden = shown === lines.length;
  };
  more.onclick = extend;
  extend();
  return element("div", "", list, more);
}

export function records(text) {
  const isCut = text.length > RECORD_CHARACTERS;
  const note = `Each record has a new field, mwes.${isCut ? " These are the first; the download has them all." : ""}`;
  const shown = element("pre", "", text.slice(0, RECORD_CHARACTERS));
  shown.tabIndex = 0;
  return [element("p", "note", note), shown];
}
