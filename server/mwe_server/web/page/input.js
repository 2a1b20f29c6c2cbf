// What the user gave: a file's text, and the format that a text looks like.
import { Problem } from "./server.js";

export const FORMATS = {
  txt: "plain text",
  conllu: "CoNLL-U",
  cupt: "cupt",
  parsemetsv: "parsemetsv",
  dag: "a DAG",
  csv: "CSV records",
  tsv: "TSV records",
  jsonl: "JSON lines",
};
export const RECORDS = ["csv", "tsv", "jsonl"];

const LINES_READ = 50;
const WORD_ID = /^\d+([-.]\d+)?$/;
const NOT_TEXT = /^(pdf|docx?|odt|rtf|xlsx?|ods|pptx?|epub|png|jpe?g|zip|xz|bz2|7z|rar|zst|tar)$/;

/** A table's rows are known by their cells, whether tabs or spaces part them. Prose may have either. */
export function formatOf(text) {
  const lines = text.split(/\r?\n|\r/, LINES_READ).map((line) => line.trim()).filter(Boolean);
  if (lines.some((line) => /^#\s*global\.columns\s*=/.test(line))) return "conllu";
  if (lines.length && lines.every((line) => /^\{\s*".*\}$/.test(line))) return "jsonl";
  const formats = lines.filter((line) => !line.startsWith("#")).map(formatOfRow);
  const rows = formats.filter(Boolean);
  return 2 * rows.length > formats.length || (rows.length && /^#\s*(sent_id|text)\s*=/m.test(lines.join("\n"))) ? rows[0] : "txt";
}

function formatOfRow(line) {
  const [tabbed, spaced] = [line.split("\t"), line.split(/\s+/)];
  if (!WORD_ID.test(spaced[0])) return null;
  if (spaced.length >= 5 && /^\d+$/.test(spaced[1]) && spaced.slice(5).some((cell) => /^-?\d+\.\d+$/.test(cell))) return "dag";
  if (tabbed.length >= 8 && /^\d+$/.test(tabbed[1]) && !tabbed[5] && !tabbed[6]) return "dag";
  if (spaced.length === 4 && /^(nsp|_)$/.test(spaced[2])) return "parsemetsv";
  const hasBlanks = spaced.length >= 6 && spaced.filter((cell) => cell === "_").length >= 2;
  const hasHead = spaced.length >= 10 && /^(\d+|_)$/.test(spaced[6]) && /^([A-Z]+|_)$/.test(spaced[3]);
  if (!hasBlanks && !hasHead) return null;
  return (tabbed.length > 1 ? tabbed : spaced).length === 11 ? "cupt" : "conllu";
}

export const firstLine = (text) => text.split(/[\r\n]/, 1)[0];

/** Its text, and the format that its name tells. The name `.txt` tells nothing. */
export async function read(file, encoding) {
  const [, stem, ending = "", compressed] = file.name.match(/^(.*?)(?:\.(?!gz$)([^.]*))?(\.gz)?$/is);
  const named = ending.toLowerCase().replace("ndjson", "jsonl");
  if (NOT_TEXT.test(named)) throw new Problem(`A .${named} file is not plain text. Unpack it, or save it as text, first.`);
  const stream = compressed ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file.stream();
  const bytes = await new Response(stream).arrayBuffer().catch(() => {
    throw new Problem(`${file.name} cannot be read. It may be damaged, or have moved.`);
  });
  let text;
  try {
    text = new TextDecoder(encoding.value, { fatal: true }).decode(bytes);
  } catch {
    // The text stays undefined.
  }
  // UTF-16 passes for most other encodings, with a NUL beside each letter.
  if (text?.includes("\0") ?? true) {
    throw new Problem(`${file.name} is not in ${encoding.text}. Choose its encoding under File encoding.`);
  }
  // Excel needs this mark to read the download as UTF-8.
  const isMarked = /^[ct]sv$/.test(named) && (encoding.value !== "utf-8" || new Uint8Array(bytes)[0] === 0xef);
  return { text, mark: isMarked ? "\ufeff" : "", header: firstLine(text), stem: `${stem}.tagged`, from: named !== "txt" && Object.hasOwn(FORMATS, named) ? named : null };
}
