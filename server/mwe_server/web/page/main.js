// The form. Everything goes through the file routes, as it does from the command line.
import { element } from "./dom.js";
import { FORMATS, RECORDS, firstLine, formatOf, read } from "./input.js";
import { legend, sentenceWithMwes } from "./mwes.js";
import { PROBABILITIES, graph, sentenceWithTags } from "./polish.js";
import { describe, inPortions, records } from "./results.js";
import { Problem, TokenProblem, request } from "./server.js";

const DOWNLOADS = {
  mwe: ["cupt", "conllu", "parsemetsv", "jsonl", "vertical"],
  morphology: ["conllu", "dag", "jsonl", "vertical"],
};
// A text area with more is slow to type in.
const MOST_CHARACTERS_SHOWN = 300_000;

const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((each) => [each.id, each]));
let models = new Map();
// The file that is the input until the text is edited; and the format and name that outlast an edit.
let file = null;
let origin = {};
// An encoding is chosen for one file. It would garble the next in silence.
let isEncodingSpent = false;
// The input whose result is shown.
let tagged = null;
let underWay = new AbortController();

function ask(route, options) {
  return request(route, page.token.value.trim(), options);
}

function send(verb, { body, from, model, field }, more, signal) {
  const query = new URLSearchParams({ from, ...(model && { model }), ...(field && { text_field: field }), ...more });
  return ask(`v1/${verb}/file?${query}`, { method: "POST", body, signal });
}

async function listModels() {
  const listed = JSON.parse(await (await ask("v1/models")).body.text()).models;
  const chosen = page.model.value;
  models = new Map(listed.map((model) => [model.name, model]));
  page.model.length = 1;
  for (const { name, task } of listed) {
    page.model.add(new Option(`${name}: ${task === "mwe" ? "MWEs" : "segments and tags"}`, name));
  }
  page.model.value = models.has(chosen) ? chosen : "";
}

async function inputOfForm(signal) {
  let body = page.text.value;
  if (file) {
    ({ text: body, ...origin } = await read(file, page.encoding.selectedOptions[0]));
    signal.throwIfAborted();
    const isCut = body.length > MOST_CHARACTERS_SHOWN;
    page.text.value = isCut ? body.slice(0, body.lastIndexOf("\n", MOST_CHARACTERS_SHOWN) + 1 || MOST_CHARACTERS_SHOWN) : body;
    if (isCut) page["opened-note"].textContent = `The box shows only the start of ${file.name}. All of it is tagged, unless you edit the box.`;
  }
  const from = page.from.value || origin.from || formatOf(body);
  page["field-label"].hidden = !RECORDS.includes(from);
  const field = RECORDS.includes(from) ? page.field.value : "";
  return { body: (origin.mark ?? "") + body, from, field, model: page.model.value, stem: origin.stem ?? "tagged" };
}

/** An example has its own model and format, which leave the user's choices as they are. */
async function tag(example = {}) {
  underWay.abort();
  const { signal } = (underWay = new AbortController());
  clearResult("Tagging…");
  const input = { ...(await inputOfForm(signal)), ...example };
  if (!models.size) await listModels();
  const areRecords = RECORDS.includes(input.from);
  const reply = await send("tag", input, areRecords ? {} : { to: "jsonl" }, signal).catch((error) => {
    if (error.message.startsWith("Line ")) {
      error.message = `${error.message.replace(/[^.?]$/, "$&.")} This was read as ${FORMATS[input.from]}; if it is not, choose the Input format.`;
    }
    throw error;
  });
  const summary = JSON.parse(reply.headers.get("MWE-Summary"));
  const name = Object.keys(summary.checksums)[0];
  if (name && !models.has(name)) await listModels();
  if (!summary.words) throw new Problem("There are no words to tag.");
  if (!name) throw new Problem("There are too few words to tell the language. Choose a model under Model.");

  const [model, text] = [models.get(name), await reply.body.text()];
  let shown;
  if (areRecords) {
    shown = [legend(model), ...records(text)];
  } else if (model.task === "mwe") {
    shown = [legend(model), inPortions(text, (sentence) => sentenceWithMwes(sentence, model.labels), "sentence")];
  } else {
    const graphs = await (await send("marginals", input, {}, signal)).body.text();
    shown = [element("h2", "", "Tags"), inPortions(text, sentenceWithTags, "sentence")];
    shown.push(element("h2", "", "Segmentation graph"), element("p", "note", PROBABILITIES), inPortions(graphs, graph, "graph"));
  }
  signal.throwIfAborted();
  page.result.replaceChildren(...shown);
  page.status.textContent = describe(summary, model, input.from);
  const formats = areRecords ? [input.from, "cupt", "conllu", "vertical"] : DOWNLOADS[model.task];
  page.format.replaceChildren(...formats.map((format) => new Option(format)));
  page.saving.hidden = false;
  tagged = input;
}

function clearResult(status = "") {
  page.result.replaceChildren();
  page.saving.hidden = true;
  page.status.textContent = status;
}

function setFile(opened) {
  file = opened;
  page.opened.hidden = !opened;
  page["opened-note"].textContent = opened ? `From ${opened.name}.` : "";
}

function startAfresh(opened, text = "") {
  setFile(opened);
  origin = {};
  page.text.value = text;
}

function open(opened) {
  if (isEncodingSpent) page.encoding.selectedIndex = 0;
  isEncodingSpent = true;
  startAfresh(opened);
  attempt(tag);
}

async function download() {
  const to = page.format.value;
  const { body } = await send("tag", tagged, { to });
  const link = element("a", "");
  link.download = `${tagged.stem}.${to}`;
  // Typed as text, it would get ".txt" after its name.
  link.href = URL.createObjectURL(new Blob([body], { type: "application/octet-stream" }));
  link.click();
  URL.revokeObjectURL(link.href);
}

/** Runs an action, and shows its failure in place of any result. */
async function attempt(action) {
  page.error.hidden = true;
  try {
    await action();
  } catch (error) {
    if (error.name === "AbortError") return;
    underWay.abort();
    clearResult();
    page["token-field"].hidden &&= !(error instanceof TokenProblem);
    page.error.textContent = error instanceof Problem ? error.message : "Something went wrong in this page. Reload it, and try again.";
    page.error.hidden = false;
    if (!(error instanceof Problem)) throw error;
  }
}

for (const [format, name] of Object.entries(FORMATS)) page.from.add(new Option(name.replace(/^a /, ""), format));
page.form.onsubmit = (event) => {
  event.preventDefault();
  attempt(tag);
};
page.close.onclick = () => {
  underWay.abort();
  startAfresh(null);
  attempt(clearResult);
};
page.text.oninput = () => {
  setFile(null);
  // Only records cannot be told by their look, and they stay records while they keep their header.
  if (!RECORDS.includes(origin.from) || firstLine(page.text.value) !== origin.header) origin = {};
};
page.text.onkeydown = ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) attempt(tag);
};
page.encoding.onchange = () => {
  isEncodingSpent = Boolean(file);
  if (file) attempt(tag);
};
page.from.onchange = () => {
  page["field-label"].hidden = !RECORDS.includes(page.from.value);
  if (file) attempt(tag);
};
page.token.onchange = () => attempt(listModels);
page.download.onclick = () => attempt(download);
page.open.onclick = () => page.file.click();
page.file.onchange = () => {
  const [chosen] = page.file.files;
  page.file.value = "";
  if (chosen) open(chosen);
};
document.ondragover = (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
};
document.ondrop = (event) => {
  const [dropped] = event.dataTransfer.files;
  if (!dropped) return;
  event.preventDefault();
  open(dropped);
};
for (const example of document.querySelectorAll("[data-text]")) {
  example.onclick = () => {
    startAfresh(null, example.dataset.text);
    attempt(() => tag({ model: example.dataset.model, from: "txt", field: "" }));
  };
}
attempt(listModels);
