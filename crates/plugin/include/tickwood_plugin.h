/* The interface between tickwood and a shared library of nodes. C99 or C++11; nothing to link.
 *
 * Texts are UTF-8 and end in a zero byte. No call may unwind or jump into tickwood.
 * One node is never called from two threads at once, but different nodes may be.
 */
#ifndef TICKWOOD_PLUGIN_H
#define TICKWOOD_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes whenever a library that was built before would no longer work. */
#define TICKWOOD_ABI_VERSION 1

/* The `abi_version` of a tickwood_extended_plugin, which an older tickwood must refuse. */
#define TICKWOOD_ABI_VERSION_EXTENDED 2

/* What a tick returns. An error is not FAILURE: it halts the tree. */
enum { TICKWOOD_ERROR = 0, TICKWOOD_RUNNING = 1, TICKWOOD_SUCCESS = 2, TICKWOOD_FAILURE = 3 };
enum { TICKWOOD_SKIPPED = 4 };

/* A node's status is what it last returned, unless that was TICKWOOD_SKIPPED, or else this. */
enum { TICKWOOD_IDLE = 0 };

/* The kinds of node. A condition may not return TICKWOOD_RUNNING. A control has one child or
 * more, and a decorator exactly one. */
enum { TICKWOOD_ACTION = 0, TICKWOOD_CONDITION = 1, TICKWOOD_CONTROL = 2, TICKWOOD_DECORATOR = 3 };

/* A condition that may return TICKWOOD_RUNNING, as BehaviorTree.CPP's may. */
enum { TICKWOOD_WAITING_CONDITION = 4 };

/* The directions of a port. */
enum { TICKWOOD_INPUT = 0, TICKWOOD_OUTPUT = 1, TICKWOOD_INOUT = 2 };

/* The types of ports and values. */
enum {
  TICKWOOD_ANY = 0, /* Ports only: values pass as they are stored. */
  TICKWOOD_BOOL = 1,
  TICKWOOD_INT = 2,
  TICKWOOD_REAL = 3,
  TICKWOOD_TEXT = 4,
  TICKWOOD_JSON = 5, /* Values only: a list or a structure. */
  /* Values only. `get` never gives the rest. */
  TICKWOOD_UINT = 6,  /* `integer` holds the bits of a uint64_t. */
  TICKWOOD_BYTES = 7, /* `text` starts `integer` bytes of any kind, and need not end in a zero. */
  TICKWOOD_OBJECT = 8 /* `text` points to a tickwood_object. */
};

/* The head of an object that only its maker understands. tickwood keeps it without copying it, and
 * may call these functions on any thread. */
typedef struct tickwood_object tickwood_object;
struct tickwood_object {
  void (*retain)(const tickwood_object *object);
  void (*release)(const tickwood_object *object);
  /* What monitors show, or NULL. The text lasts until the thread's next such call. */
  const char *(*to_json)(const tickwood_object *object);
};

typedef struct tickwood_value {
  uint32_t type;
  int64_t integer;  /* TICKWOOD_BOOL and TICKWOOD_INT */
  double real;      /* TICKWOOD_REAL */
  const char *text; /* TICKWOOD_TEXT and TICKWOOD_JSON */
} tickwood_value;

/* What a node may do during a tick or a halt. It is valid for that call and on that thread. */
typedef struct tickwood_context tickwood_context;
struct tickwood_context {
  /* The tree's clock, which may be simulated. */
  uint64_t now_ns;
  /* Reads a port, by its index, as the port's type. A text lasts until the tick or halt returns.
   * False means that it has no value: carry on without, or return TICKWOOD_ERROR to report that.
   * A value of the wrong type gives false too, and is an error whatever the tick returns. */
  bool (*get)(const tickwood_context *cx, size_t port, tickwood_value *value);
  /* Writes a port, copying the value. False means an error, whatever the tick returns. */
  bool (*set)(const tickwood_context *cx, size_t port, const tickwood_value *value);
  /* Asks for a tick at this time of the tree's clock. It may come earlier or later. */
  void (*wake_at)(const tickwood_context *cx, uint64_t time_ns);
  /* Makes this tick or halt an error, whatever it returns. The message is copied. */
  void (*fail)(const tickwood_context *cx, const char *message);
  /* Private to tickwood. */
  void *host;

  /* Only controls and decorators may use the rest. */
  size_t child_count;
  /* This node's status when the call began. */
  uint32_t status;
  /* Makes this node RUNNING now, so that logs show it start before its children do. */
  void (*mark_running)(const tickwood_context *cx);
  /* Ticks a child, by its index. TICKWOOD_ERROR is an error of this node too, whatever it returns,
   * and no further child is ticked in this call. */
  uint32_t (*tick_child)(const tickwood_context *cx, size_t child);
  /* Halts a child if it is running, and makes it idle in any case. A control does this to all its
   * children before it finishes; a decorator's finished child becomes idle by itself. False means
   * an error, whatever the tick returns. */
  bool (*halt_child)(const tickwood_context *cx, size_t child);
  uint32_t (*child_status)(const tickwood_context *cx, size_t child);

  /* Only with TICKWOOD_ABI_VERSION_EXTENDED, where leaves may use `status` too. */
  /* A port's attribute as it is written, or NULL. It lasts until the tick or halt returns. */
  const char *(*attribute)(const tickwood_context *cx, size_t port);
  /* Reads an entry of the node's scope as it is stored. A text comes as TICKWOOD_BYTES. It gives
   * the number of writes, or 0 without a value. The value lasts until the tick or halt returns. */
  uint64_t (*get_entry)(const tickwood_context *cx, const char *key, tickwood_value *value);
  /* As `set`. */
  bool (*set_entry)(const tickwood_context *cx, const char *key, const tickwood_value *value);
  /* Says why the node is about to fail, for the viewer and the summary. The text is copied. */
  void (*explain)(const tickwood_context *cx, const char *reason);
};

typedef struct tickwood_port {
  const char *name;
  uint32_t direction;
  uint32_t type;
  const char *default_text; /* As in an XML attribute, or NULL. */
  const char *description;  /* May be NULL. */
} tickwood_port;

typedef struct tickwood_node tickwood_node;
struct tickwood_node {
  const char *id;          /* The XML tag. */
  const char *description; /* May be NULL. */
  uint32_t kind;
  const tickwood_port *ports;
  size_t port_count;
  /* Makes the state of one node of one tree. May be NULL, and the state is then NULL. `given` says
   * for each port whether it has an attribute or a default. It and `name` last for this call. */
  void *(*create)(const tickwood_node *node, const char *name, const bool *given);
  /* Must return promptly. `starting` is false if the last tick returned TICKWOOD_RUNNING and no
   * halt came since. */
  uint32_t (*tick)(void *state, const tickwood_context *cx, bool starting);
  /* Stops a running node, also one whose latest tick was an error. For a control or a decorator it
   * also runs in any status when the whole tree halts, and tickwood halts the children afterwards.
   * May be NULL. */
  void (*halt)(void *state, const tickwood_context *cx);
  /* Frees the state, after any halt. May be NULL. */
  void (*destroy)(void *state);
  /* Runs after an unfinished tree that has such a node was halted, or ended by an error. An action
   * that finishes at once but leaves something moving stops it here. May be NULL. */
  void (*tree_halted)(const tickwood_node *node);
  /* Yours: lets nodes that share their functions tell themselves apart. */
  const void *data;
};

typedef struct tickwood_plugin {
  uint32_t abi_version; /* TICKWOOD_ABI_VERSION. It comes first in every version. */
  const tickwood_node *nodes;
  size_t node_count;
  const char *error; /* NULL, or why the plugin cannot work. */
} tickwood_plugin;

/* A name for a number, in scripts, Switch cases and integer ports. */
typedef struct tickwood_enum {
  const char *name;
  int64_t value;
} tickwood_enum;

/* Keeps what nodes remember in checkpoints. Both run between ticks, and may use no blackboard. Each
 * gives NULL, or a message that becomes the error of the node's next tick. Their texts last until
 * the next call for that node. */
typedef struct tickwood_state_hooks {
  /* Runs after each tick of the tree. Leaves `json` NULL if the node has nothing to keep. */
  const char *(*save)(void *state, const char **json);
  /* An action that was running then starts again. A control or a decorator goes on. */
  const char *(*restore)(void *state, const char *json);
} tickwood_state_hooks;

/* A plugin that needs more. Its entry returns the address of `plugin`, whose `abi_version` is
 * TICKWOOD_ABI_VERSION_EXTENDED. */
typedef struct tickwood_extended_plugin {
  tickwood_plugin plugin;
  const tickwood_enum *enums;
  size_t enum_count;
  const tickwood_state_hooks *state_hooks; /* For all its nodes. May be NULL. */
} tickwood_extended_plugin;

/* The one function that a plugin exports. It may be called often. Its result, and all that the
 * result points to, must never change or be freed. */
#if defined(_WIN32)
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
const tickwood_plugin *tickwood_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
