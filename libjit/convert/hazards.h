/* Whether a setting could harm a command, or its children. */
#ifndef OP_CONVERT_HAZARDS_H
#define OP_CONVERT_HAZARDS_H

#include "libop/base/explainer.h"

/* If not, the explainer hears why. */
bool op_node_is_safe(const char *const *command, const struct op_explainer *explainer);

/* Only the JDK's own launcher is sure to open an agent that we can. A script may change its root.
 */
bool op_is_java_launcher(const char *program);

#endif
