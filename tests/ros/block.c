/* A faulty leaf: `Block` holds up the tick for `msec`, whatever signals come. */
#include <stdio.h>
#include <time.h>

#include "tickwood_plugin.h"

static const tickwood_port ports[] = {{"msec", TICKWOOD_INPUT, TICKWOOD_INT, NULL, "How long"}};

static uint32_t block(void *state, const tickwood_context *cx, bool starting) {
  (void)state, (void)starting;
  tickwood_value msec;
  if (!cx->get(cx, 0, &msec)) return TICKWOOD_ERROR;
  fputs("blocking\n", stderr);
  struct timespec rest = {msec.integer / 1000, msec.integer % 1000 * 1000000};
  while (nanosleep(&rest, &rest) != 0) {
  }
  return TICKWOOD_SUCCESS;
}

static const tickwood_node nodes[] = {
    {.id = "Block", .kind = TICKWOOD_ACTION, .ports = ports, .port_count = 1, .tick = block},
};

const tickwood_plugin *tickwood_plugin_entry(void) {
  static const tickwood_plugin plugin = {TICKWOOD_ABI_VERSION, nodes, 1, NULL};
  return &plugin;
}
