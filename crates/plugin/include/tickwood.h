/* The interface by which a program in another language runs trees. Link with libtickwood_c.
 *
 * Nodes, their contexts and values are those of tickwood_plugin.h, and its rules hold here too.
 * A function that gives false or NULL has failed, and tickwood_error says why. A text that a
 * function gives lasts until the thread's next call. No pointer may be NULL unless that is stated.
 */
#ifndef TICKWOOD_H
#define TICKWOOD_H

#include "tickwood_plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

const char *tickwood_error(void);

/* ---- Types. They last as long as the process. Where one is NULL, it means any. ---- */

typedef struct tickwood_type tickwood_type;

/* Gives NULL, or why the text is refused. Texts and objects last until the thread's next call. */
typedef const char *(*tickwood_parser)(void *user, const char *text, tickwood_value *value);

/* Without a parser, `name` is that of a C++ number, "bool" or "std::string". The values of an enum
 * are whole numbers, and those of other types are objects. */
const tickwood_type *tickwood_type_new(const char *name, tickwood_parser parse, bool is_enum,
                                       void *user);

/* Reads a number or a truth value by the rules of XML attributes. */
bool tickwood_type_parse(const tickwood_type *type, const char *text, tickwood_value *value);

/* ---- Blackboards. Any thread may use one, but not from a callback that says otherwise. ---- */

typedef struct tickwood_board tickwood_board;

/* An entry: by `name`, or if that is NULL by the number that tickwood_board_resolve gave. */
typedef struct tickwood_key {
  const char *name;
  uint32_t number;
} tickwood_key;

typedef struct tickwood_entry {
  tickwood_value value; /* Of the type TICKWOOD_ANY until it is written. */
  uint64_t sequence;
  uint64_t stamp_ns;
  const tickwood_type *type; /* For tickwood_type_user. */
} tickwood_entry;

/* Copies what it needs, and may not use a blackboard. */
typedef void (*tickwood_reader)(void *user, const tickwood_entry *entry);

/* The `user` of tickwood_type_new, or NULL. */
void *tickwood_type_user(const tickwood_type *type);

/* `parent` may be NULL. */
tickwood_board *tickwood_board_new(const tickwood_board *parent);
void tickwood_board_free(tickwood_board *board);
/* `parent` is the one that the board was made with, or NULL for no automatic remapping. */
bool tickwood_board_autoremap(const tickwood_board *board, const tickwood_board *parent);
bool tickwood_board_remap(const tickwood_board *board, const char *key,
                          const tickwood_board *parent, const char *parent_key);
bool tickwood_board_resolve(const tickwood_board *board, const char *key, uint32_t *number);
/* Calls `reader` if the entry exists. */
bool tickwood_board_read(const tickwood_board *board, tickwood_key key, tickwood_reader reader,
                         void *user);

typedef struct tickwood_write {
  tickwood_value value;
  const tickwood_type *type;
  bool fixes_type;   /* Whether a new entry gets that type. */
  uint64_t stamp_ns; /* 0 for the time of the latest tick. */
  /* If not NULL, the write is dropped unless the entry still has this sequence number. */
  const uint64_t *if_sequence;
} tickwood_write;

bool tickwood_board_write(const tickwood_board *board, tickwood_key key,
                          const tickwood_write *write);

/* A number or a truth value. */
typedef struct tickwood_scalar {
  uint32_t type; /* TICKWOOD_BOOL, TICKWOOD_INT or TICKWOOD_REAL, or else TICKWOOD_ANY for none. */
  uint64_t bits; /* Those of an int64_t or of a double. */
} tickwood_scalar;

/* Short cuts for an entry that holds a scalar. Where one would have to wait or to convert, it does
 * nothing and gives none or false, which is no error: read or write instead. `type` is not NULL. */
tickwood_scalar tickwood_board_try_get(const tickwood_board *board, uint32_t number);
bool tickwood_board_try_set(const tickwood_board *board, uint32_t number, tickwood_scalar value,
                            const tickwood_type *type);

/* Creates the entry, unless it exists. */
bool tickwood_board_declare(const tickwood_board *board, const char *key,
                            const tickwood_type *type);
/* Removes an entry that the board itself holds. */
bool tickwood_board_unset(const tickwood_board *board, const char *key);
/* A JSON list of the keys of the entries that the board itself holds. */
const char *tickwood_board_keys(const tickwood_board *board);

/* ---- Scripts. `enums` is a JSON object of whole numbers. ---- */

bool tickwood_script_check(const char *script);
/* Calls `reader` with the value of the last statement. */
bool tickwood_script_run(const tickwood_board *board, const char *script, const char *enums,
                         tickwood_reader reader, void *user);

/* ---- Documents: the trees of any number of XML files. ---- */

typedef struct tickwood_document tickwood_document;

/* `original` may be NULL. */
tickwood_document *tickwood_document_new(const tickwood_document *original);
void tickwood_document_free(tickwood_document *document);
bool tickwood_document_add(tickwood_document *document, const char *source, bool is_path);
/* A JSON list of its trees' IDs. */
const char *tickwood_document_trees(const tickwood_document *document);
const char *tickwood_document_main_tree(const tickwood_document *document);

/* ---- Registries. A node's table must outlive the registry and its trees. ---- */

typedef struct tickwood_registry tickwood_registry;

/* A JSON list of the built-in nodes: {id, kind, ports: [{name, direction, type, default,
 * description}], gives_way}. One that gives way is not in BehaviorTree.CPP, so users may take its ID. */
const char *tickwood_built_in_nodes(void);
tickwood_registry *tickwood_registry_new(void);
void tickwood_registry_free(tickwood_registry *registry);
/* `types` has the type of each port's entry. */
bool tickwood_registry_add(tickwood_registry *registry, const tickwood_node *node,
                           const tickwood_type *const *types, size_t type_count);
bool tickwood_registry_add_enum(tickwood_registry *registry, const char *name, int64_t value);
/* Puts `leaf` in the place of each node that `matches` accepts. */
bool tickwood_registry_substitute(tickwood_registry *registry, const tickwood_node *leaf,
                                  bool (*matches)(void *user, const char *id, const char *name,
                                                  const char *path),
                                  void *user);
/* The TreeNodesModel of the nodes in a JSON list of IDs. */
const char *tickwood_registry_models(const tickwood_registry *registry, const char *ids);

/* ---- Trees. One call at a time, and none from the tree's own callbacks. ---- */

typedef struct tickwood_tree tickwood_tree;

/* These run inside a tick or a halt, and may not use a blackboard. Nodes are numbered from 1. */
typedef struct tickwood_tree_hooks {
  void *user;
  /* The tree's clock. */
  uint64_t (*now_ns)(void *user);
  void (*transition)(void *user, uint32_t node, uint32_t status);
  /* Whether to call `intercept` in the next tick. */
  bool (*intercepts)(void *user);
  /* Runs before a node with its status, and after it with its result. TICKWOOD_SUCCESS and
   * TICKWOOD_FAILURE override the node. */
  uint32_t (*intercept)(void *user, uint32_t node, uint32_t status, bool after);
  /* Polled on the tick thread while a breakpoint holds the tree. True ends the breakpoint. */
  bool (*wants_halt)(void *user);
} tickwood_tree_hooks;

/* `tree_id` and `recording`, the file to record to, may be NULL. */
tickwood_tree *tickwood_tree_new(const tickwood_registry *registry,
                                 const tickwood_document *document, const char *tree_id,
                                 const tickwood_board *board, const tickwood_tree_hooks *hooks,
                                 const char *recording);
/* Halts it first. */
void tickwood_tree_free(tickwood_tree *tree);
/* JSON: {id, warnings, nodes: [{id, name, path, kind, parent, scope, substituted, attributes}]}.
 * The nodes are in document order, which is that of their `create` calls. */
const char *tickwood_tree_describe(tickwood_tree *tree);
/* The tree with its subtrees expanded, as Groot2 and logs get it. */
const char *tickwood_tree_xml(tickwood_tree *tree);
/* A new handle of one of its scopes. */
tickwood_board *tickwood_tree_board(tickwood_tree *tree, size_t scope);

typedef struct tickwood_tick {
  uint32_t status;
  uint32_t failed_node; /* After an error: its number, or 0. */
  uint64_t wake_ns;     /* When a node wants the next tick, or UINT64_MAX. */
} tickwood_tick;

/* After an error the tree is halted. */
bool tickwood_tree_tick(tickwood_tree *tree, tickwood_tick *result);
bool tickwood_tree_halt(tickwood_tree *tree);
/* Whether clean-ups are under way. After a halt or an error, ticks run only those until they end. */
bool tickwood_tree_is_cleaning_up(tickwood_tree *tree);

/* Whether `transition` and the interceptions are called, as they are at first. It costs time. */
bool tickwood_tree_follow(tickwood_tree *tree, bool follow);
/* The statuses of its first `count` nodes. */
bool tickwood_tree_statuses(tickwood_tree *tree, uint8_t *statuses, size_t count);

/* ---- Monitors. Each belongs to its tree, and has a number other than 0. ---- */

/* The file's extension chooses the format. */
uint32_t tickwood_tree_log(tickwood_tree *tree, const char *file);
uint32_t tickwood_tree_serve_groot2(tickwood_tree *tree, const char *address);
/* `port` becomes the one that was bound. */
uint32_t tickwood_tree_serve_viewer(tickwood_tree *tree, uint16_t *port);
/* Closes its file or port. */
bool tickwood_tree_detach(tickwood_tree *tree, uint32_t monitor);

#ifdef __cplusplus
}
#endif

#endif
