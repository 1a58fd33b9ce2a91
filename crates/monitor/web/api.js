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
 * @typedef {object} Frame
 * @property {number} start
 * @property {number} end
 * @property {number} time
 * @property {number} position How many transitions have happened by then.
 * @property {number} changes How many there are in all.
 * @property {string} statuses One hexadecimal status code per node.
 * @property {[position: number, {time: number, node: number, code: number}][]} recent
 * @property {number[]} activity
 * @property {Record<number, [key: string, json: string, since: number][] | undefined>} blackboards
 * @property {[x: number, y: number, heading: number][]} trail
 *
 * @typedef {[x: number, y: number]} Point
 * @typedef {"waiting" | "live" | "ended" | "replay"} Mode
 * @typedef {{time?: number, position?: number, step?: "back" | "forward"}} Moment
 * @typedef {"idle" | "running" | "success" | "failure"} Status
 */

/** @type {Status[]} */
const STATUSES = ["idle", "running", "success", "failure"];

/**
 * Codes from 10 mean idle, and tell the status before.
 * @param {number} code
 * @returns {{now: Status, before: Status}}
 */
export function decodeStatus(code) {
  return { now: STATUSES[code] ?? "idle", before: STATUSES[code - 10] ?? "idle" };
}

/**
 * @param {string} url
 * @param {RequestInit} [options]
 */
async function request(url, options) {
  const response = await fetch(url, { ...options, signal: AbortSignal.timeout(15000) });
  if (!response.ok) throw new Error(`${url}: ${await response.text()}`);
  return response.json();
}

/** @returns {Promise<{generation: number, title: string, outline: Outline | null, paths: Point[][]}>} */
export function fetchTree() {
  return request("api/tree");
}

/**
 * @param {Moment & {node?: number, scopes: string}} query
 * @returns {Promise<{generation: number, mode: Mode, frame: Frame | null}>}
 */
export function fetchFrame(query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return request(
    `api/frame?${new URLSearchParams(given.map(([key, value]) => [key, `${value}`]))}`,
  );
}

/**
 * @param {[width: number, height: number, parent: number | null][]} boxes
 * @param {boolean} sideways
 * @returns {Promise<Point[]>} The centre of each box.
 */
export function fetchLayout(boxes, sideways) {
  const headers = { "content-type": "application/json" };
  return request("api/layout", {
    method: "POST",
    headers,
    body: JSON.stringify({ boxes, sideways }),
  });
}
