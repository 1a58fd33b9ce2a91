/* Two leaves in C: a condition, and an action that takes time and can be halted. */
#include <stdio.h>
#include <stdlib.h>

#include "tickwood_plugin.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { LEVEL, AT_LEAST };
static const tickwood_port battery_ok_ports[] = {
    [LEVEL] = {"level", TICKWOOD_INPUT, TICKWOOD_REAL, NULL, "The charge, from 0 to 1"},
    [AT_LEAST] = {"at_least", TICKWOOD_INPUT, TICKWOOD_REAL, "0.2", "The lowest charge that will do"},
};

static uint32_t battery_ok(void *state, const tickwood_context *cx, bool starting) {
  (void)state, (void)starting;
  tickwood_value level, at_least;
  if (!cx->get(cx, LEVEL, &level) || !cx->get(cx, AT_LEAST, &at_least)) return TICKWOOD_ERROR;
  return level.real >= at_least.real ? TICKWOOD_SUCCESS : TICKWOOD_FAILURE;
}

enum { MSEC, CHARGED };
static const tickwood_port recharge_ports[] = {
    [MSEC] = {"msec", TICKWOOD_INPUT, TICKWOOD_INT, "500", "How long charging takes"},
    [CHARGED] = {"level", TICKWOOD_OUTPUT, TICKWOOD_REAL, NULL, "The charge afterwards"},
};

typedef struct {
  uint64_t full_at_ns;
} recharge_state;

static void *recharge_create(const tickwood_node *node, const char *name, const bool *given) {
  (void)node, (void)name, (void)given;
  return calloc(1, sizeof(recharge_state));
}

static uint32_t fail(const tickwood_context *cx, const char *message) {
  cx->fail(cx, message);
  return TICKWOOD_ERROR;
}

static uint32_t recharge(void *state, const tickwood_context *cx, bool starting) {
  recharge_state *self = state;
  if (!self) return fail(cx, "out of memory");
  if (starting) {
    tickwood_value msec;
    if (!cx->get(cx, MSEC, &msec)) return TICKWOOD_ERROR;
    if (msec.integer < 0 || msec.integer > 86400000) return fail(cx, "`msec` must be between 0 and a day");
    self->full_at_ns = cx->now_ns + (uint64_t)msec.integer * 1000000;
  }
  if (cx->now_ns < self->full_at_ns) {
    cx->wake_at(cx, self->full_at_ns);
    return TICKWOOD_RUNNING;
  }
  tickwood_value full = {.type = TICKWOOD_REAL, .real = 1.0};
  return cx->set(cx, CHARGED, &full) ? TICKWOOD_SUCCESS : TICKWOOD_ERROR;
}

static void recharge_halt(void *state, const tickwood_context *cx) {
  (void)state, (void)cx;
  fputs("Recharge: unplugged early\n", stderr);
}

static const tickwood_node nodes[] = {
    {.id = "BatteryOk",
     .description = "Whether the battery has enough charge",
     .kind = TICKWOOD_CONDITION,
     .ports = battery_ok_ports,
     .port_count = COUNT(battery_ok_ports),
     .tick = battery_ok},
    {.id = "Recharge",
     .description = "Charges the battery",
     .kind = TICKWOOD_ACTION,
     .ports = recharge_ports,
     .port_count = COUNT(recharge_ports),
     .create = recharge_create,
     .tick = recharge,
     .halt = recharge_halt,
     .destroy = free},
};

const tickwood_plugin *tickwood_plugin_entry(void) {
  static const tickwood_plugin plugin = {TICKWOOD_ABI_VERSION, nodes, COUNT(nodes), NULL};
  return &plugin;
}
