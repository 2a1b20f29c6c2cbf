// The form, and its requests. Everything goes through the file routes, as it does from mwe-client.
import { element } from "./dom.js";
import { sentenceWithMwes } from "./mwes.js";
import { graph, sentenceWithTags } from "./polish.js";

const FORMATS = ["conllu", "cupt", "parsemetsv", "dag", "txt"];
const DOWNLOADS = { mwe: ["cupt", "conllu", "parsemetsv", "jsonl"], morphology: ["conllu", "dag", "jsonl"] };
const SHOWN_WORDS = 5000;
const PREVIEW_BYTES = 100_000;

const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((each) => [each.id, each]));
let models = new Map();
// The file whose beginning the text area shows, and the input whose result is shown.
let opened = null;
let tagged = null;
let underWay = new AbortController();

async function request(route, options = {}) {
  const headers = page.token.value ? { Authorization: `Bearer ${page.token.value.trim()}` } : {};
  const reply = await fetch(route, { ...options, headers });
  if (reply.ok) return reply;
  const error = await reply.json().catch(() => ({ message: `the server answered ${reply.status}` }));
  if (reply.status === 401) {
    page["token-field"].hidden = false;
    throw new Error(page.token.value ? "The token is wrong." : "This server needs a token.");
  }
  throw new Error(error.line ? `Line ${error.line}: ${error.message}` : error.message);
}

function send(verb, { body, from, model }, more, signal) {
  const query = new URLSearchParams({ from, ...(model && { model }), ...more });
  return request(`v1/${verb}/file?${query}`, { method: "POST", body, signal });
}

async function listModels() {
  const listed = (await (await request("v1/models")).json()).models;
  models = new Map(listed.map((model) => [model.name, model]));
  page.model.length = 1;
  for (const { name, task, kind } of listed) {
    page.model.add(new Option(`${name}: ${task === "mwe" ? "MWEs" : "segments and tags"} (${kind})`, name));
  }
}

/** Pasted text has no extension, so its first row tells. */
function formatOf(text) {
  const cells = text.match(/^\d\S*\t.*/m)?.[0].split("\t") ?? [];
  if (text.includes("# global.columns")) return "conllu";
  if (cells.length <= 4) return cells.length === 4 ? "parsemetsv" : "txt";
  if (cells.length >= 8 && /^\d+$/.test(cells[1]) && /^-?[\d.]+$/.test(cells[7])) return "dag";
  return cells.length === 11 ? "cupt" : "conllu";
}

async function tag() {
  underWay.abort();
  const { signal } = (underWay = new AbortController());
  page.result.replaceChildren();
  page.saving.hidden = true;
  page.status.textContent = "Tagging…";
  if (!models.size) await listModels();
  const text = page.text.value;
  const input = { ...(opened ?? { body: text, from: formatOf(text), stem: "tagged" }), model: page.model.value };

  const reply = await send("tag", input, { to: "jsonl" }, signal);
  const summary = JSON.parse(reply.headers.get("MWE-Summary"));
  const model = models.get(Object.keys(summary.checksums)[0]);
  const sentences = await firstRecords(reply, "words");
  if (!summary.words) {
    page.status.textContent = "There are no words to tag.";
    return;
  }
  if (!model) {
    page.status.textContent = "There are too few words to choose a model by. Name one.";
    return;
  }
  const shown = [];
  if (model.task === "mwe") {
    shown.push(...sentences.map((sentence) => sentenceWithMwes(sentence, model.labels)));
  } else {
    const graphs = await firstRecords(await send("marginals", input, {}, signal), "edges");
    shown.push(element("h2", "", "Tags"), ...sentences.map(sentenceWithTags));
    shown.push(element("h2", "", "Segmentation graph, with marginals"), ...graphs.map(graph));
  }
  signal.throwIfAborted();
  page.result.replaceChildren(...shown);
  page.status.textContent = describe(summary, model, sentences.length);
  page.format.replaceChildren(...DOWNLOADS[model.task].map((format) => new Option(format)));
  page.saving.hidden = false;
  tagged = input;
}

/** As many of a reply's JSON lines as a page can show. */
async function firstRecords(reply, items) {
  const records = [];
  let room = SHOWN_WORDS;
  for (const line of (await reply.text()).split("\n")) {
    if (!line || room <= 0) break;
    const record = JSON.parse(line);
    records.push(items === "edges" ? { edges: record.edges.slice(0, SHOWN_WORDS) } : record);
    room -= record[items].length;
  }
  return records;
}

function describe({ mwes, sentences, words, unannotated, other_language: other, replaced }, model, shown) {
  const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
  const found = mwes === undefined ? "" : `${count(mwes, "MWE")} in `;
  const cut = shown < sentences ? `. Shown: ${count(shown, "sentence")}; the download has them all` : "";
  const remarks = [
    unannotated && ` In another language, and left unannotated: ${count(unannotated.sentences, "sentence")}.`,
    other && ` In another language than the model's: ${count(other.sentences, "sentence")}.`,
    replaced && ` The input's own annotation was replaced: ${count(replaced, "MWE")}.`,
  ];
  const size = `${count(sentences, "sentence")}, ${count(words, "word")}`;
  return `${found}${size}, with the model ${model.name}${cut}.${remarks.filter(Boolean).join("")}`;
}

function setOpened(input, name = "") {
  opened = input;
  page.text.readOnly = Boolean(input);
  page.close.hidden = !input;
  page.close.textContent = `Close ${name}`;
}

async function open(file) {
  if (/\.xz$/i.test(file.name)) throw new Error("A browser cannot unpack .xz. Unpack it first, or use mwe-client.");
  const [, stem, ending, compressed] = file.name.match(/^(.*?)(?:\.(?!gz$)([^.]*))?(\.gz)?$/is);
  const stream = compressed ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file.stream();
  const body = await new Response(stream).blob();
  page.text.value = await body.slice(0, PREVIEW_BYTES).text();
  const from = FORMATS.find((format) => format === ending?.toLowerCase()) ?? formatOf(page.text.value);
  setOpened({ body, from, stem: `${stem}.tagged` }, file.name);
  await tag();
}

async function download() {
  const to = page.format.value;
  const reply = await send("tag", tagged, { to });
  const link = element("a", "");
  link.download = `${tagged.stem}.${to}`;
  // Typed as text, it would get ".txt" after its name.
  link.href = URL.createObjectURL(new Blob([await reply.blob()], { type: "application/octet-stream" }));
  link.click();
  URL.revokeObjectURL(link.href);
}

/** Runs an action, and shows its failure. */
async function attempt(action) {
  page.error.hidden = true;
  try {
    await action();
  } catch (error) {
    if (error.name === "AbortError") return;
    page.error.textContent = error.message;
    page.error.hidden = false;
    page.status.textContent = "";
  }
}

page.form.onsubmit = (event) => {
  event.preventDefault();
  attempt(tag);
};
page.close.onclick = () => {
  setOpened(null);
  page.text.value = "";
};
page.text.onkeydown = ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) attempt(tag);
};
page.token.onchange = () => attempt(listModels);
page.download.onclick = () => attempt(download);
page.open.onclick = () => page.file.click();
page.file.onchange = () => {
  const [file] = page.file.files;
  page.file.value = "";
  if (file) attempt(() => open(file));
};
document.ondragover = (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
};
document.ondrop = (event) => {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault();
  attempt(() => open(file));
};
for (const example of document.querySelectorAll("[data-text]")) {
  example.onclick = () => {
    setOpened(null);
    page.text.value = example.dataset.text;
    page.model.value = example.dataset.model;
    attempt(tag);
  };
}
attempt(listModels);
