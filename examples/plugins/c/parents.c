/* A control and a decorator in C. */
#include <stdlib.h>

#include "tickwood_plugin.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Ticks every child, and ends as the first one to finish does. */
static uint32_t race(void *state, const tickwood_context *cx, bool starting) {
  (void)state, (void)starting;
  uint32_t result = TICKWOOD_SKIPPED;
  cx->mark_running(cx);
  for (size_t child = 0; child < cx->child_count; child++) {
    uint32_t status = cx->tick_child(cx, child);
    if (status == TICKWOOD_ERROR) return status;
    if (status != TICKWOOD_SKIPPED) result = status;
    if (status == TICKWOOD_SUCCESS || status == TICKWOOD_FAILURE) break;
  }
  if (result != TICKWOOD_RUNNING) {
    for (size_t child = 0; child < cx->child_count; child++) cx->halt_child(cx, child);
  }
  return result;
}

enum { TICKS };
static const tickwood_port stable_ports[] = {
    [TICKS] = {"ticks", TICKWOOD_INPUT, TICKWOOD_INT, "3", "How many successes in a row it takes"},
};

static void *stable_create(const tickwood_node *node, const char *name, const bool *given) {
  (void)node, (void)name, (void)given;
  return calloc(1, sizeof(int64_t));
}

/* Runs until its child has succeeded on several ticks in a row. */
static uint32_t stable(void *state, const tickwood_context *cx, bool starting) {
  int64_t *successes = state;
  tickwood_value ticks;
  if (!successes || !cx->get(cx, TICKS, &ticks)) return TICKWOOD_ERROR;
  if (starting) *successes = 0;
  cx->mark_running(cx);
  uint32_t status = cx->tick_child(cx, 0);
  if (status == TICKWOOD_ERROR) return status;
  *successes = status == TICKWOOD_SUCCESS ? *successes + 1 : 0;
  return *successes >= ticks.integer ? TICKWOOD_SUCCESS : TICKWOOD_RUNNING;
}

static const tickwood_node nodes[] = {
    {.id = "Race",
     .description = "Ends as the first child to finish does",
     .kind = TICKWOOD_CONTROL,
     .tick = race},
    {.id = "Stable",
     .description = "Waits until its child succeeds on several ticks in a row",
     .kind = TICKWOOD_DECORATOR,
     .ports = stable_ports,
     .port_count = COUNT(stable_ports),
     .create = stable_create,
     .tick = stable,
     .destroy = free},
};

const tickwood_plugin *tickwood_plugin_entry(void) {
  static const tickwood_plugin plugin = {TICKWOOD_ABI_VERSION, nodes, COUNT(nodes), NULL};
  return &plugin;
}
