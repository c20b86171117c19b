/* The list of commands, in the order of the help. Define OP_COMMAND(name), then include it. */
OP_COMMAND(record)
OP_COMMAND(operf)
OP_COMMAND(report)
OP_COMMAND(export)
OP_COMMAND(images)
OP_COMMAND(import)
OP_COMMAND(pause)
OP_COMMAND(resume)
