/* The lines of /proc/PID/maps. */
#ifndef OP_PIPELINE_MAPS_H
#define OP_PIPELINE_MAPS_H

#include "daemon/pipeline/record.h"

enum op_maps_line {
	OP_MAPS_INVALID,
	OP_MAPS_DATA,
	OP_MAPS_CODE
};

/* Set `map` and `text` of `record`. The text points into `line`. */
enum op_maps_line op_maps_parse(char *line, struct op_record *record);

#endif
