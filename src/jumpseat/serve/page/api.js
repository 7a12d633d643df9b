// Calls to the same API that any client uses, each with a timeout and a plain message.

import { words } from "./words.js";

const TIMEOUT = 30_000; // milliseconds without a byte from the server

// An error whose message is meant for the visitor. `status` is HTTP's, if the server replied.
export class Problem extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

export const credentials = { key: "" };

// Resolves to the response, and `watch`, which turns a stall or a break in its body into a `Problem`.
async function send(path, body, signal) {
  const headers = credentials.key ? { Authorization: `Bearer ${credentials.key}` } : {};
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const request = new AbortController();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", () => request.abort());
  const watch = async (promise) => {
    const timer = setTimeout(() => request.abort(), TIMEOUT);
    try {
      return await promise;
    } catch {
      throw new Problem(request.signal.aborted ? words.timeout : words.unreachable);
    } finally {
      clearTimeout(timer);
    }
  };
  const options = { method: body ? "POST" : "GET", headers, body, signal: request.signal };
  const response = await watch(fetch(`v1/${path}`, options));
  if (response.ok) return { response, watch };
  const { status } = response;
  if (status === 401) throw new Problem(credentials.key ? words.wrongKey : words.needsKey, status);
  if (status === 429) throw new Problem(words.busy, status);
  if (status >= 500) throw new Problem(status === 500 ? words.failed : words.unreachable, status);
  const refusal = await watch(response.json()).catch(() => null); // a proxy may send a page
  throw new Problem(refusal?.error?.message ?? words.failed, status);
}

export async function fetchJson(path, body, signal) {
  const { response, watch } = await send(path, body, signal);
  return watch(response.json());
}

export async function* fetchParts(path, body, signal) {
  const { response, watch } = await send(path, body, signal);
  const reader = response.body.getReader();
  for (let part; !(part = await watch(reader.read())).done; ) yield part.value;
}

const pictures = new Map();

// An <img> cannot send the API key, so a picture is fetched, and shown from memory.
export async function fetchPictureUrl(path) {
  if (!pictures.has(path)) {
    const { response, watch } = await send(`pictures/${encodeURIComponent(path)}`);
    pictures.set(path, URL.createObjectURL(await watch(response.blob())));
  }
  return pictures.get(path);
}
