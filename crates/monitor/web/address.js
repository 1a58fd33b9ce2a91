// The part of the address after `#`, which keeps the moment, the selection and the plots.

/**
 * @import { Run } from "./run.js"
 * @import { Timeline } from "./timeline.js"
 */

/** Browsers refuse a page that changes its address too often. */
const ADDRESS_PERIOD_MS = 300;

let nextAddress = "";
/** @type {number | undefined} */
let addressTimer;

/** Reads the address, and moves a key out of it. */
export function readAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const key = address.get("key");
  if (key !== null) {
    if (/^\w+$/.test(key)) sessionStorage.setItem("key", key);
    address.delete("key");
    history.replaceState(null, "", `#${address}`);
  }
  clearTimeout(addressTimer);
  addressTimer = undefined;
  return address;
}

/**
 * A position counts only if it fits the time: the address may be from another process.
 * @param {URLSearchParams} address
 * @param {Run} run
 * @returns {Timeline["chosen"]}
 */
export function momentIn(address, run) {
  const time = Math.round(parseFloat(address.get("t") ?? "") * 1e6);
  if (!Number.isFinite(time)) return null;
  const position = parseInt(address.get("at") ?? "") - run.offset;
  const fits = position === 0 || run.times[position - 1] <= time;
  return fits && !(run.times[position] < time) ? { time, position } : { time };
}

/**
 * @param {Run} run
 * @param {{isLatest: boolean, moment: Timeline["chosen"], node: number | undefined, plots: string[]}} view
 */
export function writeAddress(run, { isLatest, moment, node, plots }) {
  const address = new URLSearchParams();
  if (!isLatest) address.set("run", `${run.id}`);
  if (moment) address.set("t", `${moment.time / 1e6}`);
  if (moment?.position !== undefined) address.set("at", `${moment.position + run.offset}`);
  if (node !== undefined) address.set("node", `${run.outline.nodes[node].uid}`);
  for (const plot of plots) address.append("plot", plot);
  nextAddress = `${address}`;
  if (addressTimer !== undefined || nextAddress === location.hash.slice(1)) return;
  addressTimer = setTimeout(() => {
    addressTimer = undefined;
    history.replaceState(null, "", `#${nextAddress}`);
  }, ADDRESS_PERIOD_MS);
}
