// The server's replies, and how to ask for them. Times are in microseconds.

/**
 * @typedef {object} TreeNode
 * @property {number} uid
 * @property {string} id
 * @property {string} name
 * @property {string} path
 * @property {"Action" | "Condition" | "Control" | "Decorator" | "SubTree"} kind
 * @property {[key: string, value: string][]} attributes
 * @property {number | null} parent An index into the nodes, which are in preorder.
 * @property {number} scope
 *
 * @typedef {object} Port
 * @property {string} name
 * @property {"input_port" | "output_port" | "inout_port"} direction
 * @property {string | null} type_name
 * @property {string | null} default
 * @property {string} description
 *
 * @typedef {object} Outline
 * @property {TreeNode[]} nodes
 * @property {{id: string, path: string}[]} scopes
 * @property {{id: string, ports: Port[]}[]} models
 *
 * @typedef {object} Source
 * @property {string} place
 * @property {{name: string, entry: number, guard: string | null}[]} reads
 *
 * @typedef {object} Opening
 * @property {string} title
 * @property {Outline} outline
 * @property {Source[]} sources Empty unless the tree ran in the server's process.
 * @property {boolean} has_entries
 * @property {Point[][]} paths
 * @property {number} first The server's position of the first event after the prologue.
 * @property {number} prologue How many events only stand for forgotten ones.
 *
 * @typedef {object} State
 * @property {"live" | "stale" | "ended" | "replay"} mode
 * @property {number} end
 * @property {number | null} ending The server's position of the event that ended the run.
 * @property {string | null} verdict
 * @property {string | null} warning
 * @property {{seconds: number, node: number | null} | null} stall
 * @property {{breakpoints: number[], held: number | null} | null} control Held at -1 before the run.
 *
 * @typedef {object} News
 * @property {string} cursor
 * @property {number} run
 * @property {Opening | null} opening
 * @property {Value[]} events Five items each: time since the one before, node, kind, number, value.
 * @property {{entry: number, scope: number, key: string}[]} entries
 * @property {[time: number, pose: Pose][]} poses
 * @property {State} state
 * @property {boolean} more
 * @property {boolean} latest
 *
 * @typedef {number | string | false | null} Value A number, JSON, not remembered, or unset.
 * @typedef {[x: number, y: number]} Point
 * @typedef {[x: number, y: number, heading: number]} Pose
 * @typedef {"idle" | "running" | "success" | "failure" | "skipped" | "error"} Status
 */

/** @type {Status[]} */
const STATUSES = ["idle", "running", "success", "failure", "skipped", "error"];
/** Lets a closing server wait until each of its pages has the whole run. */
const PAGE_ID = crypto.getRandomValues(new Uint32Array(1))[0];
/** A request is given up after this long without a byte. */
const PATIENCE_MS = 30_000;

/**
 * Codes from 10 mean idle, and tell the status before.
 * @param {number} code
 * @returns {{now: Status, before: Status}}
 */
export function decodeStatus(code) {
  return { now: STATUSES[code] ?? "idle", before: STATUSES[code - 10] ?? "idle" };
}

/** The key stays in this tab: it is in no address that is shared, and in no saved file. */
export function controlKey() {
  return location.protocol === "file:" ? null : sessionStorage.getItem("key");
}

/** @returns {Record<string, string>} */
function credentials() {
  const key = controlKey();
  return key ? { authorization: `Bearer ${key}` } : {};
}

/**
 * Waits up to half a second for what follows `cursor`.
 * @param {string} cursor
 * @param {() => void} onBytes Called with every sign of life, since a reply may be long.
 * @returns {Promise<News | null>}
 */
export async function fetchNews(cursor, onBytes) {
  const abort = new AbortController();
  const arm = () => setTimeout(() => abort.abort(), PATIENCE_MS);
  let timer = arm();
  try {
    const response = await fetch(`api/news?page=${PAGE_ID}&cursor=${cursor}`, {
      headers: credentials(),
      signal: abort.signal,
    });
    if (!response.ok || !response.body) throw new Error(await response.text());
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let text = "";
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      text += part.value;
      clearTimeout(timer);
      timer = arm();
      onBytes();
    }
    return JSON.parse(text);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @param {{run: number, command: string} & Record<string, unknown>} order
 * @returns {Promise<string>} Why it was refused; empty if it was not.
 */
export async function sendOrder(order) {
  try {
    const request = { method: "POST", headers: credentials(), body: JSON.stringify(order) };
    return await (await fetch("api/control", request)).text();
  } catch {
    return "The process cannot be reached.";
  }
}
