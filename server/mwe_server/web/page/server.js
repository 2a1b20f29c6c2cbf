// Requests, and their failures in words for someone who has only this page.
const UNREACHABLE = "The server cannot be reached. Check that it is running and that you are connected, and try again.";
const BUSY = "The server is busy or still starting. Try again in a moment.";
const TOO_LARGE = "This is more than the server takes at once. Tag it in smaller parts.";
const BY_CODE = {
  no_model_fits: "None of the models fits the language of this text. Choose one under Model.",
  ambiguous_model: "Several models fit this text equally. Choose one under Model.",
  unknown_model: "The server does not have that model. Choose another under Model.",
  unavailable: "This server cannot run that model. Choose another under Model.",
  request_timeout: "Sending took too long. Try again, or with less text.",
};
const BY_STATUS = { 413: TOO_LARGE, 429: BUSY, 502: UNREACHABLE, 503: BUSY, 504: UNREACHABLE };
// A sentence of advice for the command line.
const FOR_COMMANDS = /\. [A-Z][^.]*(?: --?[a-z]|mwe-client|curl).*$/;

/** Its message is for the user. */
export class Problem extends Error {}
export class TokenProblem extends Problem {}

export async function request(route, token, options = {}) {
  if (/[^ -~]/.test(token)) throw new TokenProblem("The token is wrong.");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  let reply, body;
  try {
    reply = await fetch(route, { ...options, headers });
    body = await reply.blob();
  } catch (error) {
    throw error.name === "AbortError" ? error : new Problem(UNREACHABLE);
  }
  if (reply.ok) return { headers: reply.headers, body };
  if (reply.status === 401) throw new TokenProblem(token ? "The token is wrong." : "This server needs a token.");
  // A proxy's errors are not JSON.
  throw new Problem(explain(reply.status, await new Response(body).json().catch(() => ({}))));
}

function explain(status, { code, message, line }) {
  if (line) return `Line ${line.toLocaleString("en")}: ${inPageTerms(message)}`;
  if (BY_CODE[code] ?? BY_STATUS[status]) return BY_CODE[code] ?? BY_STATUS[status];
  if (!message || status >= 500) return `The server failed (status ${status}). Try again, or tell whoever runs it.`;
  const own = inPageTerms(message);
  return own[0].toUpperCase() + own.slice(1);
}

function inPageTerms(message) {
  return message.replace(/^name the field .*?\)/, "name the field that has the text, under Field to tag").replace(FOR_COMMANDS, "");
}
