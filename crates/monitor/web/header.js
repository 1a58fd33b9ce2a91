// Says what the page shows, whether it can be believed, and how the run ended.

import { byId, element, reconcile, seconds, setText, typed } from "./dom.js";
import { isInCleanUp } from "./panels.js";
import { KIND } from "./run.js";
import { accountOf, rootCause } from "./why.js";

/**
 * @import { Run } from "./run.js"
 * @typedef {"connected" | "not responding" | "disconnected" | "saved"} Connection
 */

/** @type {Record<number, [words: string, look: string] | undefined>} */
const RESULTS = {
  [KIND.SUCCESS]: ["SUCCESS", "success"],
  [KIND.FAILURE]: ["FAILURE", "failure"],
  [KIND.SKIPPED]: ["SKIPPED", "skipped"],
  [KIND.ERROR]: ["halted by an error", "error"],
  [KIND.HALTED]: ["halted", "halted"],
};

/** @type {Record<string, string | undefined>} */
const DOUBTS = {
  stale: "No statuses arrive from this tree. These are the last that were seen.",
  "not responding": "The process does not answer. These are the last statuses that were seen.",
  disconnected: "The process is gone. These are the last statuses that were seen.",
};

/**
 * One word on how fresh the statuses are.
 * @param {Run} run
 * @param {Connection} connection
 */
export function modeOf({ state, loading }, connection) {
  if (connection === "saved") return connection;
  const isOver = !loading && (state.mode === "ended" || state.mode === "replay");
  if (connection !== "connected" && !isOver) return connection;
  if (loading) return "loading";
  if (state.mode !== "live") return state.mode;
  return (state.control?.held ?? null) !== null ? "paused" : state.stall ? "stalled" : "live";
}

/**
 * How a run ended, in words; null while it goes on.
 * @param {Run} run
 */
function resultOf(run) {
  const { ending, state } = run;
  const [words, look] = RESULTS[run.kinds[ending ?? -1]] ?? [null, "halted"];
  const said = state.verdict ?? words;
  return said === null || run.loading ? null : { words: said, look };
}

/**
 * @param {Run} run
 * @param {Run[]} runs
 * @param {string} mode
 */
export function showHeader(run, runs, mode) {
  const { title, outline, first } = run.opening;
  if (document.title !== `${title} · tickwood`) document.title = `${title} · tickwood`;
  setText("title", title);
  setText("summary", `${outline.nodes.length} nodes`);
  setText("mode", mode);
  byId("mode").className = `pill ${mode.replace(" ", "-")}`;
  byId("diagram").classList.toggle("stale", mode in DOUBTS);

  const [result, { ending }] = [resultOf(run), run];
  const button = typed("result", HTMLButtonElement);
  button.hidden = result === null;
  if (result) {
    const cause = ending === null || result.look === "success" ? null : rootCause(run, ending);
    const when = seconds(ending === null ? run.end : run.times[ending]);
    const why = cause === null ? "" : `: ${run.names[run.nodes[cause]]} ${accountOf(run, cause)}`;
    button.className = result.look;
    button.disabled = cause === null;
    button.title = `${result.words}${why}`;
    reconcile(button, [
      element("strong", "", result.words),
      element("span", "", ` at ${when} s${why}`),
    ]);
  }

  const { stall, warning, control } = run.state;
  const place = typeof stall?.node === "number" ? ` in ${run.names[stall.node]}` : "";
  const statuses = mode === "live" ? run.statusesAt(run.length) : "";
  const cleaning = statuses[0] === "1" ? -1 : statuses.lastIndexOf("1");
  const notices = [
    DOUBTS[mode],
    mode === "stalled" && `The tick has stalled${place} for ${stall?.seconds} s.`,
    mode === "paused" &&
      control?.held !== -1 &&
      "The tree is held, not the robot: goals keep running.",
    mode === "live" &&
      cleaning >= 0 &&
      isInCleanUp(outline, cleaning) &&
      "The tree has stopped, and its clean-up is running.",
    warning,
    first > 0 && `What happened before ${seconds(run.start)} s is no longer remembered.`,
  ].filter(Boolean);
  byId("notice").hidden = notices.length === 0;
  setText("notice", notices.join(" "));

  const choice = typed("runs", HTMLSelectElement);
  choice.hidden = runs.length < 2;
  const options = runs.map((each, at) => {
    const words = resultOf(each)?.words;
    return new Option(
      `${at + 1}. ${each.opening.title}${words ? ` (${words})` : ""}`,
      `${each.id}`,
    );
  });
  reconcile(choice, options);
  choice.value = `${run.id}`;
}
